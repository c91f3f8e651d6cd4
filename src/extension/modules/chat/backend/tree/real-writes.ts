/* Where a tree cannot be shown at the real paths, a command can write the user's files. This finds that, and takes it back. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { GreenroomError } from '../../../../../shared/errors';
import { sameContent, type FlushStep } from '../events/files';
import { planUndo, writeToDisk, type FlushOutcome } from '../vfs/flush/flush';
import type { Staging } from '../vfs/overlay';
import { realName } from '../vfs/paths';
import { hasSecretName, holdsPrivateKey } from '../vfs/secrets';
import { snapshotOf } from './copies';
import { FOLDER, liesIn, stampOf, statsOf } from './folders';
import { contentOf, STALE, type ManifestItem } from './manifest';
import type { TreeParts } from './parts';
import type { FileRoles } from './roles';
import type { Differences } from './scanner';

/** The user's files that changed while a command ran. */
export interface RealWrites {
  /** Those whose earlier state is kept, and those of which it is not. */
  readonly kept: string[];
  readonly lost: string[];
}

/** Keeps in `folder` what the `changed` files held before, unless the editor saved them at or after `since`. */
export async function keepEarlierFiles(
  parts: TreeParts,
  roles: FileRoles,
  changed: Differences,
  since: number,
  folder: string,
): Promise<RealWrites> {
  const { layout, manifest, staging } = parts;
  const writes: RealWrites = { kept: [], lost: [] };
  const saved = changed.size > 0 ? ((await staging.editor?.savedSince(since)) ?? []).map(realName) : [];
  for (const [file, stats] of changed) {
    const [item, path] = [manifest.get(file), layout.areas.roots.pathOf(file)];
    const wasLeaf = item?.real !== undefined && item.real !== FOLDER;
    if (
      path === undefined ||
      layout.areas.isGit(file) ||
      item?.real === STALE ||
      saved.some((each) => liesIn(file, each))
    )
      continue;
    // The user's own builds and servers make new ignored files all the time.
    if (!wasLeaf && (!stats || stats.isDirectory() || (await roles.of(file, false)) !== 'source')) continue;
    if (isTouchedOrFlushed(file, item)) continue;

    const place = join(folder, path);
    fs.mkdirSync(dirname(place), { recursive: true });
    writes[!wasLeaf || keep(parts, file, item, place) ? 'kept' : 'lost'].push(path);
  }
  return writes;
}

/** The workspace paths of the sources among the `changed` files that hold something new. */
export async function savedPaths(
  { layout, manifest }: TreeParts,
  roles: FileRoles,
  changed: Differences,
): Promise<string[]> {
  const paths: string[] = [];
  for (const [file, stats] of changed) {
    const [item, path] = [manifest.get(file), layout.areas.roots.pathOf(file)];
    if (path === undefined || (stats ? stats.isDirectory() : !item || item.real === FOLDER)) continue;
    if ((await roles.of(file, false)) === 'source' && !isTouchedOrFlushed(file, item)) paths.push(path);
  }
  return paths;
}

function isTouchedOrFlushed(file: string, item: ManifestItem | undefined): boolean {
  if (item?.role !== 'source') return false;
  const now = snapshotOf(file)?.content ?? null;
  return [item.saved, item.given].some((known) => sameContent(contentOf(known), now));
}

/** Gives the user's files at `paths` what `folder` has kept of them. What they hold now becomes a pending change. */
export async function putBack(
  staging: Staging,
  session: string,
  folder: string,
  paths: readonly string[],
): Promise<FlushOutcome> {
  if (!statsOf(folder))
    throw new GreenroomError('not-found', 'The earlier files are not kept on this machine, so nothing was put back.');
  const secrets = paths.filter((path) => {
    const bytes = snapshotOf(join(folder, path))?.bytes;
    return bytes !== undefined && (hasSecretName(path) || holdsPrivateKey(bytes));
  });
  const outcome = await writeToDisk(staging, session, 'flush', async (overlay) => {
    const steps: FlushStep[] = [];
    for (const path of paths.filter((each) => !secrets.includes(each))) {
      const earlier = snapshotOf(join(folder, path));
      if (earlier?.content.kind === 'file' && earlier.bytes)
        overlay.contents.add({ hash: earlier.content.hash, bytes: earlier.bytes });
      const step = { path, before: earlier?.content ?? null, after: await overlay.requireUserContent(path) };
      if (!sameContent(step.before, step.after)) steps.push(step);
    }
    return planUndo(overlay, steps);
  });
  if (outcome.conflicts.length > 0) return outcome;
  // A flush stores what it writes, which a secret must never be. What it replaces is kept beside the earlier one.
  for (const path of secrets) {
    const [file, earlier] = [staging.disk.roots.fileOf(path), join(folder, path)];
    if (statsOf(file)?.isFile()) fs.copyFileSync(file, `${earlier}.replaced-${Date.now()}`);
    fs.cpSync(earlier, file);
  }
  return { ...outcome, written: [...outcome.written, ...secrets].sort() };
}

function keep({ layout, manifest }: TreeParts, file: string, item: ManifestItem, place: string): boolean {
  const [bytes, copy] = [manifest.bytesOf(item.saved), layout.locate(file)];
  if (item.saved?.kind === 'file' && bytes) fs.writeFileSync(place, bytes, { mode: item.saved.mode });
  else if (!item.staged && item.copy !== undefined && item.copy === stampOf(statsOf(copy))) {
    if (statsOf(copy)?.isFile()) fs.copyFileSync(copy, place, fs.constants.COPYFILE_FICLONE);
    else fs.symlinkSync(layout.toReal(fs.readlinkSync(copy)), place);
  } else return false;
  return true;
}
