import * as z from 'zod';
import { searchTree } from '../../vfs/search';
import { defineTool } from './tool';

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
