/* Greenroom's own notes to the model. Those about a review stay within a bound, however large the review was. */
import type { SessionEvent } from '../events/events';
import type { LineSpan } from '../events/files';
import type { TaskCheck } from '../events/tasks';
import type { DecidedHunks } from '../vfs/decisions';
import { textLinesOf, type FileScope } from '../vfs/hunks';
import type { Overlay } from '../vfs/overlay';
import { HeadAndTail } from './commands/output';
import { clip } from './excerpt';

const NOTE_CHARACTERS = 8000;
const LINES_PER_SIDE = 20;
const LINE_CHARACTERS = 200;

/** Tells the model something at its next step. `instruction` holds the user's own words in it, which compaction keeps. */
export function noteForModel(text: string, instruction?: string): SessionEvent {
  return { type: 'message-queued', message: { from: 'greenroom', text, instruction } };
}

/** Tells the model which of its hunks were rejected. */
export async function rejectionNote(
  overlay: Overlay,
  rejected: readonly DecidedHunks[],
  reason?: string,
): Promise<SessionEvent> {
  const why = reason ? `\nTheir reason: ${reason}` : '';
  const paths = clip(rejected.map(({ entry }) => entry.path).join(', '), LINE_CHARACTERS);
  const text = `The user rejected changes in review, which are no longer staged.${why}\n${await describe(overlay, rejected)}`;
  return noteForModel(text, reason && `On rejecting changes to ${paths}: ${reason}`);
}

/** Tells the model how the user edited its staged text. */
export async function editNote(overlay: Overlay, edited: DecidedHunks): Promise<SessionEvent> {
  return noteForModel(`The user edited your staged changes in review.\n${await describe(overlay, [edited])}`);
}

/** Tells the model how the user's check of the accepted changes went, and whether it lacked some that are pending. */
export function checkNote({ command, passed, output }: TaskCheck, isPartial: boolean): SessionEvent {
  const check = `The user's check \`${clip(command, LINE_CHARACTERS)}\``;
  if (passed) return noteForModel(`${check} now passes.`);
  const printed = new HeadAndTail(NOTE_CHARACTERS);
  printed.add(output);
  const lacking = isPartial ? ' It ran without those that they had not accepted yet, which may be the cause.' : '';
  return noteForModel(
    `${check} failed on their files with the changes that they were about to flush.${lacking}\n\nIt printed:\n${printed.text()}`,
  );
}

async function describe(overlay: Overlay, files: readonly DecidedHunks[]): Promise<string> {
  let text = '';
  for (const [index, file] of files.entries()) {
    if (text.length > NOTE_CHARACTERS) {
      const paths = files.slice(index).map(({ entry }) => entry.path);
      return `${text}\nAlso in: ${clip(paths.join(', '), NOTE_CHARACTERS / 2)}`;
    }
    text += clip(await describeFile(file, await overlay.scopeOf(file.entry.path)), NOTE_CHARACTERS);
  }
  return text;
}

async function describeFile({ entry, hunks }: DecidedHunks, scope: FileScope): Promise<string> {
  const [before, after] = [await textLinesOf(entry.accepted, scope), await textLinesOf(entry.staged, scope)];
  const described = hunks.map((hunk) => {
    const what =
      entry.staged === null ? 'deleting it' : entry.accepted === null ? 'creating it' : `line ${hunk.before.line + 1}`;
    return `\n${entry.path}, ${what}:\n${quote('-', before, hunk.before)}${quote('+', after, hunk.after)}`;
  });
  return described.join('');
}

function quote(sign: string, lines: readonly string[] = [], span: LineSpan): string {
  const shown = lines.slice(span.line, span.line + Math.min(span.lines, LINES_PER_SIDE));
  const more = span.lines > shown.length ? `${sign} [${span.lines - shown.length} more lines]\n` : '';
  return shown.map((line) => `${sign} ${clip(line, LINE_CHARACTERS)}\n`).join('') + more;
}
