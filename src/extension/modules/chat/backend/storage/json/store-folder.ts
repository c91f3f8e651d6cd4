/* A store's folder: its names, its file operations and its format. A path here is relative to that folder, and has `/` on every system. */
import fs from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';
import { GreenroomError, parseJson } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import { syncFolder, syncPath, unlessMissing } from '../../system/files';

/** The files and folders at the top. */
export const layout = {
  format: 'greenroom.json',
  journal: 'pending.json',
  lastChange: 'last-change.json',
  logs: 'streams',
  snapshots: 'snapshots',
  blobs: 'blobs',
} as const;

const HASH = '[0-9a-f]{64}';
const NAME = `[a-z0-9-]+-${HASH}`;

/** What each kind of path looks like. A store never changes or removes a file of another name. */
export const patterns = {
  hash: new RegExp(`^${HASH}$`),
  log: new RegExp(`^${layout.logs}/${NAME}\\.jsonl$`),
  snapshots: new RegExp(`^${layout.snapshots}/${NAME}$`),
  snapshot: new RegExp(`^${layout.snapshots}/${NAME}/(\\d+)-(\\d+)\\.json$`),
  blob: new RegExp(`^${layout.blobs}/${HASH}$`),
} as const;

/** A stream's log. */
export function logPath(id: string): string {
  return `${layout.logs}/${nameOf(id)}.jsonl`;
}

/** The folder of a stream's snapshots. */
export function snapshotsPath(id: string): string {
  return `${layout.snapshots}/${nameOf(id)}`;
}

/** The snapshot that came with the append numbered `change`. */
export function snapshotPath(id: string, { position, change }: { position: number; change: number }): string {
  return `${snapshotsPath(id)}/${position}-${change}.json`;
}

/** A blob's file. */
export function blobPath(hash: string): string {
  return `${layout.blobs}/${hash}`;
}

/** The start of the name is for people to read. The hash keeps apart what a file system would confuse or refuse, such as `a`, `A` and `con`. */
function nameOf(id: string): string {
  const words = id
    .slice(0, 36)
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['stream'];
  return `${words.join('-').slice(0, 36)}-${hashOf(id)}`;
}

/** The files of one store. Only their syncs, which are what takes time, leave the calling thread. */
export class StoreFolder {
  constructor(readonly root: string) {}

  /** A file's size and times, if it exists. */
  stat(path: string): fs.Stats | undefined {
    return fs.statSync(join(this.root, path), { throwIfNoEntry: false });
  }

  /** The paths in `folder` that match `pattern`. */
  list(folder: string, pattern: RegExp): string[] {
    const names = unlessMissing(() => fs.readdirSync(join(this.root, folder))) ?? [];
    return names.map((name) => `${folder}/${name}`).filter((path) => pattern.test(path));
  }

  /** A file's bytes, if it exists. */
  read(path: string): Buffer | undefined {
    return unlessMissing(() => fs.readFileSync(join(this.root, path)));
  }

  /** Lends `use` a file's descriptor, if it exists. */
  reading<T>(path: string, use: (descriptor: number) => T): T | undefined {
    const descriptor = unlessMissing(() => fs.openSync(join(this.root, path), 'r'));
    if (descriptor === undefined) return undefined;
    try {
      return use(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Puts `bytes` at `offset`, making the file and its folders if need be. */
  write(path: string, offset: number, bytes: Uint8Array): void {
    fs.mkdirSync(dirname(join(this.root, path)), { recursive: true, mode: 0o700 });
    const descriptor = fs.openSync(join(this.root, path), fs.constants.O_WRONLY | fs.constants.O_CREAT, 0o600);
    try {
      for (let done = 0; done < bytes.length;) {
        done += fs.writeSync(descriptor, bytes, done, bytes.length - done, offset + done);
      }
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Makes `bytes` all that a file holds, durably. A crash meanwhile may tear it. */
  async replace(path: string, bytes: Uint8Array): Promise<void> {
    this.write(path, 0, bytes);
    await this.cut(path, bytes.length);
  }

  /** Durably cuts off what a file, if it exists, has past `size`. */
  async cut(path: string, size: number): Promise<void> {
    const stats = this.stat(path);
    if (!stats) return;
    if (stats.size > size) fs.truncateSync(join(this.root, path), size);
    await this.sync(path);
  }

  /** Removes a file or a folder, if it exists. */
  remove(path: string): void {
    fs.rmSync(join(this.root, path), { recursive: true, force: true, maxRetries: 3 });
  }

  /** Makes a file's bytes survive a power cut. */
  async sync(path: string): Promise<void> {
    const descriptor = fs.openSync(join(this.root, path), 'r+');
    try {
      await promisify(fs.fsync)(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Makes it survive a power cut that these paths were created or removed. */
  syncNames(paths: Iterable<string>): void {
    const folders = new Set<string>();
    for (const path of paths) for (let at = path; at !== '.'; at = posix.dirname(at)) folders.add(posix.dirname(at));
    for (const folder of folders) unlessMissing(() => syncFolder(join(this.root, folder)));
  }

  /** Says that `what` is wrong with a file. */
  damaged(path: string, what: string, advice = 'Restore that file from a backup.'): GreenroomError {
    return new GreenroomError('damaged', `${join(this.root, path)} is damaged: ${what}. ${advice}`, { cause: what });
  }
}

/** In format 2, a blob's file may be a delta. */
export const FORMAT = 2;
const formatSchema = z.object({ format: z.int().min(1) });

/** The format of the store in the folder, if it holds one. Throws if this release cannot use that store. */
export function formatOf(folder: StoreFolder): number | undefined {
  const bytes = folder.read(layout.format);
  if (!bytes) return undefined;
  const format = formatSchema.safeParse(parseJson(bytes.toString())).data?.format;
  if (format === undefined) {
    throw folder.damaged(layout.format, 'it names no format', 'Restore it from a backup, or choose another folder.');
  }
  if (format > FORMAT) {
    throw new GreenroomError(
      'too-new',
      `The store ${folder.root} has format ${format}, and this release reads up to ${FORMAT}. ` +
        'It was not changed. Update Greenroom to open it.',
    );
  }
  return format;
}

/** Makes the folder a store, in one step. The caller holds the lock. */
export async function createStore(folder: StoreFolder): Promise<void> {
  const [taken] = [
    ...[layout.journal, layout.lastChange].filter((path) => folder.stat(path)),
    ...folder.list(layout.logs, patterns.log),
    ...folder.list(layout.blobs, patterns.blob),
  ];
  if (taken !== undefined) {
    const what = `it is missing, yet ${taken} is there`;
    throw folder.damaged(layout.format, what, 'Restore it from a backup, or choose another folder.');
  }
  await writeFormat(folder);
}

/** Marks the store as one of this release's format, in one durable step. The caller holds the lock. */
export async function writeFormat(folder: StoreFolder): Promise<void> {
  const draft = `${layout.format}.draft`;
  folder.remove(draft);
  folder.write(draft, 0, Buffer.from(`${JSON.stringify({ format: FORMAT })}\n`));
  await folder.sync(draft);
  fs.renameSync(join(folder.root, draft), join(folder.root, layout.format));
  syncPath(join(folder.root, layout.format));
}
