import * as z from 'zod';
import { defineTool, pathArgument } from './tool';

export const createDirectory = defineTool({
  name: 'create_directory',
  description: 'Creates an empty folder. write_file makes the folders that it needs by itself.',
  input: z.object({ path: pathArgument }),
  subject: ({ path }) => path,
  run: async ({ path }, { vfs }) => `The folder ${await vfs.createFolder(path)} is there.`,
});
