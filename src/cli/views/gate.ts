import type { GateView } from '../../extension/modules/chat/backend';
import type { Printer } from '../output/printer';
import { visibleCommand } from '../output/visible';

/** Prints what a gate asks, whole and on one line, so that no part of it can be scrolled out of sight by line breaks. */
export function printGate(printer: Printer, { id, subject }: GateView): void {
  printer.line(['yellow', 'The agent is waiting to run this command on the staged files'], ` (gate ${id}):`);
  printer.line('  ', ['bold', visibleCommand(subject)]);
}
