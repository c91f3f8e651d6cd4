import * as z from 'zod';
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
