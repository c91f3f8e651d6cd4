import * as z from 'zod';
import { defineTool } from './tool';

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
