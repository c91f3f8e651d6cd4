/* How notes of guidance, such as a subfolder's rules, stand in a conversation. */
import { firstFew } from '../../../../../../shared/wording';
import type { GuidanceItem } from '../../events/guidance';
import { fitTexts } from './tokens';

const LEAST_TOKENS_PER_NOTE = 150;
const MOST_NAMED_FILES = 20;

/** The latest item on each topic that has a note, with the notes within `tokens`. The longest are cut, then the oldest go. */
export function keepNotes(items: readonly GuidanceItem[], tokens: number): GuidanceItem[] {
  const latest = new Map<string, GuidanceItem>();
  for (const item of items) {
    latest.delete(item.topic);
    if (item.note !== undefined) latest.set(item.topic, item);
  }
  const kept = [...latest.values()];
  const fitted = fitTexts(
    kept.map(({ note = '' }) => note),
    tokens,
    LEAST_TOKENS_PER_NOTE,
  );
  return kept.map((item, index) => {
    const note = fitted[index - (kept.length - fitted.length)] ?? '';
    return note === item.note ? item : { ...item, note, isCut: true };
  });
}

/** What the model reads of some items; empty if nothing. No folder's rules are left out in silence. */
export function notesText(items: readonly GuidanceItem[]): string {
  const cut = items.flatMap(({ isCut, rules = [] }) => (isCut ? rules : []));
  const pointer = `[There was no room for all of ${firstFew(cut, MOST_NAMED_FILES)}. Read a folder's rules before you change its files.]`;
  return [...items.map(({ note }) => note), cut.length > 0 && pointer].filter(Boolean).join('\n\n');
}
