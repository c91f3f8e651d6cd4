import { unlessFails } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import type { EventOf } from '../events/events';
import type { Content, FileContent, LineSpan } from '../events/files';
import type { WorkingState } from '../events/working-state';
import { diffLines } from '../text/diff';
import { fileHashOf, type Contents } from './contents';
import { applyChanges, type FileScope } from './hunks';

type SeenFile = EventOf<'files-seen'>['files'][number];

/** Lines from one up to but not including another, counting from 0. */
export interface LineRange {
  readonly from: number;
  readonly to: number;
}

/**
 * One operation's draft of the version of each file that the model has seen. A whole rewrite is merged from that
 * version, so it never reverts a change of the user's that the model has not seen.
 *
 * 1. What the model writes counts as seen at once.
 * 2. What it is shown counts from its next response on: a write in the same response was made without it.
 * 3. Only the lines that it is shown count.
 * 4. A change that it is told of counts, if it had seen the version before that change.
 */
export class SeenFiles {
  private readonly changes = new Map<string, SeenFile>();

  constructor(
    private readonly work: WorkingState,
    private readonly contents: Contents,
  ) {}

  /** The hash of the version that the model has seen; undefined if it knows of no file there. */
  at(path: string): string | undefined {
    const change = this.changes.get(path);
    return (change && !change.later ? change.hash : this.work.seen.get(path)) ?? undefined;
  }

  /** Tells whether a path has changed since the model saw it. */
  isOutdated(path: string, content: Content): boolean {
    return this.at(path) !== undefined && this.at(path) !== fileHashOf(content);
  }

  /** The bytes of a seen version; undefined if they were too large to keep. */
  bytes(hash: string): Promise<Uint8Array | undefined> {
    return unlessFails(this.contents.blob(hash), 'not-found');
  }

  /** Tells whether the model may have read a file through a command, before its last change at `changedAt`. */
  mayHaveReadByCommand(changedAt: number): boolean {
    return changedAt > (this.work.firstCommandAt ?? Infinity);
  }

  wrote(path: string, content: Content): void {
    this.set(path, fileHashOf(content));
  }

  moved(from: string, to: string): void {
    this.set(to, this.at(from));
    this.set(from, undefined);
  }

  /** Notes that the model is shown some lines of a file. */
  async shown(file: FileContent, lines: LineRange, { path, encoding }: FileScope): Promise<void> {
    const earlier = this.work.shown.get(path) ?? this.at(path);
    if (earlier === undefined) this.wrote(path, file);
    if (earlier === undefined || earlier === file.hash) return;
    const [old, present] = [await this.bytes(earlier), await this.contents.bytes(file)];
    const changes = old && diffLines(old, present, encoding);
    const learnt = changes?.filter(({ after }) => overlaps(after, lines));
    const { hash } = old && learnt ? this.contents.file(applyChanges(old, learnt, present)) : file;
    this.changes.set(path, { path, hash, later: true });
  }

  /** Notes a change that the model is told of, from `before` to `after`. */
  told(path: string, before: Content, after: Content): void {
    if (this.at(path) !== undefined && !this.isOutdated(path, before)) this.wrote(path, after);
  }

  /** What this draft changed, and the blobs to keep for it. */
  change(): { files: SeenFile[]; hashes: string[] } {
    const files = [...this.changes.values()];
    const blobs = this.contents.unstored(files.flatMap(({ hash }) => hash ?? []));
    return {
      files,
      hashes: blobs.filter(({ bytes }) => bytes.length <= limits.rememberedBytes).map(({ hash }) => hash),
    };
  }

  private set(path: string, hash: string | undefined): void {
    if (hash !== this.at(path) || this.work.shown.has(path)) this.changes.set(path, { path, hash: hash ?? null });
  }
}

/** A deletion has no lines of its own, and shows when a line on either side of it does. */
function overlaps({ line, lines }: LineSpan, { from, to }: LineRange): boolean {
  return lines === 0 ? from <= line && line <= to : line < to && from < line + lines;
}
