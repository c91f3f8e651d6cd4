import * as z from 'zod';
import { defineTool, pathArgument } from './tool';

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
