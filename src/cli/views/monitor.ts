import type { LaneView, MonitorView, SpanView } from '../../extension/modules/chat/backend';
import { counted, durationInWords, localTime, tokensInWords, usageFigures } from '../../shared/wording';
import type { Printer, TextSpan } from '../printer';
import type { UserPaths } from '../user-paths';
import { phaseSpans, printLocks, printTasks, taskTally } from './tasks';

/** A lane has the first of these widths at which its line fits the terminal. */
const laneWidths = [32, 24, 16, 8];
/** An interval in which no agent works, such as a night at a gate, takes at most this share of the working time. */
const pauseShare = 0.1;

const spanKinds: Record<SpanView['kind'], { readonly sign: string; readonly words: string; readonly isWork: boolean }> =
  {
    working: { sign: '█', words: 'working', isWork: true },
    verifying: { sign: '▓', words: 'verifying', isWork: true },
    reviewing: { sign: '░', words: 'review', isWork: true },
    delegating: { sign: '─', words: 'supervising', isWork: false },
    'locked-out': { sign: '·', words: 'waiting for a lock', isWork: false },
    'backing-off': { sign: '!', words: 'restarting', isWork: false },
    'at-gate': { sign: '?', words: 'waiting for you', isWork: false },
  };

interface Interval {
  readonly from: number;
  readonly to: number;
  readonly isWork: boolean;
}

/** Prints how far a session's phases and tasks have come. */
export function printProgress(printer: Printer, { execution, phases, tasks }: MonitorView): void {
  if (execution) printer.line(['bold', `Workflow ${execution.workflow}`], ': ', ...phaseSpans(phases));
  else if (phases.length > 1) printer.line(['bold', 'Phases'], ': ', ...phaseSpans(phases));
  printer.line(...taskTally(tasks));
  printTasks(printer, tasks);
  printer.line();
}

/** Prints the progress, and then the agents, their restarts and their locks. */
export function printMonitor(printer: Printer, monitor: MonitorView, paths: UserPaths): void {
  const { lanes, locks, usage } = monitor;
  printProgress(printer, monitor);
  printer.line(
    ['bold', counted(lanes.length, 'agent')],
    `: ${usageFigures(usage).join(' · ') || tokensInWords(usage)}`,
  );
  printLanes(printer, lanes);
  for (const { agent, restarts } of lanes) {
    for (const { at, reason } of restarts)
      printer.line(`  ${agent} was restarted at ${localTime(at)}: `, ['dim', reason]);
  }
  printer.line();
  if (locks.length === 0) return;
  printer.line(['bold', counted(locks.length, 'lock')]);
  printLocks(printer, locks, paths);
  printer.line();
}

/** Prints a line for each agent: what it did when, how long it worked, and what that cost. */
function printLanes(printer: Printer, lanes: readonly LaneView[], now = Date.now()): void {
  const tables = laneWidths.map((width) => laneRows(lanes, width, now));
  printer.table(tables.find((rows) => printer.fits(rows, '  ')) ?? tables.at(-1) ?? [], '  ');
  const spans = lanes.flatMap((lane) => lane.spans);
  const shown = Object.entries(spanKinds).filter(([kind]) => spans.some((span) => span.kind === kind));
  printer.line('  ', ['dim', shown.map(([, { sign, words }]) => `${sign} ${words}`).join('  ')]);
}

function laneRows(lanes: readonly LaneView[], width: number, now: number): TextSpan[][] {
  const intervalOf = ({ kind, from, to }: SpanView): Interval => ({
    from: Date.parse(from),
    to: to === undefined ? now : Date.parse(to),
    isWork: spanKinds[kind].isWork,
  });
  const columnAt = axisOf(
    lanes.flatMap((lane) => lane.spans.map(intervalOf)),
    width,
  );
  return lanes.map((lane): TextSpan[] => {
    const cells = Array<string>(width).fill(' ');
    for (const span of lane.spans) {
      const { from, to } = intervalOf(span);
      const first = Math.min(Math.round(columnAt(from)), width - 1);
      cells.fill(spanKinds[span.kind].sign, first, Math.max(Math.round(columnAt(to)), first + 1));
    }
    const restarts = lane.restarts.length > 0 ? `, ${counted(lane.restarts.length, 'restart')}` : '';
    const worked = durationInWords(workIn(lane.spans.map(intervalOf)));
    return [lane.agent, ['cyan', cells.join('')], worked, ['dim', tokensInWords(lane.usage) + restarts]];
  });
}

/** Gives the column of a time at which one of `intervals` starts or ends. */
function axisOf(intervals: readonly Interval[], width: number): (time: number) => number {
  const times = [...new Set(intervals.flatMap(({ from, to }) => [from, to]))].sort((a, b) => a - b);
  const steps = times.slice(1).map((to, index): Interval => {
    const from = times[index] ?? to;
    return { from, to, isWork: intervals.some((each) => each.isWork && each.from <= from && each.to >= to) };
  });
  const longestPause = Math.max(1, workIn(steps) * pauseShare);
  const offsets = new Map<number, number>();
  let total = 0;
  for (const { from, to, isWork } of steps) {
    total += isWork ? to - from : Math.min(to - from, longestPause);
    offsets.set(to, total);
  }
  return (time) => ((offsets.get(time) ?? 0) / (total || 1)) * width;
}

function workIn(intervals: readonly Interval[]): number {
  return intervals.reduce((sum, { from, to, isWork }) => sum + (isWork ? to - from : 0), 0);
}
