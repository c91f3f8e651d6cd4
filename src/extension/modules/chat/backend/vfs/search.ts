/*
 * Searching the staged tree takes two steps. ripgrep walks the disk, and names the files that may match. Those and the
 * staged files are then read as `read_file` reads them, and their text is searched. So every file is searched alike,
 * whatever its encoding and whether or not it is staged, and one guard keeps secrets from both tools.
 */
import { unlessFails } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import type { WorkspaceRoot } from '../events/files';
import { parseGlob } from './globs';
import { followsRepository, ignoreFileNames, IgnoreRules } from './ignore-rules';
import { byPath, childOf, isWithin, nameOf } from './paths';
import { Ripgrep, type MatchPlace } from './ripgrep';
import { missingPath } from './staged-tree';
import type { VirtualFs } from './virtual-fs';

/** What to look for, and where. */
export interface SearchQuery {
  readonly pattern: string;
  /** A file or a folder, as the model gives it. */
  readonly path?: string;
  readonly glob?: string;
  readonly ignoreCase?: boolean;
  /** Only each file's first match is wanted. */
  readonly filesOnly?: boolean;
  readonly includeIgnored?: boolean;
}

/** A file that matches. */
export interface MatchedFile {
  readonly path: string;
  readonly lines: readonly string[];
  readonly matches: readonly MatchPlace[];
}

/** What a search found, and what it passed over. */
export interface SearchResult {
  /** Sorted by path. If there are more matches than `limits.searchMatches`, only some of the rest are here. */
  readonly files: readonly MatchedFile[];
  /** Nothing was searched, because the glob matches no file. */
  readonly globMissed: boolean;
  readonly skippedIgnored: boolean;
  readonly unreadable: readonly string[];
}

/** Some of the files under one place. */
interface Scope {
  readonly vfs: VirtualFs;
  readonly place: string;
  readonly withIgnored: boolean;
  readonly wanted: (path: string) => boolean | Promise<boolean>;
}

interface FileText {
  readonly path: string;
  readonly text: string;
  readonly lineCount: number;
}

/** How much text one run of ripgrep is given. Reading stops after the run that reaches the limit. */
const BATCH = { files: 250, characters: 4_000_000 };
/** Keeps a command line within what Windows allows. */
const ARGUMENT_CHARACTERS = 20_000;

/** Searches the staged tree. An ignored file or folder is searched if the path or the glob names it. */
export async function searchTree(vfs: VirtualFs, query: SearchQuery, signal: AbortSignal): Promise<SearchResult> {
  const { roots } = vfs.tree.disk;
  const glob = query.glob ? parseGlob(query.glob, roots) : undefined;
  const search = new Search(query, new Ripgrep(query, signal));

  const top = await vfs.visit(query.path ?? '', async (view, place) => {
    const kind = view.tree.kindOf(place);
    if (!kind) throw missingPath(view.tree, 'file or folder', place);
    const withIgnored =
      query.includeIgnored === true || (await new IgnoreRules(view.tree).ignores({ path: place, kind }));
    const wanted = (path: string): boolean => kind !== 'folder' || (glob?.selects(path, place) ?? true);
    const scope = { vfs: view, place, withIgnored, wanted };
    const needsCopies = withIgnored && kind === 'folder' && view.overlay === vfs.overlay;
    if (!needsCopies) await search.add(scope);
    return { ...scope, needsCopies };
  });
  if (top.needsCopies) await addWithCopies(search, vfs, top);

  const named = top.withIgnored ? undefined : glob?.namedIn(top.place);
  if (named !== undefined) {
    const adding = vfs.visit(`./${named}`, async (view, place) => {
      const kind = view.tree.kindOf(place);
      if (kind && (await new IgnoreRules(view.tree).ignores({ path: place, kind })))
        await search.add({ ...top, vfs: view, place, withIgnored: true });
      return { place };
    });
    await unlessFails(adding, 'invalid', 'not-found');
  }
  return { ...search.result(), skippedIgnored: !top.withIgnored };
}

/** Searches a scope with its ignored files as commands left them, if the session has run any. */
async function addWithCopies(search: Search, vfs: VirtualFs, scope: Scope): Promise<void> {
  const rules = new IgnoreRules(vfs.tree);
  await vfs.visitCopies(async (copies) => {
    const isCopied = async (path: string): Promise<boolean> =>
      copies?.tree.kindOf(path) === 'file' &&
      !vfs.overlay.entries.has(path) &&
      (await rules.ignores({ path, kind: 'file' }));
    if (copies)
      await search.add({ ...scope, vfs: copies, wanted: async (path) => (await scope.wanted(path)) && isCopied(path) });
    await search.add({ ...scope, wanted: async (path) => (await scope.wanted(path)) && !(await isCopied(path)) });
  });
}

/** Gathers the matches of one query from any number of scopes. */
class Search {
  private readonly found = new Map<string, MatchedFile>();
  private hasFiles = false;

  constructor(
    private readonly query: SearchQuery,
    private readonly ripgrep: Ripgrep,
  ) {}

  result(): Omit<SearchResult, 'skippedIgnored'> {
    return {
      files: [...this.found.values()].sort(byPath),
      globMissed: !this.hasFiles && Boolean(this.query.glob),
      unreadable: [...new Set(this.ripgrep.unreadable)],
    };
  }

  async add(scope: Scope): Promise<void> {
    let room = limits.searchMatches + 1;
    for await (const batch of this.textsIn(scope)) {
      this.hasFiles = true;
      room -= await this.match(batch, room);
      if (room === 0) return;
    }
    if (this.hasFiles || !this.query.glob) return;
    const files = filesIn(scope, (folder, targets) => this.ripgrep.files(folder, targets));
    this.hasFiles = (await files.next()).done !== true;
  }

  /** The texts that may match, in batches and in the order of their paths. */
  private async *textsIn(scope: Scope): AsyncGenerator<FileText[]> {
    const { vfs, place } = scope;
    if (vfs.tree.kindOf(place) !== 'folder') {
      // Of a file that is asked for by name, the model is told why it cannot be read.
      yield [fileText(place, (await vfs.read(`./${place}`)).text)];
      return;
    }
    let [batch, characters]: [FileText[], number] = [[], 0];
    const paths = filesIn(scope, (folder, targets) => this.ripgrep.candidates(folder, targets));
    // The store is read while ripgrep walks the disk. If one fails, the other must not go on using the draft.
    const work = [paths.next(), readStaged(scope)] as const;
    await Promise.allSettled(work);
    const [first, staged] = await Promise.all(work);
    for (let next = first; !next.done; next = await paths.next()) {
      this.ripgrep.checkGoingOn();
      const file = staged.get(next.value) ?? (await readText(vfs, next.value));
      if (!file) continue;
      batch.push(file);
      characters += file.text.length;
      if (batch.length < BATCH.files && characters < BATCH.characters) continue;
      yield batch;
      [batch, characters] = [[], 0];
    }
    if (batch.length > 0) yield batch;
  }

  /** Adds up to `most` matches, and counts them. */
  private async match(texts: readonly FileText[], most: number): Promise<number> {
    const places = new Map<FileText, MatchPlace[]>();
    let count = 0;
    for await (const [file, place] of this.ripgrep.matches(texts)) {
      const earlier = places.get(file) ?? [];
      if (this.query.filesOnly && earlier.length > 0) continue;
      places.set(file, [...earlier, place]);
      if (++count === most) break;
    }
    for (const [{ path, text }, matches] of places) {
      this.found.set(path, { path, lines: this.query.filesOnly ? [] : text.split(/\r?\n/).slice(0, -1), matches });
    }
    return count;
  }
}

/** Reads ahead as many of a scope's staged files as one batch has room for. */
async function readStaged({ vfs, place, wanted }: Scope): Promise<Map<string, FileText>> {
  const texts = new Map<string, FileText>();
  let characters = 0;
  for (const [path, { staged }] of [...vfs.overlay.entries]) {
    if (characters > BATCH.characters || texts.size === BATCH.files) break;
    const file =
      staged?.kind === 'file' && isWithin(path, place) && (await wanted(path)) && (await readText(vfs, path));
    if (!file) continue;
    texts.set(path, file);
    characters += file.text.length;
  }
  return texts;
}

/** Undefined for a file that is gone, binary, too large or a secret. */
async function readText(vfs: VirtualFs, path: string): Promise<FileText | undefined> {
  const file = await unlessFails(vfs.read(`./${path}`), 'refused', 'not-found', 'invalid');
  return file && fileText(path, file.text);
}

function fileText(path: string, given: string): FileText {
  const text = given.replace(/\r(?!\n)/g, '\n') + (given === '' || /[\r\n]$/.test(given) ? '' : '\n');
  let lineCount = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) lineCount++;
  return { path, text, lineCount };
}

/** A scope's files, sorted: those on the disk that `pick` gives, and all whose text is staged or unsaved. */
async function* filesIn(
  scope: Scope,
  pick: (folder: string, targets: readonly string[]) => Promise<string[]>,
): AsyncGenerator<string> {
  const { vfs, place, withIgnored, wanted } = scope;
  const { tree, overlay } = vfs;
  const rules = new IgnoreRules(tree);
  const paths = new Set([...overlay.entries.keys(), ...overlay.files.unsavedPaths]);
  for (const root of tree.disk.roots.outermost) {
    for await (const targets of targetsIn(scope, rules, root)) {
      for (const file of await pick(tree.disk.placeOf(root.name), targets)) paths.add(childOf(root.name, file));
    }
  }
  for (const path of [...paths].sort()) {
    if (!isWithin(path, place) || !(await wanted(path)) || tree.kindOf(path) !== 'file') continue;
    if (withIgnored || !(await rules.hides({ path, kind: 'file' }))) yield path;
  }
}

/** What to give each run of ripgrep in a root. It walks fastest by itself, but knows only the ignore files on the disk. */
async function* targetsIn(
  { vfs: { tree, overlay }, place, withIgnored }: Scope,
  rules: IgnoreRules,
  root: WorkspaceRoot,
): AsyncGenerator<string[]> {
  const { disk } = tree;
  const start = place === '' ? root.name : place;
  if (!isWithin(start, root.name) || disk.kindOf(start) !== 'folder') return;
  const target = (path: string): string => `./${disk.roots.split(path)?.inner ?? path}`;
  if (withIgnored) {
    yield ['--no-ignore', target(start)];
    return;
  }

  const named: string[] = [];
  if ([...overlay.entries.keys()].some((path) => isWithin(path, root.name) && ignoreFileNames.includes(nameOf(path)))) {
    for await (const { path } of tree.walk(start, async (entry) => !(await rules.hides(entry)))) named.push(path);
  } else {
    // git looks for the tracked files that ripgrep will skip while ripgrep walks.
    const tracked = rules.trackedIn(root);
    yield [...(followsRepository(root.folder) ? [] : ['--no-require-git', '--no-ignore-parent']), target(start)];
    for (const path of await tracked) if (isWithin(path, start)) named.push(path);
  }

  let [batch, length]: [string[], number] = [[], 0];
  for (const path of named) {
    const stats = disk.stat(path);
    if (!stats?.isFile() || stats.size > limits.textBytes) continue;
    batch.push(target(path));
    length += path.length + 5;
    if (length < ARGUMENT_CHARACTERS) continue;
    yield batch;
    [batch, length] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
