import type { BisectView, NamedHunk } from '../../extension/modules/chat/backend';
import { answerForAgent, answerInWords, namedIn, roleTexts } from '../../shared/bisect';
import type { Invocation } from '../invocation';
import type { Printer, TextSpan } from '../printer';
import type { UserPaths } from '../user-paths';
import type { NextStep } from './next-steps';

/** Prints what `verify --bisect` has found. */
export function printBisection(printer: Printer, found: BisectView, paths: UserPaths): void {
  printer.paragraph(answerInWords(found), 'bold');
  const rows = namedIn(found).map((hunk): TextSpan[] => [
    ['cyan', hunk.id],
    `${paths.show(hunk.path)}:${hunk.line}`,
    `+${hunk.added} -${hunk.removed}`,
    ['dim', roleTexts[hunk.role]],
  ]);
  printer.table(rows, '  ');
}

/** What to do about the hunks that a search has named. */
export function mendingSteps(cli: Invocation, session: string, found: BisectView, paths: UserPaths): NextStep[] {
  const { breaking, missing } = found;
  const files = [...new Set(namedIn(found).map(({ path }) => paths.show(path)))];
  if (files.length === 0) return [];
  const decide = (verb: string, hunks: readonly NamedHunk[]): NextStep[] =>
    hunks.length === 0
      ? []
      : [
          [
            cli.command(verb, ...hunks.flatMap(({ id }) => ['--hunk', id])),
            `${verb} ${hunks.length > 1 ? 'them' : 'it'}`,
          ],
        ];
  return [
    [cli.command('diff', ...(files.some((file) => file.startsWith('-')) ? ['--'] : []), ...files), 'read the changes'],
    ...decide('reject', breaking),
    ...decide('accept', missing),
    [cli.commandOn(session, 'run', answerForAgent(found)), 'or send it to the agent'],
  ];
}
