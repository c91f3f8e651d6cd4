import type { DecisionView } from '../../extension/modules/chat/backend';
import type { Printer } from '../output/printer';
import { localTime } from '../output/wording';

/** Prints a decision, with who made it and why. */
export function printDecision(printer: Printer, decision: DecisionView): void {
  const { place, at, kind, by, agent, subject } = decision;
  const who = agent === undefined || agent === by ? by : `${by}, for ${agent}`;
  printer.line(['cyan', place], '  ', ['dim', localTime(at)], `  ${kind} by ${who}: `, ['bold', subject]);
  for (const detail of decisionDetails(decision)) printer.paragraph(detail.replace(/^/gm, '  '));
}

function decisionDetails(decision: DecisionView): string[] {
  if (decision.kind !== 'decision') return decision.comment === undefined ? [] : [decision.comment];
  const { choice, reasoning, alternatives } = decision;
  const because = reasoning === '' ? [] : [`Because: ${reasoning}`];
  return [`Chose: ${choice}`, ...because, ...alternatives.map((other) => `Instead of: ${other}`)];
}
