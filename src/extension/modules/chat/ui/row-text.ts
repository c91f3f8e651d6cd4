/* Small pieces of text that several views share. */

import { counted } from '../backend';

export { counted, sizeInWords } from '../backend';

const mostCharactersInRow = 500;

/** "+4 −3". */
export function lineCounts(change: { readonly added: number; readonly removed: number }): string {
  return `+${change.added} −${change.removed}`;
}

/** How long ago the ISO 8601 `time` was: "just now", "5 min ago", "2 days ago". */
export function age(time: string, now = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${counted(Math.floor(minutes / 60), 'hour')} ago`;
  return `${counted(Math.floor(minutes / (24 * 60)), 'day')} ago`;
}

/** The present time, for a file's name. */
export function fileStamp(): string {
  return new Date().toISOString().slice(0, 19).replace(/[T:]/g, '-');
}

/** The start of any text as a row of a list: literal, and on one line. */
export function oneLine(text: string): string {
  return literal(text.slice(0, mostCharactersInRow).replace(/\s+/g, ' ').trim());
}

/**
 * Keeps `text` from being read as markup. Notifications and prompts turn `[label](command:…)` into a link that runs the
 * command, lists turn `$(name)` into an icon, and a model chooses file names. A zero-width space breaks both.
 */
export function literal(text: string): string {
  return text.replace(/([\]$])\(/g, '$1\u200b(');
}
