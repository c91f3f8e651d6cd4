/* Finds the moves that only a file's lines give away: a command renamed it, and wrote it anew with some edits. */
import { unlessFails } from '../../../../../shared/errors';
import type { Content } from '../events/files';
import { decodeLines } from '../text/text-file';
import { textLinesOf } from '../vfs/hunks';
import type { Overlay } from '../vfs/overlay';
import type { TreeChange } from './changes';

/** Each removed file is compared with each new one, so more or larger ones stay deletions and additions. */
const MOST = { files: 50, bytes: 256 * 1024 };
/** Short files share a line or two by chance. */
const LEAST_SHARED_LINES = 3;

/** Gives a new file the removal that it is most like as its `from`, if over half of the lines of each are in the other. */
export async function pairSimilarMoves(changes: readonly TreeChange[], overlay: Overlay): Promise<void> {
  const isSmall = (content: Content | undefined): boolean => content?.kind === 'file' && content.size <= MOST.bytes;
  const paired = new Set(changes.map(({ from }) => from));
  const removals = changes.filter((change) => !change.left && isSmall(change.found) && !paired.has(change));
  const additions = changes.filter(({ found, from, left }) => !found && !from && isSmall(left));
  if ([removals, additions].some(({ length }) => length === 0 || length > MOST.files)) return;

  const added = additions.map((change) => ({
    change,
    lines: tellingLines((change.bytes && decodeLines(change.bytes))?.map(({ text }) => text)),
  }));
  const pairs: { from: TreeChange; to: TreeChange; likeness: number }[] = [];
  for (const from of removals) {
    // A path that cannot be read is refused when it is staged.
    const staged = (await unlessFails(overlay.get(from.path), 'invalid', 'misconfigured', 'refused'))?.entry.staged;
    if (!staged || !isSmall(staged)) continue;
    const old = tellingLines(await textLinesOf(staged, await overlay.scopeOf(from.path)));
    for (const { change: to, lines } of added) {
      const shared = [...lines].filter((line) => old.has(line)).length;
      const likeness = shared / Math.max(old.size, lines.size);
      if (shared >= LEAST_SHARED_LINES && likeness > 0.5) pairs.push({ from, to, likeness });
    }
  }
  for (const { from, to } of pairs.sort((a, b) => b.likeness - a.likeness)) {
    if (to.from || paired.has(from)) continue;
    to.from = from;
    paired.add(from);
  }
}

/** Every file has blank lines and braces. */
function tellingLines(lines: readonly string[] = []): Set<string> {
  return new Set(lines.filter((line) => /[\p{L}\p{N}]/u.test(line)));
}
