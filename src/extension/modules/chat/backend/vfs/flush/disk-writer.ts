import fs from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { GreenroomError, hasCode, messageOf, systemCode } from '../../../../../../shared/errors';
import type { AccessRights, FileContent, FlushStep } from '../../events/files';
import { cannotSyncFolder, folderSyncFlags, isOpenElsewhere, patiently } from '../../system/files';
import type { Contents } from '../contents';
import type { Disk } from '../disk';
import { ancestorsOf, byPath, childOf, parentOf } from '../paths';
import { createWithAttributes } from './access-rights';
import { foldersAround, isFolder, isInPlace, isReshaped, stepStateOf } from './steps';

/** What to do about a path that somebody else has changed: give up, or pass over it. */
export type OnForeign = 'fail' | 'skip';

/** An open file or folder. */
export type OpenFile = Pick<fs.FileHandle, 'writeFile' | 'truncate' | 'chmod' | 'chown' | 'sync' | 'close'>;

/** Every system call with which a flush changes the user's files, so that tests can make each one fail. */
export interface FileOperations {
  open(file: string, flags: 'r' | 'r+' | 'wx', mode?: number): Promise<OpenFile>;
  createWithAttributes: typeof createWithAttributes;
  link(existing: string, file: string): Promise<void>;
  symlink(target: string, file: string): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  unlink(file: string): Promise<void>;
  mkdir(folder: string, mode?: number): Promise<void>;
  chmod(file: string, mode: number): Promise<void>;
  chown(file: string, owner: number, group: number): Promise<void>;
  rmdir(folder: string): Promise<void>;
}

/** Enough writes at once for the file system to commit their syncs together. */
const PARALLEL_WRITES = 16;

const PRIVATE = 0o600;
const READ_AND_WRITE = 0o666;
const EVERY_BIT = 0o7777;
const GROUP_BITS = 0o2070;

/**
 * Drives paths from their `before` to their `after`. It is the only code that writes the user's files, and serves a
 * flush, an undo and their rollback alike: it looks before every change, so it can be run again after any crash.
 */
export class DiskWriter {
  private readonly prefix: string;
  private namesByInode?: ReadonlyMap<string, string>;

  constructor(
    flushId: string,
    private readonly disk: Disk,
    private readonly contents: Contents,
    private readonly operations: FileOperations,
  ) {
    this.prefix = `.greenroom-${flushId}-`;
  }

  /** Carries out the steps that are not done yet, durably. Returns the paths that it passed over. */
  async write(steps: readonly FlushStep[], onForeign: OnForeign): Promise<string[]> {
    const skipped = new Set<string>();
    /** Runs `change` if the step is still to do and nobody else has been there. */
    const attempt = async (step: FlushStep, change: () => Promise<void> | void): Promise<void> => {
      try {
        const state = skipped.has(step.path) ? 'other' : await stepStateOf(step, this.disk, this.contents);
        if (state === 'other') throw foreign(step.path);
        if (state !== 'after') await change();
      } catch (error) {
        if (!isForeign(error)) throw failure(step.path, error);
        if (onForeign === 'fail') throw foreign(step.path);
        skipped.add(step.path);
      }
    };

    // Whatever needs room on the disk comes first, while giving up still costs nothing.
    const sorted = steps.toSorted(byPath);
    const temporaries = new Map<FlushStep, string>();
    const replacements = sorted.filter((step) => step.after !== null && !isFolder(step.after) && !isInPlace(step));
    const removedFolders = new Set(steps.filter((step) => isFolder(step.before)).map((step) => step.path));
    await inParallel(replacements, (step, index) =>
      attempt(step, async () => void temporaries.set(step, await this.prepare(step, index, steps, removedFolders))),
    );
    for (const step of sorted.filter(isInPlace)) await attempt(step, () => this.overwrite(step));

    for (const step of sorted.toReversed()) {
      if (step.after === null || isReshaped(step)) await attempt(step, () => this.remove(step));
    }
    for (const step of sorted) {
      if (step.after !== null && !isInPlace(step)) await attempt(step, () => this.create(step, temporaries.get(step)));
    }
    if (skipped.size > 0) await this.sweep(steps);
    await this.sync(steps);
    return [...skipped];
  }

  /** The paths of this flush's temporary files. */
  temporaries(steps: readonly FlushStep[]): string[] {
    return foldersAround(steps).flatMap((folder) =>
      [...this.disk.children(folder).keys()]
        .filter((name) => name.startsWith(this.prefix))
        .map((name) => childOf(folder, name)),
    );
  }

  /** Removes this flush's temporary files. */
  async sweep(steps: readonly FlushStep[]): Promise<void> {
    for (const path of this.temporaries(steps)) await this.operations.unlink(this.fileOf(path));
  }

  /** Makes the names in the steps' folders durable. */
  async sync(steps: readonly FlushStep[]): Promise<void> {
    const folders = foldersAround(steps).filter((path) => this.disk.kindOf(path) === 'folder');
    await inParallel(folders, async (folder) => {
      try {
        await this.using(this.fileOf(folder), folderSyncFlags, (handle) => unlessUnsupported(handle.sync()));
      } catch (error) {
        if (process.platform !== 'win32' || !cannotSyncFolder(error)) throw error;
      }
    });
  }

  /** Makes the step's new file or link under a temporary name, in the nearest folder that is there throughout. */
  private async prepare(
    step: FlushStep,
    index: number,
    steps: readonly FlushStep[],
    removedFolders: ReadonlySet<string>,
  ): Promise<string> {
    const { path, after } = step;
    const folder =
      ancestorsOf(path).find((above) => !removedFolders.has(above) && this.disk.kindOf(above) === 'folder') ?? '';
    const temporary = this.fileOf(childOf(folder, `${this.prefix}${index}.tmp`));
    if (after?.kind === 'link') await this.operations.symlink(after.target, temporary);
    if (after?.kind !== 'file') return temporary;

    const twin = this.hardLinkTo(after, steps);
    if (twin !== undefined) {
      await this.operations.link(this.fileOf(twin), temporary);
      return temporary;
    }
    await this.writeNew(temporary, after, step);
    return temporary;
  }

  /** A file that takes another's place is private until it has that one's rights. */
  private async writeNew(file: string, content: FileContent, { path, rightsAfter }: FlushStep): Promise<void> {
    const bytes = await this.contents.bytes(content);
    const stats = this.disk.stat(path);
    const replaced = stats?.isFile() ? stats : undefined;
    const mode = content.mode ?? (replaced && Number(replaced.mode) & READ_AND_WRITE);
    const owners = rightsAfter ?? (replaced && { owner: Number(replaced.uid), group: Number(replaced.gid) });
    const write = async (handle: OpenFile): Promise<void> => {
      await handle.writeFile(bytes);
      const allowed = await giveTo(owners, (owner, group) => handle.chown(owner, group));
      if (mode !== undefined) await unlessUnsupported(handle.chmod(mode & allowed));
      await handle.sync();
    };
    if (!rightsAfter?.attributes.length) return this.using(file, 'wx', write, mode === undefined ? mode : PRIVATE);
    await this.operations.createWithAttributes(file, 'file', rightsAfter.attributes);
    await this.operations.chmod(file, PRIVATE);
    return this.using(file, 'r+', write);
  }

  /** Another name (a hard link) of the file that `content` was, if that still holds those bytes and is not being changed. */
  private hardLinkTo({ inode, hash }: FileContent, steps: readonly FlushStep[]): string | undefined {
    if (inode === undefined) return undefined;
    const sharing = steps.filter(({ before }) => before?.kind === 'file' && before.inode === inode);
    if (sharing.some(isInPlace)) return undefined;
    const twin =
      sharing.find(({ path }) => this.disk.inodeOf(path) === inode)?.path ??
      (this.namesByInode ??= this.disk.namesByInode()).get(inode);
    const reading = twin === undefined ? undefined : this.disk.read(twin);
    return reading && 'content' in reading && reading.content?.kind === 'file' && reading.content.hash === hash
      ? twin
      : undefined;
  }

  /** Writes over the old bytes before cutting any off, so that putting them back never needs more room. */
  private async overwrite({ path, after }: FlushStep): Promise<void> {
    const bytes = await this.contents.bytes(after);
    const mode = after?.kind === 'file' ? after.mode : undefined;
    const modeChanges = mode !== undefined && mode !== (Number(this.disk.stat(path)?.mode) & EVERY_BIT);
    await this.using(this.fileOf(path), 'r+', async (handle) => {
      if (modeChanges) await handle.chmod(mode);
      await handle.writeFile(bytes);
      await handle.truncate(bytes.length);
      await handle.sync();
    });
  }

  private async remove({ path }: FlushStep): Promise<void> {
    const kind = this.disk.kindOf(path);
    if (kind)
      await (kind === 'folder' ? this.operations.rmdir(this.fileOf(path)) : this.operations.unlink(this.fileOf(path)));
  }

  private async create({ path, after, rightsAfter }: FlushStep, temporary: string | undefined): Promise<void> {
    const file = this.fileOf(path);
    if (this.disk.kindOf(parentOf(path)) !== 'folder') throw foreign(parentOf(path));
    // Where case is ignored, a file under another spelling is not at this path, yet a rename would replace it.
    if (this.disk.otherSpellingOf(path) !== undefined) throw foreign(path);
    if (after?.kind === 'folder') {
      if (rightsAfter?.attributes.length)
        await this.operations.createWithAttributes(file, 'folder', rightsAfter.attributes);
      else await this.operations.mkdir(file, after.mode);
      const allowed = await giveTo(rightsAfter, (owner, group) => this.operations.chown(file, owner, group));
      if (after.mode !== undefined) await unlessUnsupported(this.operations.chmod(file, after.mode & allowed));
      return;
    }
    if (temporary === undefined) throw foreign(path);
    await this.operations.rename(temporary, file);
  }

  private async using(
    file: string,
    flags: 'r' | 'r+' | 'wx',
    use: (handle: OpenFile) => Promise<unknown>,
    mode?: number,
  ): Promise<void> {
    const handle = await this.operations.open(file, flags, mode);
    try {
      await use(handle);
    } finally {
      await handle.close();
    }
  }

  private fileOf(path: string): string {
    return this.disk.roots.fileOf(path);
  }
}

/** Waits for all the work even if some fails, so that nothing is still writing when a rollback starts. */
async function inParallel<Item>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<void>,
): Promise<void> {
  for (let first = 0; first < items.length; first += PARALLEL_WRITES) {
    const batch = items.slice(first, first + PARALLEL_WRITES).map((item, offset) => work(item, first + offset));
    await Promise.allSettled(batch);
    await Promise.all(batch);
  }
}

/** Sets a new file's owners, and returns the mode bits that it may have: another group must not get this one's rights. */
async function giveTo(
  owners: Pick<AccessRights, 'owner' | 'group'> | undefined,
  chown: (owner: number, group: number) => Promise<void>,
): Promise<number> {
  if (!owners || !process.getuid) return EVERY_BIT;
  // Only root may give a file away. Anyone else keeps at least its group, if they belong to it.
  const isGiven = await unlessUnsupported(chown(process.getuid() === 0 ? owners.owner : -1, owners.group));
  return isGiven || owners.group === process.getgid?.() ? EVERY_BIT : EVERY_BIT & ~GROUP_BITS;
}

/** Some file systems have no owners, no modes or no way to sync a folder. Tells whether the call took effect. */
async function unlessUnsupported(call: Promise<void>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (!['EPERM', 'EINVAL', 'ENOTSUP', 'ENOSYS'].includes(systemCode(error) ?? '')) throw error;
    return false;
  }
}

function foreign(path: string): GreenroomError {
  return new GreenroomError('stale', `${path} changed while it was being written`);
}

function isForeign(error: unknown): boolean {
  return hasCode(error, 'stale') || ['ENOTEMPTY', 'EEXIST'].includes(systemCode(error) ?? '');
}

function failure(path: string, cause: unknown): GreenroomError {
  const why = isOpenElsewhere(cause) ? 'another program has it open' : (messageOf(cause).split(',')[0] ?? '');
  return new GreenroomError('io', `${path} could not be written: ${why}`, { cause });
}

/** On Windows a symbolic link takes a privilege. Anyone may make a junction, which names a folder by its whole path. */
async function symlink(target: string, file: string): Promise<void> {
  try {
    await fs.symlink(target, file);
  } catch (error) {
    const mayBeJunction = process.platform === 'win32' && systemCode(error) === 'EPERM' && isAbsolute(target);
    if (!mayBeJunction || (await fs.stat(target).catch(() => undefined))?.isFile()) throw error;
    await fs.symlink(target, file, 'junction');
  }
}

/** The real file system. */
export const fileOperations: FileOperations = {
  open: (file, flags, mode) => patiently(() => fs.open(file, flags, mode)),
  createWithAttributes,
  link: fs.link,
  symlink,
  rename: (from, to) => patiently(() => fs.rename(from, to)),
  unlink: (file) => patiently(() => fs.unlink(file)),
  mkdir: (folder, mode) => fs.mkdir(folder, mode),
  chmod: fs.chmod,
  chown: fs.lchown,
  rmdir: (folder) => patiently(() => fs.rmdir(folder)),
};
