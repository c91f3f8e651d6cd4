/* The tool `search`, and the wording of what it finds. */
import * as z from 'zod';
import { limits } from '../../../../../../shared/limits';
import { firstFew, sizeInWords } from '../../../../../../shared/wording';
import { partAround } from '../../text/nearest-lines';
import { searchTree, type MatchedFile, type SearchResult } from '../../vfs/search';
import { clip } from '../excerpt';
import { defineTool } from './tool';

const COLUMNS = 300;
const UNREADABLE_CHARACTERS = 150;

export const search = defineTool({
  name: 'search',
  description: 'Finds lines in the workspace, with your staged changes. Ignored files are left out, unless named.',
  input: z.object({
    pattern: z
      .string()
      .min(1)
      .max(10_000)
      .describe(String.raw`A regular expression, as ripgrep reads it. \n spans lines.`),
    path: z.string().optional().describe('A file or a folder.'),
    glob: z.string().optional().describe('Only files that match, such as *.ts or !*.md.'),
    context: z.int().min(0).max(limits.searchContextLines).optional().describe('Lines to show around each match.'),
    ignore_case: z.boolean().optional(),
    files_only: z.boolean().optional(),
    include_ignored: z.boolean().optional(),
  }),
  subject: ({ pattern, path }) => (path && path !== '.' ? `${pattern} in ${path}` : pattern),
  async run(input, { vfs, signal, outputCharacters }) {
    const { pattern, path, glob, context = 0, files_only: filesOnly } = input;
    const query = {
      pattern,
      path,
      glob,
      filesOnly,
      ignoreCase: input.ignore_case,
      includeIgnored: input.include_ignored,
    };
    const result = await searchTree(vfs, query, signal);
    const entries = result.files.flatMap((file) => (filesOnly ? [file.path] : matchesIn(file, context)));

    const shown: string[] = [];
    let room = outputCharacters;
    for (const entry of entries.slice(0, limits.searchMatches)) {
      room -= entry.length + 1;
      if (room < 0 && shown.length > 0) break;
      shown.push(clip(entry, outputCharacters));
    }
    if (entries.length === 0) shown.push(whyNothing(result));
    else if (shown.length < entries.length) shown.push('[There are more. Narrow the pattern, the path or the glob.]');
    if (result.unreadable.length > 0)
      shown.push(`[Could not be searched: ${clip(firstFew(result.unreadable, 3), UNREADABLE_CHARACTERS)}]`);
    return shown.join('\n').replace(/^--\n/, '');
  },
});

/**
 * Each match with its context, laid out as grep does: `:` marks a match, `-` a line around one, and `--` a gap.
 * No space follows the mark, since a model would quote it as indentation.
 */
function matchesIn({ path, lines, matches }: MatchedFile, context: number): string[] {
  let next = 0;
  return matches.map(({ line, column }, index) => {
    const first = Math.max(line - context, next, 1);
    const last = Math.min(line + context, lines.length, (matches[index + 1]?.line ?? Infinity) - 1);
    const gap = context > 0 && first > next ? ['--'] : [];
    next = last + 1;
    const shown = lines.slice(first - 1, last).map((text, offset) => {
      if (first + offset !== line) return `${path}-${first + offset}-${partAround(text, 0, COLUMNS)}`;
      const position = Buffer.from(text.slice(0, column)).toString('utf8', 0, column - 1).length;
      return `${path}:${line}:${partAround(text, position, COLUMNS)}`;
    });
    return [...gap, ...shown].join('\n');
  });
}

function whyNothing({ globMissed, skippedIgnored }: SearchResult): string {
  const ignored = skippedIgnored ? ' Set include_ignored to search ignored files too.' : '';
  if (globMissed) return `[No file matches the glob, so nothing was searched.${ignored}]`;
  const size = sizeInWords(limits.textBytes);
  return `[Nothing matches.]\n[Binary files, likely secrets and files over ${size} are never searched.${ignored}]`;
}
