import type { ReviewView, StagedFileView, VerificationView } from '../../extension/modules/chat/backend';
import { visibleCode, visibleCommand } from '../../shared/visible';
import { counted, pathsInWords } from '../../shared/wording';
import type { Printer, Style, TextSpan } from '../printer';
import type { UserPaths } from '../user-paths';

const changeLetters = {
  added: ['green', 'A'],
  modified: ['yellow', 'M'],
  deleted: ['red', 'D'],
  moved: ['green', 'R'],
} as const;

const verificationStates = {
  passed: ['green', 'passed'],
  failed: ['red', 'failed'],
  'out-of-date': ['yellow', 'out of date'],
} as const;

/** Lists the staged files, with their conflicts and overlaps. */
export function printStagedFiles(printer: Printer, review: ReviewView, paths: UserPaths): void {
  printHeld(printer, review, paths);
  if (review.files.length === 0) {
    printer.line(review.held ? 'Nothing else is staged.' : 'Nothing is staged.');
    return;
  }
  printer.line(['bold', `${counted(review.files.length, 'file')} staged`], `: ${hunkTally(review)}`);
  for (const file of review.files) {
    const name = paths.show(file.path) + (file.kind === 'folder' ? '/' : '');
    const origin = file.movedFrom === undefined ? '' : ` (moved from ${paths.show(file.movedFrom)})`;
    printer.line('  ', changeLetters[file.change], ` ${name}${origin}  `, ...lineCounts(file), [
      'dim',
      file.folded ? `  ${file.folded}` : '',
    ]);
    for (const { text } of file.marks) printer.line('      ', ['yellow', `! ${visibleCommand(text)}`]);
    if (file.conflict !== undefined) printer.line('      ', ['red', `conflict: ${file.conflict}`]);
    for (const { id, title } of file.alsoStagedBy)
      printer.line('      ', ['yellow', `also staged by ${id} (${title})`]);
  }
}

/** Names the staged changes that have no hunk to list, because the user's files have them too. */
export function printHeld(printer: Printer, { held }: ReviewView, paths: UserPaths): void {
  const names = pathsInWords(held?.map((path) => paths.show(path)) ?? []);
  if (held)
    printer.line(`Your files already have staged changes to ${names}. They show again if your files lose them.`);
}

/** How far the review has come. */
export function hunkTally({ pending, accepted }: ReviewView): string {
  return `${counted(pending, 'hunk')} pending, ${accepted} accepted`;
}

/** Lists the id of each hunk, with where it is. */
export function printHunks(printer: Printer, { files }: ReviewView, paths: UserPaths): void {
  const rows = files.flatMap(({ path, hunks }) =>
    inStagedText(hunks).map(({ id, state, line, added, removed, move }): TextSpan[] => [
      ['cyan', id],
      [state === 'accepted' ? 'green' : undefined, state],
      `${paths.show(path)}:${line}`,
      ['dim', move ? 'move' : `+${added} -${removed}`],
    ]),
  );
  if (rows.length > 0) printer.line(['bold', 'Hunks']);
  printer.table(rows, '  ');
}

/** A hunk's `line` leaves out the pending hunks above it, but `comment`, `review` and `diff` count them. */
function inStagedText(hunks: StagedFileView['hunks']): StagedFileView['hunks'] {
  let shift = 0;
  return hunks.map((hunk) => {
    const line = hunk.line + shift;
    if (hunk.state === 'pending') shift += hunk.added - hunk.removed;
    return { ...hunk, line };
  });
}

function lineCounts({ added, removed }: StagedFileView): TextSpan[] {
  return [['green', `+${added}`], ' ', ['red', `-${removed}`]];
}

/** Prints a patch: for a program byte for byte, and for a terminal coloured and with its hidden characters shown. */
export function printPatch(printer: Printer, patch: Uint8Array): void {
  if (!printer.isTerminal) {
    printer.raw(patch);
    return;
  }
  let inHeader = false;
  const text = new TextDecoder()
    .decode(patch)
    .replace(/^GIT binary patch\n(?:literal \d+\n(?:.+\n)*\n){2}/gm, 'Binary files differ\n');
  for (const line of text.split(/\r?\n/)) {
    inHeader = line.startsWith('diff --git ') || (inHeader && !line.startsWith('@@'));
    printer.paragraph(visibleCode(line), inHeader ? 'bold' : patchLineStyle(line));
  }
}

/** The colour of a line in a patch's hunks. */
export function patchLineStyle(line: string): Style | undefined {
  if (line.startsWith('@@')) return 'cyan';
  if (line.startsWith('+')) return 'green';
  return line.startsWith('-') ? 'red' : undefined;
}

/** Prints how the check of the accepted hunks stands. */
export function printVerification(printer: Printer, { state, command }: VerificationView): void {
  printer.line('Verification ', verificationStates[state], `: ${command}`);
}
