/* `diff`, and what is said beside it of the things that a patch hides. */
import type { ReviewImage, StagedFileView, Workspace } from '../../extension/modules/chat/backend';
import { markedAndPending, marksInWords } from '../../shared/marks';
import { visibleCommand } from '../../shared/visible';
import { counted, foldedNouns, imageInWords } from '../../shared/wording';
import type { Invocation } from '../invocation';
import type { Printer } from '../printer';
import { isFileWithin, type UserPaths } from '../user-paths';
import { printPatch } from './review';

/**
 * Prints the patch of the files in and under `named`, and tells whether there are any. A program gets all of it. A
 * terminal gets a folded file only if that is named itself. The notes go to standard error, so the patch stays a patch.
 */
export async function printDiff(
  cli: Invocation,
  session: string,
  named: readonly string[] | undefined,
): Promise<boolean> {
  const [{ review }, paths] = [await cli.workspace(), await cli.paths()];
  const files = (await review.get(session)).files.filter((file) => isFileWithin(file, named));
  const folded = new Set(files.filter((file) => cli.out.isTerminal && file.folded && !named?.includes(file.path)));
  const rest = files.flatMap((file) => (folded.has(file) || file.kind === 'folder' ? [] : file.path));
  const patch = await review.patch(session, folded.size > 0 ? rest : named);
  if (patch.length > 0) printPatch(cli.out, patch);

  for (const file of folded) {
    const [name, origin] = [paths.show(file.path), file.movedFrom && `, moved from ${paths.show(file.movedFrom)}`];
    const what = `${file.change} ${foldedNouns[file.folded ?? 'generated']}${origin ?? ''}`;
    cli.err.line(`${name}: ${what}, +${file.added} -${file.removed}. For its lines: ${cli.command('diff', name)}`);
  }
  for (const file of cli.out.isTerminal ? files : []) await printImages(cli.err, review, session, file, paths);
  printMarked(cli.err, files, paths);
  return patch.length > 0 || folded.size > 0;
}

async function printImages(
  printer: Printer,
  review: Workspace['review'],
  session: string,
  { path, kind, added, removed }: StagedFileView,
  paths: UserPaths,
): Promise<void> {
  const images = kind === 'file' && added + removed === 0 ? (await review.document(session, path))?.images : undefined;
  const facts = (image: ReviewImage | undefined): string => (image ? imageInWords(image) : 'no image');
  if (images && images.before?.hash !== images.after?.hash)
    printer.line(`${paths.show(path)}: before, ${facts(images.before)}; after, ${facts(images.after)}`);
}

/** Names the marked files that are about to be accepted along with others: everywhere, or under the folders `named`. */
export async function nameSweptIn(cli: Invocation, session: string, named?: readonly string[]): Promise<void> {
  const { files } = await (await cli.workspace()).review.get(session);
  const swept = markedAndPending(files).filter((file) => isFileWithin(file, named) && !named?.includes(file.path));
  if (swept.length > 0) cli.err.line(['yellow', `This takes in ${counted(swept.length, 'marked file')}:`]);
  printMarked(cli.err, swept, await cli.paths());
}

/** Names each marked file among `files`, with what a patch does not show of it. */
export function printMarked(printer: Printer, files: readonly StagedFileView[], paths: UserPaths): void {
  for (const { path, marks } of files) {
    if (marks.length > 0) printer.line(['yellow', visibleCommand(`! ${paths.show(path)}: ${marksInWords(marks)}`)]);
  }
}
