import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import type { WorkspaceRoot } from '../events/files';
import { ignoreFileNames, IgnoreRules, repositoryOf } from './ignore-rules';
import { byPath, childOf, globMatcher, isWithin, nameOf } from './paths';
import { KEY_SEARCH_BYTES } from './secrets';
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

const FLAGS = [
  ...['--no-config', '--no-messages', '--crlf', '--hidden', '--no-ignore-global', '--glob=!.git'],
  ...['--null', '--with-filename', '--no-heading', '--line-number', '--color=never', '--path-separator=/'],
  ...['--max-columns=300', '--max-columns-preview', `--max-filesize=${limits.textBytes}`],
];

/** A name may hold a newline, but never a NUL. A remark on a binary file may come before the name, and is skipped. */
const RECORD = /(?:[^\0]*\n)??(\.\/(?:(?!\n\.\/)[^\0])*|<stdin>)\0(\d+):([^\n]*?)\r?\n/gy;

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
  const joined = lines.map((each) => `${each.text}\n`).join('');
  for await (const { line, text } of ripgrep(pattern, { text: joined }, signal)) {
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

/** A matching line. `file` is as ripgrep names it. */
interface RipgrepMatch {
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

/** Where to search: paths that start with `.` under a folder, or a text. */
type RipgrepInput = { readonly folder: string; readonly args: readonly string[] } | { readonly text: string };

/** The lines that match `pattern`. ripgrep takes linear time on any pattern, so a model's cannot hang the search. */
async function* ripgrep(pattern: string, input: RipgrepInput, signal: AbortSignal): AsyncGenerator<RipgrepMatch> {
  if (pattern.includes('\0')) throw new GreenroomError('invalid', 'A pattern cannot hold a NUL character.');
  const [cwd, targets] = 'text' in input ? [undefined, ['--text', '-']] : [input.folder, input.args];
  const child = spawn(ripgrepPath(), [...FLAGS, `--regexp=${pattern}`, ...targets], {
    cwd,
    signal,
    timeout: limits.searchSeconds * 1000,
    windowsHide: true,
  });
  const closed = once(child, 'close');
  closed.catch(() => undefined);
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (complaint += chunk));
  // ripgrep does not read its input if the pattern is wrong, which its exit code reports.
  child.stdin.on('error', () => undefined).end('text' in input ? input.text : '');

  try {
    let unread = '';
    for await (const chunk of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
      unread += chunk;
      let end = 0;
      for (const match of unread.matchAll(RECORD)) {
        const [record, file = '', line, text = ''] = match;
        end += record.length;
        yield { file, line: Number(line), text };
      }
      unread = unread.slice(end);
    }
    await closed;
    if (child.killed)
      throw new GreenroomError('refused', `The search was given up after ${limits.searchSeconds} seconds.`);
    if (child.exitCode === 2 && /regex|pattern/.test(complaint)) {
      throw new GreenroomError('invalid', `Can't search for that pattern: ${complaint.replace(/^rg: /, '').trim()}`);
    }
  } finally {
    child.kill();
  }
}

function ripgrepPath(): string {
  const name = `@vscode/ripgrep-${process.platform}-${process.arch}`;
  try {
    return createRequire(__filename).resolve(`${name}/bin/${process.platform === 'win32' ? 'rg.exe' : 'rg'}`);
  } catch {
    throw new GreenroomError('refused', `Search needs ${name}. Install the build of Greenroom for this system.`);
  }
}
