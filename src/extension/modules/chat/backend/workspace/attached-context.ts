/* The attachments that are not a file's own text: a folder, the editor's problems, and lines that were quoted from a review. */
import { GreenroomError, unlessFails } from '../../../../../shared/errors';
import { counted } from '../../../../../shared/wording';
import { clip } from '../agents/excerpt';
import type { StoredAttachment } from '../events/messages';
import { checkIsWorkspacePath } from '../vfs/paths';
import type { VirtualFs } from '../vfs/virtual-fs';
import type { Attachment, Problem } from './views';

const PROBLEM_CHARACTERS = 500;

/** Reads an attachment that has a `kind`, within `characters`. */
export async function readContext(
  vfs: VirtualFs,
  { path, lines, text = '', problems = [] }: Attachment,
  kind: NonNullable<Attachment['kind']>,
  characters: number,
): Promise<StoredAttachment> {
  switch (kind) {
    case 'folder':
      return { kind, ...(await listFolder(vfs, path, characters)) };
    case 'problems':
      return { kind, path: '', text: await listProblems(vfs, problems, characters) };
    case 'review':
    case 'staged':
      checkIsWorkspacePath(path);
      // A review may show a file that is deleted, which cannot be read and is checked all the same.
      await unlessFails(vfs.read(path), 'not-found');
      return { kind, path, lines, text: clip(text, characters) };
  }
}

/** Every path under a folder. If those are too many, what the folder itself holds. */
async function listFolder(vfs: VirtualFs, given: string, characters: number): Promise<{ path: string; text: string }> {
  const { path } = await vfs.visit(given, (_view, found) => Promise.resolve({ path: found }));
  const list = async (glob?: string): Promise<{ names: string[]; cut: boolean }> => {
    const { entries, cut } = await vfs.list(given, glob, new AbortController().signal);
    const shown = entries.filter((entry) => entry.kind === 'folder' || !vfs.hidesSecret(entry.path));
    return { names: shown.map((entry) => entry.path + (entry.kind === 'folder' ? '/' : '')), cut };
  };
  const all = await list('**');
  const text = all.names.join('\n');
  if (!all.cut && text.length <= characters) return { path, text: text || '[It is empty.]' };
  const own = (await list()).names;
  return { path, text: `${clip(own.join('\n'), characters)}\n[There is more under it. list_dir shows that.]` };
}

/** Errors first. A message may quote its file, so those of a file that is closed to the agent are left out. */
async function listProblems(vfs: VirtualFs, problems: readonly Problem[], characters: number): Promise<string> {
  const isOpen = new Map<string, boolean>();
  const lines: string[] = [];
  let length = 0;
  const sorted = problems.toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
  let seen = 0;
  for (const { path, line, column, severity, message, source } of sorted) {
    const said = clip(message.replace(/\s+/g, ' ').trim(), PROBLEM_CHARACTERS);
    const text = `${path}:${line}:${column}: ${severity}: ${said}${source ? ` (${source})` : ''}`;
    if (length + text.length > characters) break;
    seen++;
    if (!isOpen.has(path)) isOpen.set(path, await isReadable(vfs, path));
    if (!isOpen.get(path)) continue;
    const isStaged = vfs.overlay.entries.has(path);
    lines.push(isStaged ? `${text} [found without your staged changes to this file]` : text);
    length += (lines.at(-1)?.length ?? 0) + 1;
  }
  if (seen < sorted.length) lines.push(`[And ${counted(sorted.length - seen, 'more problem')}.]`);
  return lines.join('\n') || '[The editor reports no errors or warnings.]';
}

function isReadable(vfs: VirtualFs, path: string): Promise<boolean> {
  return vfs.read(path).then(
    () => true,
    (error: unknown) => {
      if (error instanceof GreenroomError) return false;
      throw error;
    },
  );
}
