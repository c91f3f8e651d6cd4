import { limits } from '../model/limits';
import type { WorkspaceRoot } from '../model/workspace-root';
import { globMatcher } from './glob';
import { IgnoreRules, ignoreFileNames, repositoryOf } from './ignore-rules';
import { KEY_SEARCH_BYTES } from './secrets';
import { byPath, childOf, isWithin, nameOf } from './paths';
import { ripgrep } from './ripgrep';
import type { VirtualFs } from './virtual-fs';

/** A line of the staged tree that matches a pattern. */
export interface SearchMatch {
  readonly path: string;
  readonly line: number;
  readonly text: string;
}

/** Matches are gathered beyond those shown and then sorted, so that most searches give the same answer every time. */
const GATHERED = limits.searchMatches * 10;
/** Keeps a command line within what Windows allows. */
const ARGUMENT_CHARACTERS = 24_000;

/** Searches the staged tree: the disk, except where the overlay or an unsaved editor holds other text. */
export async function searchTree(
  vfs: VirtualFs,
  { pattern, glob }: { readonly pattern: string; readonly glob?: string },
  signal: AbortSignal,
): Promise<{ matches: SearchMatch[]; cut: boolean }> {
  const { roots } = vfs.tree.disk;
  const rules = new IgnoreRules(vfs.tree);
  const matchesGlob = glob ? globMatcher(glob) : () => true;
  const wanted = async (path: string): Promise<boolean> =>
    (matchesGlob(path) || matchesGlob(roots.split(path)?.inner ?? path)) &&
    !(await rules.ignores({ path, kind: 'file' }));

  const shadowed = new Set([...vfs.overlay.entries.keys(), ...vfs.overlay.files.unsavedPaths]);

  async function inShadowed(): Promise<SearchMatch[]> {
    const texts = new Map<string, string>();
    for (const path of shadowed) {
      const text =
        vfs.tree.kindOf(path) === 'file' && (await wanted(path)) ? await vfs.textIfReadable(path) : undefined;
      if (text !== undefined) texts.set(path, text);
    }
    return searchTexts(texts, pattern, signal);
  }

  async function inOthers(): Promise<SearchMatch[]> {
    const matches: SearchMatch[] = [];
    const shown = new Map<string, boolean>();
    for await (const match of searchDisk(vfs, rules, pattern, signal)) {
      const { path } = match;
      if (!shown.has(path)) shown.set(path, !shadowed.has(path) && (await wanted(path)) && !isSecret(vfs, path));
      if (shown.get(path) && matches.push(match) >= GATHERED) break;
    }
    return matches;
  }

  // The store is read while ripgrep walks the disk. If one fails, the other must not go on using the draft.
  const searches = [inShadowed(), inOthers()];
  await Promise.allSettled(searches);
  const found = (await Promise.all(searches)).flat();
  found.sort((a, b) => byPath(a, b) || a.line - b.line);
  return { matches: found.slice(0, limits.searchMatches), cut: found.length > limits.searchMatches };
}

/** Searches all the texts in one run of ripgrep, laid end to end. */
async function searchTexts(
  texts: ReadonlyMap<string, string>,
  pattern: string,
  signal: AbortSignal,
): Promise<SearchMatch[]> {
  if (texts.size === 0) return [];
  const lines: SearchMatch[] = [...texts].flatMap(([path, text]) =>
    text
      .replace(/(\r\n?|\n)$/, '')
      .split(/\r\n?|\n/)
      .map((line, index) => ({ path, line: index + 1, text: line })),
  );
  const found: SearchMatch[] = [];
  for await (const { line, text } of ripgrep(
    pattern,
    { text: lines.map((each) => `${each.text}\n`).join('') },
    signal,
  )) {
    const place = lines[line - 1];
    if (place && found.push({ ...place, text }) >= GATHERED) break;
  }
  return found;
}

async function* searchDisk(
  vfs: VirtualFs,
  rules: IgnoreRules,
  pattern: string,
  signal: AbortSignal,
): AsyncGenerator<SearchMatch> {
  for (const root of vfs.tree.disk.roots.outermost) {
    for await (const args of targetsIn(vfs, rules, root)) {
      for await (const { file, line, text } of ripgrep(pattern, { folder: root.folder, args }, signal)) {
        yield { path: childOf(root.name, file.slice('./'.length)), line, text };
      }
    }
  }
}

/** ripgrep walks a root fastest by itself, but knows only the ignore files on the disk. If one is staged, we walk. */
async function* targetsIn(
  { tree, overlay }: VirtualFs,
  rules: IgnoreRules,
  root: WorkspaceRoot,
): AsyncGenerator<string[]> {
  const staged = [...overlay.entries.keys()];
  if (!staged.some((path) => isWithin(path, root.name) && ignoreFileNames.includes(nameOf(path)))) {
    yield repositoryOf(root.folder) ? ['./'] : ['--no-require-git', '--no-ignore-parent', './'];
    return;
  }
  let [batch, length]: [string[], number] = [[], 0];
  for await (const { path, kind } of tree.walk(root.name, async (entry) => !(await rules.matches(entry)))) {
    if (kind !== 'file' || overlay.entries.has(path) || Number(tree.disk.stat(path)?.size) > limits.textBytes) continue;
    batch.push(`./${tree.disk.roots.split(path)?.inner ?? path}`);
    length += path.length + 5;
    if (length < ARGUMENT_CHARACTERS) continue;
    yield batch;
    [batch, length] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function isSecret(vfs: VirtualFs, path: string): boolean {
  const start = vfs.tree.disk.readStart(path, KEY_SEARCH_BYTES);
  return start === undefined || vfs.hidesSecret(path, start);
}
