import { counted, type MonitorView } from '../../extension/modules/chat/backend';
import type { Printer } from '../output/printer';
import { localTime, tokensInWords } from '../output/wording';
import type { UserPaths } from '../user-paths';
import { printLanes } from './lanes';
import { phaseSpans, printLocks, printTasks, taskTally } from './tasks';

/** Prints how far a session's phases and tasks have come. */
export function printProgress(printer: Printer, { execution, phases, tasks }: MonitorView): void {
  if (execution) printer.line(['bold', `Workflow ${execution.workflow}`], ': ', ...phaseSpans(phases));
  else if (phases.length > 1) printer.line(['bold', 'Phases'], ': ', ...phaseSpans(phases));
  printer.line(...taskTally(tasks));
  printTasks(printer, tasks);
  printer.line();
}

/** Prints that, and the agents, their restarts and their locks. */
export function printMonitor(printer: Printer, monitor: MonitorView, paths: UserPaths): void {
  const { lanes, locks, usage } = monitor;
  printProgress(printer, monitor);
  printer.line(['bold', counted(lanes.length, 'agent')], `: ${tokensInWords(usage)}`);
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
