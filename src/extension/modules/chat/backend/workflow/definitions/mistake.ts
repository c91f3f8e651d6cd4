import { nearestName } from '../../project/nearest-name';

const MAX_SHOWN_CHARACTERS = 60;

/** The keys and positions that lead to a part of a workflow. */
export type DataPath = readonly (string | number)[];

/** What is wrong in a workflow's data, and where. */
export class WorkflowMistake extends Error {
  /** `problem` is a sentence without its full stop. `excerpt` is the wrong part of a text that may span lines. */
  constructor(
    readonly path: DataPath,
    problem: string,
    readonly excerpt?: string,
  ) {
    super(problem);
  }
}

/** A name as messages show it: short, and with nothing in it that a terminal would obey. */
export function quotedName(name: string): string {
  return `"${name.slice(0, MAX_SHOWN_CHARACTERS).replace(/\p{C}/gu, '?')}"`;
}

/** Says that there is no such key, phase or workflow, and what to use instead. */
export function describeUnknown(kind: string, name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  const advice = nearest ? `The nearest is ${nearest}` : `The ${kind}s are ${known.join(', ')}`;
  return `there is no ${kind} ${quotedName(name)}. ${advice}`;
}
