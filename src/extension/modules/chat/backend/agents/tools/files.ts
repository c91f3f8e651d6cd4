/* The tools that read and stage files. Each only words what `VirtualFs` does, which holds the guards. */
import * as z from 'zod';
import { searchTree } from '../../vfs/search';
import { excerptOf } from '../excerpt';
import { defineTool, lineArguments, pathArgument } from './tool';

export const readFile = defineTool({
  name: 'read_file',
  description: 'Reads a text file. Paths are relative to the workspace. A long file comes in parts.',
  input: z.object({ path: pathArgument, ...lineArguments }),
  subject: ({ path }) => path,
  async run({ path, offset, limit }, { vfs, outputCharacters }) {
    const file = await vfs.read(path);
    const { text, lines } = excerptOf(file.text, { offset, limit, characters: outputCharacters });
    await vfs.markRead(file, lines);
    return file.conflict === undefined
      ? text
      : `${text}\n[This is your staged version. It conflicts with the user's own changes, which they will resolve.]`;
  },
});

const suffixes = { folder: '/', link: ' (symlink)', special: ' (not a regular file)', file: '' };

export const listDir = defineTool({
  name: 'list_dir',
  description: 'Lists a folder, or with a glob finds paths at any depth under it. Ignored files are left out.',
  input: z.object({
    path: z.string().optional().describe('By default, the top of the workspace.'),
    glob: z.string().optional().describe('Such as *.ts or src/**/*.json.'),
  }),
  subject: ({ path = '.', glob }) => (glob ? `${path} ${glob}` : path),
  async run({ path = '', glob }, { vfs, signal }) {
    const { entries, cut } = await vfs.list(path, glob, signal);
    const lines = entries.map((entry) => entry.path + suffixes[entry.kind]);
    if (cut) lines.push('[There are more. Narrow the path or the glob.]');
    return lines.join('\n') || (glob ? '[Nothing matches.]' : '[It is empty.]');
  },
});

export const search = defineTool({
  name: 'search',
  description: 'Finds lines in the workspace, with your staged changes. Ignored and binary files are left out.',
  input: z.object({
    pattern: z.string().min(1).max(10_000).describe('A regular expression, as ripgrep reads it. (?i) ignores case.'),
    glob: z.string().optional().describe('Only files that match, such as *.ts or src/**.'),
  }),
  subject: ({ pattern }) => pattern,
  async run(input, { vfs, signal }) {
    const { matches, cut } = await searchTree(vfs, input, signal);
    const lines = matches.map(({ path, line, text }) => `${path}:${line}: ${text}`);
    if (cut) lines.push('[There are more. Narrow the pattern or the glob.]');
    return lines.join('\n') || '[Nothing matches.]';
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
    const { path, replacements, line } = await vfs.edit(input.path, edit);
    return replacements === 1 ? `Edited ${path} at line ${line}.` : `Edited ${path} in ${replacements} places.`;
  },
});

export const writeFile = defineTool({
  name: 'write_file',
  description:
    'Creates a file, with its folders, or replaces all of one. An existing file keeps its encoding and line endings. ' +
    'To change part of a file, use edit_file.',
  input: z.object({ path: pathArgument, content: z.string() }),
  subject: ({ path }) => path,
  async run(input, { vfs }) {
    const { path, created, merged } = await vfs.write(input.path, input.content);
    if (created) return `Created ${path}.`;
    return merged
      ? `Wrote ${path}, keeping the changes that were made to it since you read it. Read it again to see them.`
      : `Wrote ${path}.`;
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
