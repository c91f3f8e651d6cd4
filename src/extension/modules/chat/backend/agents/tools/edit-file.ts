import * as z from 'zod';
import { defineTool, pathArgument } from './tool';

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
