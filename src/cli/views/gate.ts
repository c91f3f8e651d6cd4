import type { GateView } from '../../extension/modules/chat/backend';
import type { Printer } from '../output/printer';
import { visibleCommand } from '../output/visible';

/** Prints what a gate asks, whole and on one line, so that no part of it can be scrolled out of sight by line breaks. */
export function printGate(printer: Printer, gate: GateView): void {
  printer.line(['yellow', gateHeading(gate)], ` (gate ${gate.id}):`);
  printer.line('  ', ['bold', visibleCommand(gate.subject)]);
  if (gate.why !== undefined) printer.line('  ', ['dim', gate.why]);
}

function gateHeading({ kind, task }: GateView): string {
  if (!task) return 'The agent is waiting to run this command on the staged files';
  return kind === 'task'
    ? `The work of ${task.owner} is waiting for your approval`
    : `${task.owner} is waiting to run this command on the files of task ${task.id}`;
}
