import { counted, type LockView, type PhaseView, type TaskView } from '../../extension/modules/chat/backend';
import type { Printer, TextSpan, Style } from '../output/printer';
import { durationInWords, localTime } from '../output/wording';
import type { UserPaths } from '../user-paths';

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
  const words = detail.length > shownOfDetail ? `${detail.slice(0, shownOfDetail)}…` : detail;
  return [gate === undefined ? statusMarks[status][0] : 'yellow', words];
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
