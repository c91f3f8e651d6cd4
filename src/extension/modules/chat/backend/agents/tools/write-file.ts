import * as z from 'zod';
import { defineTool, pathArgument } from './tool';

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
