import { sameContent, type Content } from '../../model/content';
import { limits } from '../../model/limits';
import { Disk } from '../disk';
import type { Overlay } from '../overlay';
import { Roots } from '../roots';
import type { Areas } from './areas';
import { statsOf } from './folders';
import type { KnownFiles } from './known-files';
import { Leftovers } from './leftovers';
import { Pace } from './pace';
import { replacePaths } from './path-filter';
import type { TrackedFiles } from './tracked-files';
import type { View, Way } from './way';

/** The tree that is harvested. */
export interface Source {
  readonly way: Way;
  readonly view: View;
  readonly areas: Areas;
  readonly known: KnownFiles;
  readonly tracked: TrackedFiles;
  /** Where to put a file that collides, so that the command's work is not lost. */
  readonly unstagedFolder: string;
}

/** What a command made of a path. What it found there is undefined if the user has replaced that since. */
export interface Change {
  readonly path: string;
  readonly found: Content | undefined;
  readonly left: Content;
}

/** Reads what commands did to a tree's sources, and hands the bytes of it to a draft. */
export class TreeReader {
  /** A sentence for each thing that could not be read. */
  readonly notes = new Set<string>();
  readonly tree: Disk;
  private readonly real: Disk;
  private readonly pace = new Pace();

  constructor(
    private readonly overlay: Overlay,
    private readonly source: Source,
  ) {
    this.real = overlay.files.disk;
    const roots = this.real.roots.all.map(({ name, folder }) => ({ name, folder: source.view.locate(folder) }));
    this.tree = new Disk(new Roots(roots));
  }

  /** The paths that may have changed, by the ignore rules that the draft has now. */
  async candidates(): Promise<string[]> {
    const { way, view, areas, known, tracked } = this.source;
    const leftovers = new Leftovers(this.overlay, known.contents.keys(), areas, tracked);
    const files = await way.changes(view, (spot) => leftovers.holdsNoSource(spot));
    const paths = new Set([...files.flatMap((file) => this.real.roots.pathOf(file) ?? []), ...known.contents.keys()]);
    const candidates: string[] = [];
    // What was put in the tree and is still as it was must not count towards the limit.
    for (const path of paths) if (!known.contents.has(path) || (await this.changeAt(path))) candidates.push(path);
    return candidates;
  }

  /** How much reading a path would take in. */
  sizeOf(path: string): number {
    const stats = statsOf(this.tree.roots.fileOf(path));
    return stats?.isFile() && stats.size <= limits.fileBytes ? stats.size : 0;
  }

  async changeAt(path: string): Promise<Change | undefined> {
    await this.pace.rest();
    const reading =
      path.includes('\ufffd') && !this.tree.kindOf(path)
        ? { unreadable: 'has a name that is not valid Unicode' }
        : this.tree.read(path);
    const before = await this.foundAt(path);
    for (const each of [reading, before]) {
      if ('unreadable' in each) this.notes.add(`${path} was not staged: it ${each.unreadable}.`);
    }
    if ('unreadable' in reading || 'unreadable' in before) return undefined;
    const found = before.content;
    const left = this.asUsersFile(path, reading.content, found);
    if (found !== undefined && sameContent(found, left)) return undefined;
    if (left?.kind === 'file' && reading.bytes) this.overlay.contents.add({ hash: left.hash, bytes: reading.bytes });
    return { path, found, left };
  }

  private async foundAt(path: string): Promise<{ content: Content | undefined } | { unreadable: string }> {
    const { way, known, tracked } = this.source;
    if (known.contents.has(path)) return { content: known.contents.get(path) };
    // Read first, so that a save which comes between the two steps is noticed.
    const reading = this.real.read(path);
    const file = this.real.roots.fileOf(path);
    const changed = way.userChanged(file);
    if (changed === 'unsure' ? await tracked.includes(file) : changed) return { content: undefined };
    if ('content' in reading && reading.bytes) this.overlay.contents.file(reading.bytes);
    return reading;
  }

  /** A content of the tree, without what is true of it only there. */
  private asUsersFile(path: string, content: Content, found: Content | undefined): Content {
    const { way } = this.source;
    if (content?.kind === 'file') return { ...content, inode: found?.kind === 'file' ? found.inode : undefined };
    if (content?.kind !== 'link') return content && { kind: 'folder' };
    const isSame =
      found?.kind === 'link' && way.treeTarget(this.real.roots.fileOf(path), found.target) === content.target;
    return isSame ? found : { kind: 'link', target: replacePaths(content.target, way.aliases) };
  }
}
