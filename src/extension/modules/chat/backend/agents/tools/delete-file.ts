import * as z from 'zod';
import { defineTool, pathArgument } from './tool';

export const deleteFile = defineTool({
  name: 'delete_file',
  description: 'Deletes a file, or a folder with all that it holds.',
  input: z.object({ path: pathArgument }),
  subject: ({ path }) => path,
  run: async ({ path }, { vfs }) => `Deleted ${await vfs.delete(path)}.`,
});
