import type { GateView, ReviewView, SessionView } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import type { Printer } from '../output/printer';
import type { UserPaths } from '../user-paths';

/** A command line, and what it would do. */
export type Step = readonly [command: string, purpose: string];

/** What the user can usefully do with the session as it stands. */
export function nextSteps(cli: Invocation, session: SessionView, review: ReviewView, paths: UserPaths): Step[] {
  const steps = session.gate ? gateSteps(cli, session.gate) : [];
  const conflict = review.files.find((file) => file.conflict !== undefined);
  if (session.resumable && session.status !== 'running') steps.push([cli.command('resume'), 'continue the run']);
  if (conflict) {
    steps.push([
      cli.command('resolve', paths.show(conflict.path)),
      'see the conflict; end it with --mine, --agent or --file',
    ]);
  } else if (review.pending > 0) {
    steps.push(
      [cli.command('diff'), 'read the changes'],
      [cli.command('accept', '--all'), 'accept them; or accept or reject a PATH or a --hunk ID'],
    );
  }
  if (!conflict && review.accepted > 0) steps.push([cli.command('flush'), 'write what is accepted to your files']);
  if (steps.length === 0 && session.undoable) steps.push([cli.command('undo'), 'take back the last flush']);
  return steps;
}

/** The ways to answer a gate. */
export function gateSteps(cli: Invocation, { id }: GateView): Step[] {
  return [
    [cli.command('approve', id), 'let it run once; with --always, from now on'],
    [cli.command('deny', id), 'refuse it; say why with --comment'],
  ];
}

/** Prints `steps` under a heading, if there are any. */
export function printSteps(printer: Printer, steps: readonly Step[]): void {
  if (steps.length === 0) return;
  printer.line();
  printer.line('Next:');
  printer.table(
    steps.map(([command, purpose]) => [command, ['dim', `# ${purpose}`]]),
    '  ',
  );
}
