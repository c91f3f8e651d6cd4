/*
 * 1. A tree's git folder is a copy that borrows the real one's objects, and whose hook refuses to move a ref.
 * 2. Commands may change its index and add objects. Any other change to it is put back.
 */
import fs, { type Stats } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { namesIn, statsOf, textOf, withSlashes } from './folders';
import type { TreeLayout } from './layout';
import type { TreeParts } from './parts';
import { gitFolderNamedBy } from './repositories';

/** What any agent, or the user, is told in place of a commit, a stash or a new branch. So it names no tool. */
export const REFS_ADVICE =
  'Commits, stashes and branches cannot be made in the staged files: the user commits after reviewing them. Leave the changes as they are.';

/** It lets a ref be set to what it is, as `git reset` does, and lets git keep notes to itself such as ORIG_HEAD. */
const REFS_HOOK = `#!/bin/sh
[ "$1" = prepared ] || exit 0
while read -r old new ref; do
  case $ref in HEAD | refs/*) ;; *) continue ;; esac
  [ "$new" = "$(git rev-parse -q --verify "$ref")" ] && continue
  echo "Greenroom: ${REFS_ADVICE}" >&2
  exit 1
done
`;

/** The files in which git may name a working tree or another git folder. */
const POINTERS = ['gitdir', 'commondir', 'config', 'config.worktree'];
const CREDENTIALS = /(?<=https?:\/\/)[^/@\s]+@|^\s*(extraheader|password|token)\s*=.*$/gim;

/** Gives a tree one of git's files. */
export async function copyGitFile(parts: TreeParts, file: string, stats: Stats): Promise<void> {
  const { layout, manifest, copies, repositories } = parts;
  const [text, copy] = [gitTextFor(file, layout), layout.locate(file)];
  if (text !== undefined) return copies.write(copy, text, { time: stats.mtimeMs });
  const secrets = layout.isMounted && basename(file) === 'index' ? manifest.all('secret') : [];
  if (secrets.length === 0) return copies.copy(file, copy, { size: stats.size, time: stats.mtimeMs });
  // Otherwise git would show a tracked secret as changed, and print it in every diff.
  const draft = join(dirname(layout.top), 'index');
  fs.cpSync(file, draft, { preserveTimestamps: true });
  await repositories.passOver(file, draft, secrets);
  await copies.copy(draft, copy, { size: stats.size, time: stats.mtimeMs });
}

/** Has the tree's `objects` read from the user's, and hold the hook that guards the refs and no other. */
export async function borrowObjects(parts: TreeParts, objects: string): Promise<void> {
  const { layout, copies } = parts;
  const { hooks, borrowed } = placesIn(objects);
  const [alternates, hook] = [join(objects, 'info', 'alternates'), join(hooks, 'reference-transaction')].map((file) =>
    layout.locate(file),
  ) as [string, string];
  const source = `${withSlashes(layout.isMounted ? borrowed : objects)}\n`;
  for (const folder of [join(objects, 'pack'), borrowed]) copies.makeFolder(layout.locate(folder));
  if (textOf(alternates) !== source) await copies.write(alternates, source, {});
  const isRunnable = process.platform === 'win32' || ((statsOf(hook)?.mode ?? 0) & 0o100) !== 0;
  if (isRunnable && textOf(hook) === REFS_HOOK && namesIn(dirname(hook)).length === 1) return;
  await copies.remove(dirname(hook));
  await copies.write(hook, REFS_HOOK, { mode: 0o755 });
}

/** Tells whether the text of a git config holds a password or a token. */
export function holdsCredentials(config: string): boolean {
  return config.search(CREDENTIALS) >= 0;
}

/** The role of something in a git folder. The user's hooks, passing locks and the store of large files stay out. */
export function roleInGit(file: string, side: 'real' | 'copy'): 'git' | 'ignored' | 'objects' | 'omitted' {
  const name = basename(file);
  if (side === 'real' && name.endsWith('.lock')) return 'omitted';
  if (!/^(index|sharedindex\.\w+|objects|hooks|lfs)$/.test(name) || !statsOf(join(dirname(file), 'HEAD'))) return 'git';
  if (name === 'objects') return 'objects';
  if (name === 'hooks') return side === 'real' ? 'omitted' : 'git';
  return name === 'lfs' && side === 'real' ? 'omitted' : 'ignored';
}

/** Tells whether a change to this file of git's is one to a branch, a tag or the stash, or is a new repository. */
export function isRef(file: string): boolean {
  return (
    /\/(HEAD|packed-refs|refs\/.+|reftable\/.+|\.git)$/.test(withSlashes(file)) &&
    !/\/logs\/|\.lock$/.test(withSlashes(file))
  );
}

/** What a tree keeps in its copy of the folder `objects`: the hook, and the place at which the real objects are mounted. */
export function placesIn(objects: string): { hooks: string; borrowed: string } {
  return { hooks: join(objects, 'info', 'hooks'), borrowed: join(objects, 'info', 'borrowed') };
}

/** The text that a tree needs in a file of git's, if that differs from the real one's. */
function gitTextFor(file: string, layout: TreeLayout): string | undefined {
  const [name, folder] = [basename(file), dirname(file)];
  if (name === '.git') {
    const named = gitFolderNamedBy(file);
    // Git would write to a repository that is not copied, so it is better that it finds none.
    return (
      named &&
      `gitdir: ${withSlashes(layout.areas.of(named) === undefined ? 'outside-the-workspace' : layout.seen(named))}\n`
    );
  }
  if (!POINTERS.includes(name) || !statsOf(join(folder, 'HEAD'))) return undefined;
  const text = layout.toSeen(textOf(file));
  if (!name.startsWith('config')) return text;
  const { hooks } = placesIn(resolve(folder, textOf(join(folder, 'commondir')).trim(), 'objects'));
  // A tree's paths are longer than the real ones, and Git for Windows stops at 260 characters unless it is told otherwise.
  const own = `[core]\n\thooksPath = ${JSON.stringify(withSlashes(layout.areas.of(hooks) === undefined ? hooks : layout.seen(hooks)))}\n\tfsmonitor = false\n\tlongpaths = true\n[gc]\n\tauto = 0\n`;
  return `${text.replace(CREDENTIALS, '')}\n${own}`;
}
