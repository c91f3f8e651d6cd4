import { sameData, type Content, type FileContent } from '../model/content';
import { mergeText } from '../text/merge';
import { fitsText, type FileScope } from './hunks';

/** What the user did that cannot be merged, as a clause: "you changed lines 12–14". */
export interface MergeConflict {
  readonly conflict: string;
}

/** How to settle what collides. `mine` is the user's side. */
export type MergePreference = 'mine' | 'theirs' | 'markers';

/** Merges what the user made of `base` with what Greenroom would make of it. */
export async function mergeContents(
  { base, mine, theirs }: Record<'base' | 'mine' | 'theirs', Content>,
  scope: FileScope,
  prefer?: MergePreference,
): Promise<{ content: Content } | MergeConflict> {
  const merged = await mergeData(base, mine, theirs, scope, prefer);
  if ('conflict' in merged) return prefer === undefined ? merged : { content: prefer === 'mine' ? mine : theirs };
  const { content } = merged;
  if (content?.kind !== 'file' || mine?.kind !== 'file' || theirs?.kind !== 'file') return merged;
  const pick = <Key extends 'mode' | 'inode'>(key: Key): FileContent[Key] =>
    (base?.kind === 'file' ? base[key] : undefined) === theirs[key] ? mine[key] : theirs[key];
  return { content: { ...content, mode: pick('mode') ?? mine.mode, inode: pick('inode') } };
}

async function mergeData(
  base: Content,
  mine: Content,
  theirs: Content,
  { contents, encoding }: FileScope,
  prefer?: MergePreference,
): Promise<{ content: Content } | MergeConflict> {
  if (sameData(base, theirs) || sameData(mine, theirs)) return { content: mine };
  if (sameData(base, mine)) return { content: theirs };
  const conflict = describeChange(base, mine);
  if (!fitsText(mine) || !fitsText(theirs) || (base !== null && !fitsText(base))) return { conflict };

  const merged = mergeText(await contents.bytes(base), await contents.bytes(mine), await contents.bytes(theirs), {
    encoding,
    prefer,
  });
  if ('bytes' in merged) return { content: contents.file(merged.bytes, mine) };
  return { conflict: base === null || merged.conflicts.length === 0 ? conflict : describeLines(merged.conflicts) };
}

function describeChange(base: Content, mine: Content): string {
  if (mine === null) return 'you deleted it';
  if (base === null) return `you created a ${mine.kind} there`;
  return base.kind === mine.kind ? 'you changed it' : `you replaced it with a ${mine.kind}`;
}

function describeLines(ranges: readonly { from: number; to: number }[]): string {
  const named = ranges.slice(0, 3).map(({ from, to }) => (to > from ? `${from}–${to}` : String(from)));
  const single = ranges.length === 1 && !named[0]?.includes('–');
  return `you changed ${single ? 'line' : 'lines'} ${named.join(', ')}${ranges.length > 3 ? ' and more' : ''}`;
}
