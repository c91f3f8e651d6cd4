/* What the model is told of where it works. */
import { join } from 'node:path';
import { unlessFails } from '../../../../../../shared/errors';
import { visibleLine } from '../../../../../../shared/visible';
import { firstFew, localTime } from '../../../../../../shared/wording';
import type { Outset } from '../../events/guidance';
import { describeShell } from '../../system/shells';
import { textOf } from '../../tree/folders';
import { gitFoldersOf } from '../../tree/repositories';
import { repositoryOf } from '../../vfs/ignore-rules';
import { nameOf, type Roots } from '../../vfs/paths';
import type { VirtualFs } from '../../vfs/virtual-fs';
import { takeWithin } from '../context/tokens';

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { linux: 'Linux', darwin: 'macOS', win32: 'Windows' };
/** For the top-level names of all roots together. */
const NAMES_TOKENS = 250;

/** What lasts as long as the workspace is open: its folders, the system and the shell. */
export function describeMachine({ all }: Roots): string {
  const named = all.map(({ name, folder }) => `${name} (${folder})`).sort();
  const folders = all.some(({ name }) => name !== '')
    ? `This workspace has named roots: ${named.join(', ')}. Start every path with its root's name.`
    : `Workspace: ${all[0]?.folder ?? ''}`;
  const system = `${SYSTEMS[process.platform] ?? process.platform} ${process.arch}`;
  return `${visibleLine(folders)}\nSystem: ${system}. Shell: ${describeShell()}`;
}

/** The date, and what each root has checked out. */
export function describeNow({ all }: Roots): string {
  const heads = all.map(({ name, folder }) => (name === '' ? headOf(folder) : `${name}: ${headOf(folder)}`)).sort();
  return `Date: ${localTime(new Date().toISOString()).slice(0, 10)}. Git: ${visibleLine(heads.join('; '))}.`;
}

/** How a session that starts now finds the workspace. */
export async function findOutset(files: VirtualFs): Promise<Outset> {
  const { roots } = files.tree.disk;
  const lines: string[] = [];
  for (const root of roots.all.map(({ name }) => name).sort()) {
    const listing = files.list(root, undefined, new AbortController().signal);
    const { entries = [] } = (await unlessFails(listing, 'not-found', 'refused', 'invalid')) ?? {};
    // Where they do not all fit, folders say the most about a project, and dotfiles the least.
    const rank = (name: string): number => (name.startsWith('.') ? 2 : Number(!name.endsWith('/')));
    const names = entries
      .map(({ path, kind }) => visibleLine(nameOf(path)) + (kind === 'folder' ? '/' : ''))
      .sort((a, b) => rank(a) - rank(b));
    const shown = firstFew(names, takeWithin(names, NAMES_TOKENS / roots.all.length).length);
    lines.push(`Top level${root && ` of ${root}`}: ${shown || 'empty'}`);
  }
  return { now: describeNow(roots), files: lines.join('\n') };
}

function headOf(folder: string): string {
  const repository = repositoryOf(folder);
  const [own] = repository === undefined ? [] : gitFoldersOf(repository);
  if (own === undefined) return 'no repository';
  const head = textOf(join(own, 'HEAD')).trim();
  if (/^[0-9a-f]{40,64}$/.test(head)) return 'detached HEAD';
  // A repository that keeps its refs in a table names a branch `.invalid` here.
  const branch = /^ref: refs\/heads\/([^.].{0,250})$/.exec(head)?.[1];
  return branch === undefined ? 'a repository' : `branch ${branch}`;
}
