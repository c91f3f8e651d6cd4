import type { PlanStep, SessionView } from '../../extension/modules/chat/backend';
import { planProgress, stepLine } from '../../shared/plan';
import type { Printer, Style } from '../printer';

const stepStyles: Record<PlanStep['state'], Style | undefined> = {
  pending: undefined,
  in_progress: 'bold',
  done: 'dim',
};

/** Prints a checklist, one step a line. */
export function printChecklist(printer: Printer, steps: readonly PlanStep[], indent: string): void {
  for (const step of steps) printer.line(indent, [stepStyles[step.state], stepLine(step)]);
}

/** Prints a session's checklist as it stands, if it has one. */
export function printPlan(printer: Printer, { plan }: SessionView): void {
  if (!plan) return;
  printer.line(['bold', 'Plan'], `: ${planProgress(plan)}`);
  printChecklist(printer, plan, '  ');
  printer.line();
}
