import { z } from 'zod';
import { excerptOf } from '../excerpt';
import { defineTool, pathArgument } from './tool';

export const readFile = defineTool({
  name: 'read_file',
  description: 'Reads a text file, with your staged changes. A long file comes in parts.',
  input: z.object({
    path: pathArgument,
    offset: z.int().min(0).optional().describe('The first line to read, counting from 1.'),
    limit: z.int().min(1).optional().describe('How many lines to read.'),
  }),
  subject: ({ path }) => path,
  async run({ path, offset = 1, limit }, { vfs }) {
    const file = await vfs.read(path);
    const { text, whole } = excerptOf(file.text, Math.max(offset, 1), limit);
    vfs.markRead(file, whole);
    return file.conflict === undefined
      ? text
      : `${text}\n[This is your staged version. It conflicts with the user's own changes, which they will resolve.]`;
  },
});
