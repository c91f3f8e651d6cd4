import { limits } from '../../model/limits';
import { sizeInWords } from '../../model/wording';
import { ancestorsOf } from '../paths';
import { exceeds, type Bulk } from './folders';

/** What one harvest may stage. */
const LIMIT: Bulk = { files: limits.folderFiles, bytes: limits.folderBytes };

/** A path that a command may have changed. */
export interface Candidate {
  readonly path: string;
  readonly bytes: number;
}

/**
 * The candidates that fit in one harvest, and a sentence on the rest. A new folder is taken whole or not at all, and
 * changes to existing files come first, so that a flood of generated files does not crowd out an edit.
 */
export function withinLimit(
  candidates: readonly Candidate[],
  exists: (path: string) => boolean,
): { paths: string[]; note?: string } {
  if (!exceeds(bulkOf(candidates), LIMIT)) return { paths: candidates.map(({ path }) => path) };

  const groups = new Map<string, Candidate[]>();
  for (const candidate of candidates) {
    const name = ancestorsOf(candidate.path).findLast((folder) => !exists(folder)) ?? candidate.path;
    const group = groups.get(name) ?? [];
    groups.set(name, group);
    group.push(candidate);
  }
  const ranked = [...groups]
    .map(([name, members]) => ({ name, members, rank: exists(name) ? 0 : members.length }))
    .sort((a, b) => a.rank - b.rank);

  let taken: Bulk = { files: 0, bytes: 0 };
  const paths: string[] = [];
  const leftOut: string[] = [];
  for (const { name, members } of ranked) {
    const { files, bytes } = bulkOf(members);
    const next = { files: taken.files + files, bytes: taken.bytes + bytes };
    if (exceeds(next, LIMIT)) leftOut.push(name);
    else {
      taken = next;
      for (const { path } of members) paths.push(path);
    }
  }
  const named = leftOut.slice(0, 5).join(', ') + (leftOut.length > 5 ? ` and ${leftOut.length - 5} more` : '');
  const note =
    `Not staged: ${named}. One command can stage at most ${LIMIT.files} files and ${sizeInWords(LIMIT.bytes)}. ` +
    'Add generated files to .gitignore.';
  return { paths, note };
}

function bulkOf(candidates: readonly Candidate[]): Bulk {
  return { files: candidates.length, bytes: candidates.reduce((sum, { bytes }) => sum + bytes, 0) };
}
