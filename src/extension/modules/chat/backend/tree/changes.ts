/* Finds what commands changed in a tree's sources, and which of the removed files were moved. */
import type { Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { limits } from '../../../../../shared/limits';
import { pathsInWords, sizeInWords } from '../../../../../shared/wording';
import { hashOf } from '../events/blob';
import { sameContent, sameData, type Content } from '../events/files';
import { Copies, snapshotOf, type FileSnapshot } from './copies';
import { FOLDER, identityOf, namesIn, stampOf, textOf, walk, type Yielder, type Stamp } from './folders';
import { isRef } from './git-copy';
import { contentOf, STALE, type GivenVersion } from './manifest';
import type { TreeParts } from './parts';
import type { FileRoles } from './roles';
import type { Differences } from './scanner';
import { isInstalled } from './toolchains';
import { PLACEHOLDER } from './update';

const ARCHIVE = /\.(zip|tar|tgz|gz|bz2|xz|zst|7z|rar)$/i;

/** A source that commands have changed. */
export interface TreeChange {
  readonly file: string;
  readonly path: string;
  /** What they were given there, and what they left. */
  readonly found: GivenVersion | undefined;
  readonly left: Content;
  readonly bytes?: Uint8Array;
  readonly stats?: Stats;
  /** For a moved file, the removal at its old path. */
  from?: TreeChange;
}

/** What commands have done since the last collection. */
export class TreeChanges {
  readonly sources: TreeChange[] = [];
  /** The sources that are not as they were given, whether or not they have been read. */
  readonly touched: string[] = [];
  /** Those of them that still hold the same, with their new stamps. */
  readonly restamped = new Map<string, Stamp | undefined>();
  /** What is never staged, and has to be put back. */
  readonly foreign = { git: [] as string[], secret: [] as string[], beside: [] as string[] };
  /** Those of git's files that stand for a branch, a tag, the stash or a repository, and hold something else now. */
  movedRefs: readonly string[] = [];
  readonly notes: string[] = [];
  /** Why the changes cannot be staged, as a sentence. */
  obstacle?: string;
  private readonly bulk = { removed: 0, written: 0, bytes: 0 };

  /** No file that commands have written since the last collection bears a time as early as `since`. */
  constructor(
    private readonly parts: TreeParts,
    private readonly roles: FileRoles,
    private readonly since: number,
    private readonly yielder: Yielder,
  ) {}

  /** Sorts the differences by what is to become of them. */
  async sort(differences: Differences): Promise<void> {
    const { layout, manifest } = this.parts;
    for (const [file, stats] of differences) {
      const item = manifest.get(file);
      if (item?.copy === STALE) continue;
      const role = await this.roles.of(file, stats?.isDirectory() ?? item?.copy === FOLDER);
      if (role === 'source') this.touched.push(file);
      else if (role === 'git' || role === 'secret' || role === 'beside') this.foreign[role].push(file);
      // Without its index, git would take every file for deleted.
      else if (!stats && layout.areas.isGit(file)) this.foreign.git.push(file);
    }
    this.touched.sort();
    const { git } = this.foreign;
    this.movedRefs = git.filter(
      (file) => isRef(file) && (!manifest.get(file) || textOf(file) !== textOf(layout.locate(file))),
    );
    // An index that was made for another commit would show its differences as changes.
    const indexes = [...differences.keys()].filter((file) => basename(file) === 'index' && layout.areas.isGit(file));
    if (this.movedRefs.length > 0) git.push(...indexes);
    // The files of another branch would be staged as changes to this one.
    if (
      this.movedRefs.some((file) => basename(file) === 'HEAD' && manifest.get(file) && differences.get(file)) &&
      this.touched.length > 0
    ) {
      this.obstacle = 'It switched to another branch or commit. Read those with git show and git diff instead.';
    }
  }

  /** Reads the sources. It stops at the first obstacle. */
  async read(differences: Differences): Promise<void> {
    const secrets = this.secretHashes();
    for (const file of this.touched) {
      await this.yielder.rest();
      const change = this.changeAt(file, differences.get(file));
      if (this.obstacle !== undefined) return;
      if (!change) this.restamped.set(file, stampOf(differences.get(file)));
      else if (!change.found && change.left?.kind === 'file' && secrets.has(change.left.hash))
        this.foreign.secret.push(file);
      else this.add(change);
    }
    const lost = await this.followIntoIgnored(pairMoves(this.sources, (file) => this.parts.manifest.get(file)?.copy));
    await this.noteParked(lost);
    const closed = [...this.foreign.secret, ...this.foreign.beside].find((file) =>
      this.mayHold(file, differences.get(file), secrets),
    );
    if (lost[0] && closed !== undefined) {
      this.obstacle ??= `It removed ${lost[0].path} and wrote ${this.nameOf(closed)}, which cannot be staged.`;
    }
  }

  /** What to call a file in a sentence. */
  nameOf(file: string): string {
    return this.parts.layout.areas.roots.pathOf(file) ?? file;
  }

  private add(change: TreeChange): void {
    const { bulk } = this;
    this.sources.push(change);
    bulk[change.left ? 'written' : 'removed']++;
    bulk.bytes += change.bytes?.length ?? 0;
    // A move counts once.
    if (Math.max(bulk.removed, bulk.written) <= limits.folderFiles && bulk.bytes <= limits.folderBytes) return;
    this.obstacle =
      `One command can change at most ${limits.folderFiles} files and ${sizeInWords(limits.folderBytes)}. ` +
      'Add generated files to .gitignore, or take smaller steps.';
  }

  /** Undefined if it holds what it was given, or if it is an obstacle. `stats` must be from before `waitPastAllStamps`. */
  private changeAt(file: string, stats: Stats | undefined): TreeChange | undefined {
    const { layout, copies } = this.parts;
    const [path, found] = [this.nameOf(file), this.foundAt(file)];
    const snapshot = stats && copies.read(layout.locate(file));
    const left = snapshot ? this.asUsersFile(file, snapshot, found) : null;
    const isListed = (): boolean => namesIn(dirname(layout.locate(file))).includes(basename(file));
    if (layout.areas.holdsRoot(file) && left?.kind !== 'folder')
      this.obstacle = 'It removed a root folder of the workspace.';
    else if (!stats && file.includes('\ufffd') && isListed())
      this.obstacle = `The name of ${path} is not valid Unicode.`;
    else if (stats && !snapshot && isListed()) this.obstacle = `${path} cannot be read.`;
    else if (sameContent(contentOf(found), left)) return undefined;
    else if ([found, left].some((each) => each?.kind === 'file' && each.size > limits.fileBytes)) {
      this.obstacle = `${path} is over the limit of ${sizeInWords(limits.fileBytes)}. If it is generated, add it to .gitignore.`;
    }
    return this.obstacle === undefined ? { file, path, found, left, bytes: snapshot?.bytes, stats } : undefined;
  }

  /** What was ignored until now has no record, and is taken to have been the user's file as it is. */
  private foundAt(file: string): GivenVersion | undefined {
    const { manifest } = this.parts;
    const item = manifest.get(file);
    if (!item || item.role === 'source') return item?.given;
    const snapshot = snapshotOf(file);
    return snapshot && manifest.keep(snapshot.content, snapshot.bytes);
  }

  private asUsersFile(file: string, { content }: FileSnapshot, found: GivenVersion | undefined): Content {
    const { layout } = this.parts;
    if (content.kind !== 'link') return content;
    const isSame = found?.kind === 'link' && layout.linkTarget(file, found.target) === content.target;
    return isSame ? found : { kind: 'link', target: layout.toReal(content.target) };
  }

  /** What a copy of one of the user's secrets would hold. */
  private secretHashes(): Set<string> {
    const { manifest } = this.parts;
    const saved = manifest.all('secret').map((file) => manifest.get(file)?.saved);
    return new Set([
      hashOf(PLACEHOLDER),
      ...saved.flatMap((each) => (each?.kind === 'file' && each.size > 0 ? each.hash : [])),
    ]);
  }

  /** Tells whether something that will be put back may be where a removed file's content went. */
  private mayHold(file: string, stats: Stats | undefined, secrets: ReadonlySet<string>): boolean {
    const content = stats?.isFile() ? this.parts.copies.read(this.parts.layout.locate(file))?.content : undefined;
    return content?.kind === 'file' && !secrets.has(content.hash);
  }

  /** Stages the ignored files that the content of removed ones went to, and gives the removals that are left. */
  private async followIntoIgnored(removals: readonly TreeChange[]): Promise<TreeChange[]> {
    if (removals.length === 0) return [];
    const { layout, manifest, shares } = this.parts;
    const left = new Set(removals);
    const byIdentity = new Map(removals.map((removal) => [manifest.get(removal.file)?.copy?.split(' ')[0], removal]));
    const followed: string[] = [];
    for await (const top of this.roles.ignored(this.yielder)) {
      const place = shares.locate(top);
      for await (const { file: copy, stats } of walk(place, this.yielder)) {
        const file = top + copy.slice(place.length);
        const [path, moved] = [layout.areas.roots.pathOf(file), byIdentity.get(identityOf(stats))];
        const isNew = stats.ctimeMs > this.since && stampOf(stats) !== manifest.get(file)?.copy;
        if (!stats.isFile() || !(moved ?? isNew) || this.obstacle !== undefined) continue;
        const read = once(() => new Copies(dirname(place)).read(copy));
        const from = moved ?? removals.find((removal) => this.isDerived(removal, file, stats, file === top, read));
        const snapshot = from && read();
        if (!from || !snapshot) continue;
        if (path === undefined || !snapshot.bytes) {
          this.obstacle = `It moved the content of ${from.path} to ${this.nameOf(file)}, which cannot be staged.`;
          continue;
        }
        const user = snapshotOf(file);
        const found = user && manifest.keep(user.content, user.bytes);
        this.touched.push(file);
        this.add({
          file,
          path,
          found,
          left: snapshot.content,
          bytes: snapshot.bytes,
          stats,
          from: left.delete(from) ? from : undefined,
        });
        followed.push(path);
      }
    }
    if (followed.length > 0) {
      this.notes.push(
        `The content of removed files went to ignored ones, which are staged too: ${pathsInWords(followed)}.`,
      );
    }
    return [...left];
  }

  /** Warns of a file that was moved to the temporary folder. Models do that for a test, and forget to move it back. */
  private async noteParked(removals: readonly TreeChange[]): Promise<void> {
    const { temp } = this.parts;
    const parked = new Set<string>();
    for await (const { file, stats } of removals.length > 0 ? walk(temp, this.yielder) : []) {
      const alike = removals.filter(
        ({ found }) => found?.kind === 'file' && found.size === stats.size && found.size > 0,
      );
      const content = alike.length > 0 && stats.isFile() ? new Copies(temp).read(file)?.content : undefined;
      for (const { path, found } of alike) if (content && sameData(content, contentOf(found))) parked.add(path);
    }
    if (parked.size === 0) return;
    this.notes.push(
      `The temporary folder is not kept, so a flush would delete ${pathsInWords([...parked])}. Move back what is to stay.`,
    );
  }

  /** Tells whether a new ignored file looks like a copy, an archive or a conversion of a removed one. */
  private isDerived(
    { file: removed, found }: TreeChange,
    file: string,
    { size }: Stats,
    isLoose: boolean,
    read: () => FileSnapshot | undefined,
  ): boolean {
    if (found?.kind !== 'file' || found.size === 0) return false;
    const [name, old] = [basename(file), basename(removed)];
    if (ARCHIVE.test(name) && !isInstalled(file)) return isLoose || name.startsWith(old) || !ARCHIVE.test(old);
    if (
      size === found.size &&
      !isInstalled(file) &&
      sameContent(read()?.content ?? null, { ...found, mode: undefined })
    )
      return true;
    if (!isLoose) return false;
    const bytes = size > found.size ? this.parts.manifest.bytesOf(found) : undefined;
    return (
      stemOf(name) === stemOf(old) ||
      (bytes !== undefined && Buffer.from(read()?.bytes ?? []).includes(Buffer.from(bytes)))
    );
  }
}

/** Tells each written file which removed one it was moved from, and gives the removals that are left. */
function pairMoves(changes: readonly TreeChange[], givenStamp: (file: string) => Stamp | undefined): TreeChange[] {
  const left = new Set(
    changes.filter(({ found, left }) => found && found.kind !== 'folder' && (left?.kind ?? 'folder') === 'folder'),
  );
  const dataOf = (content: Content | undefined): string | undefined =>
    content?.kind === 'file' ? content.hash : content?.kind === 'link' ? content.target : undefined;
  const isEmpty = (content: Content | undefined): boolean => content?.kind === 'file' && content.size === 0;
  /** From the surest sign of a move to the weakest: what a removal and its destination have in common. */
  const signs: [
    removed: (change: TreeChange) => string | undefined,
    written: (change: TreeChange) => string | undefined,
  ][] = [
    [({ file }) => givenStamp(file)?.split(' ')[0], ({ stats }) => stats && identityOf(stats)],
    [
      ({ file, found }) => `${basename(file)}/${dataOf(found) ?? ''}`,
      ({ file, left }) => `${basename(file)}/${dataOf(left) ?? ''}`,
    ],
    [({ found }) => (isEmpty(found) ? undefined : dataOf(found)), ({ left }) => dataOf(left)],
    [({ file }) => basename(file), ({ file, found }) => (found ? undefined : basename(file))],
  ];
  for (const [ofRemoved, ofWritten] of signs) {
    const removals = new Map<string | undefined, TreeChange[]>();
    for (const removal of left)
      removals.set(ofRemoved(removal), [removal, ...(removals.get(ofRemoved(removal)) ?? [])]);
    removals.delete(undefined);
    for (const change of changes.filter((each) => !each.from && each.left && each.left.kind !== 'folder')) {
      change.from = removals.get(ofWritten(change))?.pop();
      if (change.from) left.delete(change.from);
    }
  }
  return [...left];
}

function stemOf(name: string): string {
  return name.replace(/(?<=.)\..*/, '');
}

function once<Value>(make: () => Value): () => Value {
  let made: [Value] | undefined;
  return () => (made ??= [make()])[0];
}
