import type {
  AgentView,
  GateView,
  ReviewView,
  SessionView,
  VerificationView,
} from '../../extension/modules/chat/backend';
import { carryOutPrompt, isPlanReady } from '../../shared/plan';
import { counted } from '../../shared/wording';
import type { Invocation } from '../invocation';
import type { Printer } from '../printer';
import type { UserPaths } from '../user-paths';

/** A command line, and what it would do. */
export type NextStep = readonly [command: string, purpose: string];

/** What the user can usefully do with the session as it stands. */
export function nextSteps(cli: Invocation, session: SessionView, review: ReviewView, paths: UserPaths): NextStep[] {
  if (session.agent) return agentSteps(cli, session.agent, review);
  const steps = session.gate ? gateSteps(cli, session.gate) : [];
  const conflict = review.files.find((file) => file.conflict !== undefined);
  steps.push(...resumeSteps(cli, session));
  if (isPlanReady(session) && cli.editor) steps.push(['/go', 'let the agent make the changes']);
  else if (isPlanReady(session)) {
    steps.push(
      [cli.commandOn(session.id, 'run', carryOutPrompt), 'let the agent make the changes'],
      [cli.commandOn(session.id, 'run', '--plan', 'TEXT'), 'or have the plan changed first'],
    );
  }
  if (conflict) {
    steps.push([cli.command('resolve', paths.show(conflict.path)), 'see it; then --mine, --agent or --file']);
  } else if (review.pending > 0) {
    steps.push(
      [cli.command('review'), 'go through the changes one by one'],
      [cli.command('diff'), 'or read them all'],
      [cli.command('accept', '--all'), 'or accept or reject a PATH or a --hunk ID'],
    );
  }
  if (!conflict) steps.push(...bisectSteps(cli, review.verification));
  if (!conflict && review.accepted > 0) steps.push([cli.command('flush'), 'write what is accepted to your files']);
  if (steps.length === 0 && session.undoable) steps.push([cli.command('undo'), 'take back the last flush']);
  return steps;
}

/** How to trace a check's failure, if it has failed. */
export function bisectSteps(cli: Invocation, verification: VerificationView | undefined): NextStep[] {
  if (verification?.state !== 'failed') return [];
  const words = ['verify', '--bisect', ...(verification.all ? ['--all'] : []), '--', verification.command];
  return [[cli.command(...words), 'find the change that breaks the check']];
}

/** How to say more to an agent that has finished. A plan has steps of its own, and in a chat the person just types. */
export function replySteps(cli: Invocation, session: SessionView): NextStep[] {
  const isOthers = session.agent !== undefined || session.source !== undefined;
  if (session.status !== 'completed' || isOthers || isPlanReady(session) || cli.editor) return [];
  const same = cli.options.session === undefined ? ['--continue'] : [];
  return [
    [cli.command('run', ...same, 'TEXT'), 'reply'],
    [cli.command('chat', ...same), 'or go on in a conversation'],
  ];
}

/** How to send a session's unsent comments, if it has any. */
export function sendSteps(cli: Invocation, unsent: number): NextStep[] {
  return unsent > 0 ? [[cli.command('comments', 'send'), `give the agent ${counted(unsent, 'unsent comment')}`]] : [];
}

/** How to continue a session, if it needs that. */
export function resumeSteps(cli: Invocation, { resumable, status, gate }: SessionView): NextStep[] {
  if (!resumable || status === 'running') return [];
  if (status === 'failed') return [[cli.command('resume'), 'try again; it takes the options of "run"']];
  return [[cli.command('resume'), gate ? 'then continue the run' : 'continue the run']];
}

/** The ways to see what a gate is about, and to answer it. */
export function gateSteps(cli: Invocation, gate: GateView): NextStep[] {
  const { kind, session, task } = gate;
  if (kind !== 'task' || !task) return answerSteps(cli, gate);
  return [
    [cli.commandOn(session, 'tasks', task.id), 'read its report, review and diff'],
    [cli.commandOn(task.worker, 'diff'), 'only the diff'],
    ...answerSteps(cli, gate),
  ];
}

/** The ways to answer a gate. */
export function answerSteps(cli: Invocation, { id, kind, rules = [] }: GateView): NextStep[] {
  const [approve, deny] = [cli.commandOn(undefined, 'approve', id), cli.commandOn(undefined, 'deny', id)];
  if (kind === 'question') {
    return [
      [cli.commandOn(undefined, 'answer', id, 'TEXT'), 'answer it'],
      [deny, 'let the agent decide'],
    ];
  }
  const prefix: NextStep[] = rules.length > 0 ? [[`${approve} --prefix`, `always allow ${rules.join(', ')}`]] : [];
  return kind === 'task'
    ? [
        [approve, 'merge it into the staged changes'],
        [deny, 'have it corrected, by --comment'],
      ]
    : [[approve, 'let it run once, or --always'], ...prefix, [deny, 'refuse it, with a --comment']];
}

function agentSteps(cli: Invocation, { session, task }: AgentView, review: ReviewView): NextStep[] {
  const diff: NextStep[] = review.pending > 0 ? [[cli.command('diff'), "read the task's changes"]] : [];
  return [
    ...diff,
    [cli.command('tasks', task), 'read its card'],
    [cli.commandOn(session, 'status'), 'see the whole job'],
  ];
}

/** Prints `steps` under a heading, if there are any. */
export function printSteps(printer: Printer, steps: readonly NextStep[]): void {
  if (steps.length === 0 || !printer.offersSteps) return;
  printer.line();
  printer.line('Next:');
  const rows = steps.map(([command, purpose]) => [command, ['dim', `# ${purpose}`]] as const);
  if (printer.fits(rows, '  ')) printer.table(rows, '  ');
  else for (const span of rows.flatMap(([command, purpose]) => [purpose, command])) printer.line('  ', span);
}
