/*
 * 1. An update makes the tree show one version: the user's files, under the differences that the version has from them.
 * 2. It never touches a source that a command has changed. That waits for a collection, and for the update after it.
 * 3. A source whose content stays keeps its time, and one whose content changes gets a new time, so builds stay right.
 * 4. The manifest is true wherever an update stops.
 */
import { execFile } from 'node:child_process';
import fs, { type Stats } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { isLeaf, sameContent, type Content } from '../events/files';
import type { Contents } from '../vfs/contents';
import { hasSecretName, holdsPrivateKey } from '../vfs/secrets';
import { snapshotOf, type FileSnapshot } from './copies';
import {
  exceeds,
  FOLDER,
  isInaccessible,
  waitPastStamp,
  stampOf,
  statsOf,
  textOf,
  unlessInaccessible,
  withSlashes,
  type FileTotals,
  type Yielder,
} from './folders';
import { borrowObjects, copyGitFile } from './git-copy';
import { contentOf, STALE, type GivenVersion, type ManifestItem, type Role } from './manifest';
import type { TreeParts } from './parts';
import { FileRoles } from './roles';
import type { Differences, Scanner } from './scanner';
import { HEAVY } from './shares';
import { isInstalled, isPythonPointer, isTiedToItsPath, timeAfter } from './toolchains';

/** The most that a tree copies of one ignored folder or file. */
export const COPY_LIMIT: FileTotals = { files: 300_000, bytes: 4 * 1024 ** 3 };
/** Stands in for a likely secret wherever the real file can be mounted over it for those who may see it. */
export const PLACEHOLDER = '# Greenroom hides this file from the sandbox, because it is likely to hold a secret.\n';
/** An ignored file is searched for a private key up to this size. */
const KEY_FILE_BYTES = 16 * 1024;

/** A line of an .npmrc that holds a login itself, and does not take it from a variable. */
const NPM_LOGIN = /(auth|password|token|key|secret)\w*\s*=(?!\s*"?(\$\{|true|false))|:\/\/[^/\s]*@/i;

/** What an update is to bring about. */
export interface UpdateGoal {
  /** By file, where the version differs from the user's saved files. */
  readonly wanted: ReadonlyMap<string, Content>;
  readonly contents: Contents;
  readonly roles: FileRoles;
  /** For a new tree that has another's builds: the time at which those saw this content, if they did. */
  readonly builtAt?: (file: string, content: Content) => number | undefined;
  /** The files that get the present time whatever they hold. */
  readonly renewed?: ReadonlySet<string>;
  /** Hears of the user's files that have changed, while the tree still knows what they held. */
  readonly onUserChanges?: (changed: Differences) => Promise<void>;
}

/** One pass that brings a tree up to date. */
export class TreeUpdate {
  private changed: Differences = new Map();
  /** The ignored files that went with a folder which has come back. A second pass gives them again. */
  private readonly revived: string[] = [];
  /** What became of the ignored folders that are new to the tree. */
  private readonly uncopied = new Map<string, 'shared' | 'omitted'>();

  constructor(
    private readonly parts: TreeParts,
    private readonly goal: UpdateGoal,
    private readonly yielder: Yielder,
  ) {}

  async run(userFiles: Scanner): Promise<void> {
    const { manifest } = this.parts;
    await this.claimIgnored();
    this.changed = await userFiles.scan((folder) => this.enters(folder), this.yielder);
    await this.goal.onUserChanges?.(this.changed);
    const files = [...new Set([...this.changed.keys(), ...this.goal.wanted.keys(), ...manifest.all('staged')])].sort();
    for (const file of files) {
      // A file that was ignored until now has no record of what it held.
      if (!this.changed.has(file) && manifest.get(file)?.role !== 'source')
        this.changed.set(file, this.userStats(file));
    }
    // Removals come first, since where case is ignored a new name may be an old one's. An index needs the secrets known.
    const [absent, present] = partition(files, (file) => !this.shouldExist(file));
    const [indexes, others] = partition(
      present,
      (file) => basename(file) === 'index' && this.parts.layout.areas.isGit(file),
    );
    for (const file of [...absent.reverse(), ...others, ...indexes]) {
      await this.yielder.rest();
      await this.updateFile(file).catch((error: unknown) => {
        // The user or a command has changed the place since the scan, and the next one will find that.
        if (!isInaccessible(error)) throw error;
      });
    }
    if (this.revived.length > 0) {
      for (const file of this.revived.splice(0)) userFiles.suspect(file);
      return this.run(userFiles);
    }
    for (const objects of manifest.all('objects')) await borrowObjects(this.parts, objects);
    await this.parts.shares.takeOver(this.yielder);
  }

  /** An ignored file that a command made will never be collected, so a staged file may replace it. */
  private async claimIgnored(): Promise<void> {
    const { layout, manifest } = this.parts;
    const roles = await FileRoles.ofCopies(this.parts);
    for (const file of this.goal.wanted.keys()) {
      const stats = manifest.get(file) ? undefined : statsOf(layout.locate(file));
      if (stats && (await roles.of(file, stats.isDirectory())) === 'ignored') manifest.set(file, { role: 'ignored' });
    }
  }

  /** Tells whether the user's folder is copied. A heavy ignored one that is new to the tree may be shared or left out. */
  private async enters(folder: string): Promise<boolean> {
    const { layout, manifest, shares, copies } = this.parts;
    const role = await this.goal.roles.of(folder, true);
    if (role !== 'ignored') return ['source', 'beside', 'git'].includes(role);
    const isNewTop = !manifest.get(folder) && (await this.goal.roles.of(dirname(folder), true)) !== 'ignored';
    if (!isNewTop) return true;
    if (this.uncopied.has(folder)) return false;

    const copy = layout.locate(folder);
    if (!statsOf(copy) && (await shares.suits(folder, this.yielder))) this.uncopied.set(folder, 'shared');
    else if (!layout.isMounted && isTiedToItsPath(folder)) this.uncopied.set(folder, 'omitted');
    else if (await exceeds(folder, COPY_LIMIT, this.yielder)) this.uncopied.set(folder, 'omitted');
    else if (process.platform === 'darwin' && !statsOf(copy) && (await exceeds(folder, HEAVY, this.yielder))) {
      // Node cannot clone on macOS. What `cp` leaves out is copied file by file.
      copies.makeFolder(dirname(copy));
      await promisify(execFile)('/bin/cp', ['-cRp', folder, copy]).catch(() => undefined);
    }
    return !this.uncopied.has(folder);
  }

  private userStats(file: string): Stats | undefined {
    const { roots } = this.parts.layout.areas;
    const path = roots.pathOf(file);
    return path !== undefined && this.parts.staging.disk.stat(path) ? statsOf(file) : undefined;
  }

  private shouldExist(file: string): boolean {
    const { wanted } = this.goal;
    if (wanted.has(file)) return wanted.get(file) !== null;
    if (this.liesUnderStagedLeaf(file)) return false;
    return (this.changed.has(file) ? this.changed.get(file) : this.parts.manifest.get(file)?.real) !== undefined;
  }

  private liesUnderStagedLeaf(file: string): boolean {
    const above = dirname(file);
    return above !== file && (isLeaf(this.goal.wanted.get(above) ?? null) || this.liesUnderStagedLeaf(above));
  }

  private async updateFile(file: string): Promise<void> {
    const stats = this.changed.get(file);
    const isFolder = stats?.isDirectory() ?? this.parts.manifest.get(file)?.real === FOLDER;
    const role = this.uncopied.get(file) ?? (await this.goal.roles.of(file, isFolder));
    if (stats?.isDirectory() === false) await waitPastStamp(stats);
    const isSearched =
      role === 'source' || (role !== 'git' && !isInstalled(file) && (stats?.size ?? 0) <= KEY_FILE_BYTES);
    const snapshot = stats && isSearched ? snapshotOf(file) : undefined;
    if (stats?.isFile() && role !== 'git' && !this.goal.wanted.has(file) && isSecret(file, snapshot)) {
      return this.updateSecret(file, stats, snapshot);
    }
    return role === 'source' ? this.updateSource(file, snapshot) : this.updateOther(file, role, stats);
  }

  /** `snapshot` is of the user's file, if that has changed and is there. */
  private async updateSource(file: string, snapshot: FileSnapshot | undefined): Promise<void> {
    const { layout, manifest } = this.parts;
    const { wanted, contents } = this.goal;
    const [item, copy] = [manifest.get(file), layout.locate(file)];
    const isChanged = this.changed.has(file);
    const user = isChanged ? (snapshot?.content ?? null) : contentOf(item?.saved);
    const goal = this.shouldExist(file) ? (wanted.get(file) ?? user) : null;
    const stays = item?.role === 'source' && item.copy !== STALE && sameContent(goal, contentOf(item.given));
    const staged = wanted.has(file) || (goal === null && user !== null) || undefined;
    if (stays && !isChanged && (goal !== null || staged)) {
      manifest.set(file, { ...item, staged });
      return;
    }

    const bytes =
      !stays && wanted.has(file) ? await contents.bytes(goal) : (snapshot?.bytes ?? manifest.bytesOf(item?.saved));
    const present = statsOf(copy);
    if (!stays && holdsCommandsWork(item, present)) return;
    const isKept = !isChanged || (item?.role === 'source' && sameContent(user, contentOf(item.saved)));
    const saved = isKept ? item?.saved : snapshot && manifest.keep(snapshot.content, snapshot.bytes);
    // A file that another program has open becomes readable without any change to its stamp.
    const real = this.changed.get(file) && !snapshot ? STALE : stampOf(this.changed.get(file));
    const next: ManifestItem = {
      ...item,
      role: 'source',
      real: isChanged ? real : item?.real,
      saved,
      staged,
    };
    if (stays) {
      manifest.set(file, (next.real ?? next.copy ?? staged) ? next : undefined);
      return;
    }
    if (goal === null) return this.removeSource(file, next);

    if (isLeaf(goal)) manifest.set(file, { ...next, real: STALE, copy: STALE });
    else if (item && !present) this.reviveIgnoredIn(file);
    await this.write(file, goal, bytes, this.timeFor(file, goal, item && present, item ? undefined : snapshot));
    const written = statsOf(copy);
    const given = wanted.has(file) ? manifest.keep(withMode(goal, written), bytes) : saved;
    manifest.set(file, { ...next, copy: stampOf(written), given });
  }

  private reviveIgnoredIn(folder: string): void {
    const { manifest } = this.parts;
    for (const file of [...manifest.namesIn(folder)].map((name) => join(folder, name))) {
      const item = manifest.get(file);
      if (item?.real === undefined || !['ignored', 'shared'].includes(item.role)) continue;
      manifest.set(file, { ...item, real: STALE });
      this.revived.push(file);
      this.reviveIgnoredIn(file);
    }
  }

  /** A folder stays for as long as it holds anything, such as ignored files. */
  private async removeSource(file: string, item: ManifestItem): Promise<void> {
    const { layout, manifest, copies } = this.parts;
    const copy = layout.locate(file);
    if (!statsOf(copy)?.isDirectory()) await copies.remove(copy);
    else if (!copies.removeIfEmpty(copy)) {
      manifest.set(file, { ...item, copy: FOLDER, given: { kind: 'folder' }, staged: true });
      return;
    }
    manifest.set(file, (item.real ?? item.staged) ? { ...item, copy: undefined, given: undefined } : undefined);
  }

  /** The modification time for a copy; undefined means now. `first` is the user's file, if the tree has never had it. */
  private timeFor(
    file: string,
    goal: Content,
    present: Stats | undefined,
    first: FileSnapshot | undefined,
  ): number | undefined {
    if (this.goal.renewed?.has(file)) return timeAfter(file, Date.now());
    if (this.goal.builtAt) return this.goal.builtAt(file, goal);
    return first && !this.goal.wanted.has(file) ? first.stats.mtimeMs : timeAfter(file, present?.mtimeMs);
  }

  /** Without `bytes`, a file is copied from the user's. */
  private async write(
    file: string,
    content: GivenVersion,
    bytes: Uint8Array | undefined,
    time: number | undefined,
  ): Promise<void> {
    const { layout, copies } = this.parts;
    const copy = layout.locate(file);
    if (content.kind === 'folder') copies.makeFolder(copy);
    else if (content.kind === 'link') await placeLink(this.parts, file, content.target);
    else if (bytes) await copies.write(copy, bytes, { mode: content.mode, time });
    else await copies.copy(file, copy, { size: content.size, time: time ?? Date.now() });
  }

  private async updateSecret(file: string, stats: Stats, snapshot: FileSnapshot | undefined): Promise<void> {
    const { layout, manifest, copies } = this.parts;
    const [item, copy] = [manifest.get(file), layout.locate(file)];
    if (this.liesUnderStagedLeaf(file) || (item?.role === 'source' && holdsCommandsWork(item, statsOf(copy)))) return;
    manifest.set(file, { role: 'secret', real: STALE, copy: STALE });
    if (layout.isMounted) await copies.write(copy, PLACEHOLDER, { mode: stats.mode, time: stats.mtimeMs });
    else await copies.copy(file, copy, { size: stats.size, time: stats.mtimeMs });
    manifest.set(file, {
      role: 'secret',
      real: stampOf(stats),
      copy: stampOf(statsOf(copy)),
      saved: snapshot?.content,
    });
  }

  /** The user's write takes over that file alone, whatever a command had made of it. */
  private async updateOther(file: string, given: Role, stats: Stats | undefined): Promise<void> {
    const { layout, manifest, copies } = this.parts;
    const [item, copy] = [manifest.get(file), layout.locate(file)];
    const role = given === 'ignored' && (stats?.size ?? 0) > COPY_LIMIT.bytes ? 'omitted' : given;
    if (this.liesUnderStagedLeaf(file)) return;
    if (role === 'shared') {
      copies.makeFolder(copy);
      manifest.set(file, { role, real: stampOf(stats), copy: FOLDER, lowers: item?.lowers ?? [file] });
      return;
    }
    if (!stats) {
      const present = statsOf(copy);
      if (role === 'ignored' && present?.isDirectory()) copies.removeIfEmpty(copy);
      else if (role !== 'omitted') await copies.remove(copy);
      manifest.set(file, undefined);
      return;
    }
    if (role === 'omitted') {
      manifest.set(file, { role, real: stampOf(stats) });
      return;
    }

    const isNewer = !item && role === 'ignored' && (statsOf(copy)?.ctimeMs ?? 0) > stats.ctimeMs;
    if (stats.isDirectory()) copies.makeFolder(copy);
    else if (layout.areas.isGit(file) && stats.isFile()) await copyGitFile(this.parts, file, stats);
    else if (!isNewer || needsRedirecting(this.parts, file, stats)) await copyLeaf(this.parts, file, file, stats);
    manifest.set(file, { role, real: stampOf(stats), copy: stampOf(statsOf(copy)) });
  }
}

/** Copies the file or the link at `place` into a tree as `file`. `toReal` turns the paths that it names into the user's. */
export async function copyLeaf(
  parts: TreeParts,
  file: string,
  place: string,
  stats: Stats,
  toReal: (text: string) => string = String,
): Promise<void> {
  const { layout, copies } = parts;
  if (stats.isSymbolicLink()) return placeLink(parts, file, toReal(fs.readlinkSync(place)));
  const text = needsRedirecting(parts, place, stats) ? textOf(place) : '';
  const isText = text !== '' && !text.includes('\0') && !text.includes('\ufffd');
  if (isText)
    await copies.write(layout.locate(file), layout.toSeen(toReal(text)), { mode: stats.mode, time: stats.mtimeMs });
  else await copies.copy(place, layout.locate(file), { size: stats.size, time: stats.mtimeMs });
}

/** At a path of its own, a tree must hold nothing that leads programs back to the real files. */
function needsRedirecting({ layout }: TreeParts, place: string, stats: Stats): boolean {
  return !layout.isMounted && (stats.isSymbolicLink() || isPythonPointer(place));
}

function placeLink({ layout, copies }: TreeParts, file: string, target: string): Promise<void> {
  const leadsToFolder =
    process.platform === 'win32' &&
    unlessInaccessible(() => fs.statSync(resolve(dirname(file), target)))?.isDirectory();
  return copies.link(layout.locate(file), layout.linkTarget(file, target), leadsToFolder === true);
}

function isSecret(file: string, snapshot: FileSnapshot | undefined): boolean {
  // Most projects keep only settings there, without which npm would install and build something else.
  if (basename(file) === '.npmrc' && snapshot?.bytes && !NPM_LOGIN.test(Buffer.from(snapshot.bytes).toString()))
    return false;
  return (
    !isInstalled(file) && (hasSecretName(withSlashes(file)) || holdsPrivateKey(snapshot?.bytes ?? new Uint8Array()))
  );
}

/** What was not a source until now has been read by whoever staged it. */
function holdsCommandsWork(item: ManifestItem | undefined, present: Stats | undefined): boolean {
  if (item && (item.role !== 'source' || item.copy === STALE)) return false;
  return stampOf(present) !== item?.copy && !(present?.isDirectory() && !item?.copy);
}

/** A new file has no mode until it is written. */
function withMode(content: NonNullable<Content>, written: Stats | undefined): NonNullable<Content> {
  return content.kind === 'file' && written ? { ...content, inode: undefined, mode: written.mode & 0o7777 } : content;
}

function partition<Value>(values: readonly Value[], test: (value: Value) => boolean): [Value[], Value[]] {
  const verdicts = values.map(test);
  return [values.filter((_, index) => verdicts[index]), values.filter((_, index) => !verdicts[index])];
}
