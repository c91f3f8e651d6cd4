import type { GateView, LockView, PhaseView, TaskView } from '../../extension/modules/chat/backend';
import { callKinds } from '../../shared/gates';
import { visibleCommand } from '../../shared/visible';
import { counted, durationInWords, localTime, shortened } from '../../shared/wording';
import type { Printer, Style, TextSpan } from '../printer';
import type { UserPaths } from '../user-paths';
import { patchLineStyle } from './review';

const statusMarks: Record<TaskView['status'], readonly [style: Style, mark: string]> = {
  pending: ['dim', '·'],
  'in-progress': ['cyan', '…'],
  completed: ['green', '✓'],
  failed: ['red', '✗'],
};
const shownOfDetail = 200;

/** The sign for how a task or a phase stands. */
export function markOf({ status }: TaskView | PhaseView): TextSpan {
  return statusMarks[status];
}

/** Where a task is, in a few words. One that waits for the person stands out. */
export function detailOf({ status, gate, detail }: TaskView): TextSpan {
  return [gate === undefined ? statusMarks[status][0] : 'yellow', shortened(detail, shownOfDetail)];
}

/** Phases in their order, each with its sign. */
export function phaseSpans(phases: readonly PhaseView[]): TextSpan[] {
  return phases.flatMap((phase, index) => [index > 0 ? '  ' : '', markOf(phase), ` ${phase.name}`]);
}

/** Lists tasks: what each is, and under that where it is. */
export function printTasks(printer: Printer, tasks: readonly TaskView[]): void {
  printer.table(
    tasks.flatMap((task): TextSpan[][] => [
      [markOf(task), ['cyan', task.id], task.owner, ['dim', durationOf(task)], task.title],
      ['', '', '', '', detailOf(task)],
    ]),
    '  ',
  );
}

/** Lists locks, with who holds each and who waits for it. */
export function printLocks(printer: Printer, locks: readonly LockView[], paths: UserPaths): void {
  printer.table(
    locks.map(({ path, task, owner, since, waiting }): TextSpan[] => {
      const row: TextSpan[] = [paths.show(path), `task ${task} (${owner})`, ['dim', `since ${localTime(since)}`]];
      return waiting.length === 0
        ? row
        : [...row, ['yellow', `wanted by ${waiting.map((id) => `task ${id}`).join(', ')}`]];
    }),
    '  ',
  );
}

/** "3 tasks: 1 completed, 2 pending". */
export function taskTally(tasks: readonly TaskView[]): TextSpan[] {
  const counts = Object.keys(statusMarks).flatMap((status) => {
    const { length } = tasks.filter((task) => task.status === status);
    return length > 0 ? [`${length} ${status.replace('-', ' ')}`] : [];
  });
  return [['bold', counted(tasks.length, 'task')], `: ${counts.join(', ')}`];
}

function durationOf({ startedAt, endedAt }: TaskView): string {
  if (startedAt === undefined) return '';
  return durationInWords((endedAt === undefined ? Date.now() : Date.parse(endedAt)) - Date.parse(startedAt));
}

/** Prints the agent's question, with its options as a list. */
export function printQuestion(printer: Printer, gate: GateView, isNumbered = false): void {
  printer.line(['yellow', gateHeading(gate)], ` (gate ${gate.id}):`);
  printer.paragraph(gate.subject.replace(/^/gm, '  '), 'bold');
  gate.options?.forEach((option, index) =>
    printer.line('  ', ['cyan', isNumbered ? `${index + 1}.` : '-'], ` ${option}`),
  );
}

/** Prints what a gate asks. What is to be approved stays on one line, so that line breaks cannot scroll a part out of sight. */
export function printGate(printer: Printer, gate: GateView): void {
  if (gate.kind === 'question') {
    printQuestion(printer, gate);
    return;
  }
  printer.line(['yellow', gateHeading(gate)], ` (gate ${gate.id}):`);
  printer.line('  ', ['bold', visibleCommand(gate.subject)]);
  if (gate.why !== undefined) printer.line('  ', ['dim', gate.why]);
}

function gateHeading({ kind, task }: GateView): string {
  if (kind === 'task') return `The work of ${task?.owner ?? 'a worker'} is waiting for your approval`;
  if (kind === 'question') return `${task?.owner ?? 'The agent'} is waiting for your answer`;
  const { verb, thing } = callKinds[kind];
  const files = task ? `the files of task ${task.id}` : 'the staged files';
  return `${task?.owner ?? 'The agent'} is waiting to ${verb} this ${thing}${kind === 'command' ? ` on ${files}` : ''}`;
}

/** Prints a task's Markdown card: for a program as it is, and for a terminal with its markup rendered and its diff coloured. */
export function printCard(printer: Printer, card: string): void {
  if (!printer.isTerminal) {
    printer.raw(card);
    return;
  }
  let block: { readonly fence: string; readonly isDiff: boolean } | undefined;
  for (const line of card.trimEnd().split(/\r?\n/)) {
    const [, fence, language] = /^(`{3,})(\w*)$/.exec(line) ?? [];
    const isEdge = fence !== undefined && (!block || line === block.fence);
    if (isEdge) block = block ? undefined : { fence, isDiff: language === 'diff' };
    if (isEdge) printer.text(line, 'dim');
    else printer.text(block ? line : withoutMarkup(line), cardLineStyle(line, block));
    printer.text('\n');
  }
}

/** Outside a fence, the card escapes every `*` and `\` in the text that it quotes, so a bare one is markup. */
function withoutMarkup(line: string): string {
  return line.replace(/\\(.)|\*\*/g, '$1');
}

function cardLineStyle(line: string, block: { readonly isDiff: boolean } | undefined): Style | undefined {
  if (!block) return /^(#|\*\*)/.test(line) ? 'bold' : undefined;
  return block.isDiff ? patchLineStyle(line) : undefined;
}
