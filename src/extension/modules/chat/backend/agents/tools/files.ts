/* The tools that read and stage files. Each only words what `VirtualFs` does, which holds the guards. */
import * as z from 'zod';
import { GreenroomError, hasCode } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { firstFew } from '../../../../../../shared/wording';
import { partAround } from '../../text/nearest-lines';
import { isGitName, nameOf } from '../../vfs/paths';
import type { EditedFile, VirtualFs } from '../../vfs/virtual-fs';
import { tokensInCharacters } from '../context/tokens';
import { excerptOf } from '../excerpt';
import { describeImage, isImage, prepareImage } from '../images/prepare-image';
import { defineTool, lineArguments, pathArgument } from './tool';
import { placeholderWarning, refuseCutText, refuseNotices, shrinkage, syntaxWarning } from './write-checks';

const WRITTEN = { lines: 30, columns: 200 };
const NAMED = { ignored: 10, namesakes: 5 };
/** How compilers and stack traces name a line. */
const LINE_SUFFIX = /(?<=[^/]):(\d+)(:\d+|-\d+)?$/;

export const readFile = defineTool({
  name: 'read_file',
  description: 'Reads a text file, or shows an image. Paths are relative to the workspace. A long file comes in parts.',
  input: z.object({ path: pathArgument, ...lineArguments }),
  subject: ({ path }) => path,
  async run({ path, offset, limit }, context) {
    const { vfs, outputCharacters } = context;
    const file = await vfs.readTextOr(path, isImage).catch(async (error: unknown) => {
      throw hasCode(error, 'not-found') ? await withAdvice(error, vfs, path, context.signal) : error;
    });
    if ('bytes' in file) {
      const image = await prepareImage(
        file.bytes,
        file.isTemporary ? path : file.path,
        tokensInCharacters(outputCharacters),
      );
      context.show(image);
      return describeImage(image);
    }
    const columns = limit === 1 ? outputCharacters : limits.lineCharacters;
    const { text, lines, hasCutLines } = excerptOf(file.text, { offset, limit, characters: outputCharacters, columns });
    await vfs.markRead(file, lines);
    const notes = [];
    if (hasCutLines)
      notes.push(
        `[Long lines are cut. ${limit === 1 ? '' : 'limit: 1 shows more of one, and '}search shows the text around a match.]`,
      );
    if (file.conflict !== undefined)
      notes.push("[This is your staged version. It conflicts with the user's own changes, which they will resolve.]");
    return [text, ...notes].join('\n');
  },
});

/** Adds to the error for a missing file what the model may have meant. */
async function withAdvice(error: GreenroomError, vfs: VirtualFs, path: string, signal: AbortSignal): Promise<Error> {
  const line = LINE_SUFFIX.exec(path)?.[1];
  if (line) return new GreenroomError('not-found', `${error.message} Give the path alone, with offset ${line}.`);
  const others = await vfs.namesakes(path, signal);
  if (others.length === 0) return error;
  return new GreenroomError('not-found', `${error.message} Did you mean ${firstFew(others, NAMED.namesakes)}?`);
}

const suffixes = { folder: '/', link: ' (symlink)', special: ' (not a regular file)', file: '' };

export const listDir = defineTool({
  name: 'list_dir',
  description: 'Lists a folder, or with a glob finds paths at any depth under it. A glob leaves out ignored files.',
  input: z.object({
    path: z.string().optional().describe('By default, the top of the workspace.'),
    glob: z.string().optional().describe('Such as *.ts or src/**/*.json.'),
  }),
  subject: ({ path = '.', glob }) => (glob ? `${path} ${glob}` : path),
  async run({ path = '', glob }, { vfs, signal }) {
    const { entries, cut, ignored } = await vfs.list(path, glob, signal);
    const lines = entries.map((entry) => entry.path + suffixes[entry.kind]);
    if (cut) lines.push('[There are more. Narrow the path or the glob.]');
    // Whether node_modules or .venv is there decides a model's next step.
    const names = ignored
      .filter((entry) => !isGitName(nameOf(entry.path)))
      .map((entry) => entry.path + suffixes[entry.kind]);
    if (!glob && names.length > 0) lines.push(`[Ignored: ${firstFew(names, NAMED.ignored)}]`);
    if (lines.length > 0) return lines.join('\n');
    if (!glob) return '[It is empty.]';
    return ignored.length > 0
      ? '[Nothing matches.]\n[Ignored files were left out: give an ignored folder as the path to look in it.]'
      : '[Nothing matches.]';
  },
});

export const editFile = defineTool({
  name: 'edit_file',
  description: 'Replaces text in a file. old_text must occur exactly once, so include enough lines around it.',
  input: z.object({
    path: pathArgument,
    old_text: z.string(),
    new_text: z.string(),
    replace_all: z.boolean().optional().describe('Replace every occurrence.'),
  }),
  subject: ({ path }) => path,
  async run(input, { vfs }) {
    const edit = { oldText: input.old_text, newText: input.new_text, replaceAll: input.replace_all };
    const quoted = { path: input.path, before: input.old_text, after: input.new_text };
    refuseNotices('edit', quoted);
    const edited = await vfs.edit(input.path, edit);
    const { path, replacements, line } = edited;
    const done = replacements === 1 ? `Edited ${path} at line ${line}.` : `Edited ${path} in ${replacements} places.`;
    return [done, ...inexactMatch(edited), ...placeholderWarning(quoted), ...syntaxWarning(edited)].join('\n');
  },
});

/** The file's own blanks win over those of an inexact quote, so what was written may not be what the model meant. */
function inexactMatch({ overlooked, after, line, lastLine }: EditedFile): string[] {
  if (overlooked === undefined) return [];
  const first = Math.max(1, line - 1);
  const lines = after
    .replace(/\n$/, '')
    .split('\n', lastLine + 1)
    .slice(first - 1);
  const shown = lines
    .slice(0, WRITTEN.lines)
    .map((text, at) => `${first + at}: ${partAround(text, 0, WRITTEN.columns)}`);
  return [
    `The match was not exact: old_text differs from the file in its ${overlooked}, and the file's were kept. Check the lines as written:`,
    ...shown,
    ...(lines.length > shown.length ? [`[${lines.length - shown.length} more lines]`] : []),
  ];
}

export const writeFile = defineTool({
  name: 'write_file',
  description:
    'Creates a file, with its folders, or replaces all of one. An existing file keeps its encoding and line endings. ' +
    'To change part of a file, use edit_file.',
  input: z.object({ path: pathArgument, content: z.string() }),
  subject: ({ path }) => path,
  async run(input, { vfs, outputCharacters }) {
    const revision = { path: input.path, before: (await vfs.textIfReadable(input.path)) ?? '', after: input.content };
    refuseNotices('write', revision);
    refuseCutText(revision, outputCharacters);
    const { path, created, merged } = await vfs.write(input.path, input.content);
    if (created) return `Created ${path}.`;
    const done = merged
      ? `Wrote ${path}, keeping the changes that were made to it since you read it. Read it again to see them.`
      : `Wrote ${path}.`;
    const written = { ...revision, path, after: (await vfs.textIfReadable(path)) ?? input.content };
    return [done, ...shrinkage(written), ...placeholderWarning(written), ...syntaxWarning(written)].join('\n');
  },
});

export const moveFile = defineTool({
  name: 'move_file',
  description: 'Moves or renames a file or a folder. `to` is its whole new path, which must not exist.',
  input: z.object({ from: pathArgument, to: pathArgument }),
  subject: ({ from, to }) => `${from} → ${to}`,
  async run(input, { vfs }) {
    const { from, to } = await vfs.move(input.from, input.to);
    return `Moved ${from} to ${to}.`;
  },
});

export const deleteFile = defineTool({
  name: 'delete_file',
  description: 'Deletes a file, or a folder with all that it holds.',
  input: z.object({ path: pathArgument }),
  subject: ({ path }) => path,
  run: async ({ path }, { vfs }) => `Deleted ${await vfs.delete(path)}.`,
});

export const createDirectory = defineTool({
  name: 'create_directory',
  description: 'Creates an empty folder. write_file makes the folders that it needs by itself.',
  input: z.object({ path: pathArgument }),
  subject: ({ path }) => path,
  run: async ({ path }, { vfs }) => `The folder ${await vfs.createFolder(path)} is there.`,
});
