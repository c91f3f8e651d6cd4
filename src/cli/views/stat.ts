import type { StagedFileView } from '../../extension/modules/chat/backend';
import { counted, totalLines } from '../../shared/wording';
import type { Printer, TextSpan } from '../printer';
import type { UserPaths } from '../user-paths';

/** What a summary needs of a file. */
export type FileStat = Pick<StagedFileView, 'path' | 'change' | 'added' | 'removed'> &
  Partial<Pick<StagedFileView, 'kind' | 'movedFrom'>>;

const LONGEST_BAR = 30;

/** Prints how much each file changes, as `git diff --stat` does. */
export function printStat(printer: Printer, files: readonly FileStat[], paths: UserPaths): void {
  const rows = files.map((file) => ({ file, name: nameOf(file, paths), size: file.added + file.removed }));
  const widest = rows.reduce((most, { name }) => Math.max(most, name.length), 0);
  const largest = rows.reduce((most, { size }) => Math.max(most, size), 0);
  const digits = String(largest).length;
  // One long name must not push every bar onto a row of its own.
  const nameWidth = Math.min(widest, Math.max(20, printer.columns - digits - 20));
  const room = Math.max(2, Math.min(LONGEST_BAR, printer.columns - nameWidth - digits - 7));
  const bar = (sign: string, lines: number): string => sign.repeat(Math.ceil(lines * Math.min(1, room / largest)));
  for (const { file, name, size } of rows) {
    const picture: TextSpan[] =
      size === 0
        ? [['dim', file.movedFrom === undefined ? file.change : 'moved']]
        : [
            ['green', bar('+', file.added)],
            ['red', bar('-', file.removed)],
          ];
    printer.line(` ${name.padEnd(nameWidth)} | ${String(size).padStart(digits)} `, ...picture);
  }
  const { added, removed } = totalLines(files);
  printer.line(
    ` ${counted(files.length, 'file')} changed, ${counted(added, 'insertion')}(+), ${counted(removed, 'deletion')}(-)`,
  );
}

function nameOf({ path, kind, movedFrom }: FileStat, paths: UserPaths): string {
  const name = paths.show(path) + (kind === 'folder' ? '/' : '');
  return movedFrom === undefined ? name : `${paths.show(movedFrom)} => ${name}`;
}
