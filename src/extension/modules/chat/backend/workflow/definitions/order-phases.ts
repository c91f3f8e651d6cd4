import { describeUnknown, WorkflowMistake } from './mistake';
import type { Phase } from './workflow-schema';

/** A phase that names all that it depends on. */
export type OrderedPhase = Phase & { readonly dependsOn: readonly string[] };

/** Puts each phase after those that it depends on, and otherwise keeps their order. */
export function orderPhases(listed: readonly Phase[]): OrderedPhase[] {
  const names = listed.map(({ name }) => name);
  const phases = listed.map((phase, index) => {
    checkNames(phase, index, names);
    return { ...phase, dependsOn: [...new Set(phase.depends_on ?? names.slice(0, index).slice(-1))] };
  });

  const ordered = new Set<OrderedPhase>();
  const place = (phase: OrderedPhase, waiting: readonly OrderedPhase[]): void => {
    if (ordered.has(phase)) return;
    if (waiting.includes(phase)) throw cycleMistake(waiting.slice(waiting.indexOf(phase)), names);
    for (const dependency of phases.filter(({ name }) => phase.dependsOn.includes(name))) {
      place(dependency, [...waiting, phase]);
    }
    ordered.add(phase);
  };
  for (const phase of phases) place(phase, []);
  return [...ordered];
}

function checkNames({ name, depends_on = [] }: Phase, index: number, names: readonly string[]): void {
  if (names.indexOf(name) < index)
    throw new WorkflowMistake(['phases', index, 'name'], `two phases are called ${name}`);
  for (const [item, dependency] of depends_on.entries()) {
    if (names.includes(dependency)) continue;
    throw new WorkflowMistake(['phases', index, 'depends_on', item], describeUnknown('phase', dependency, names));
  }
}

/** Points at the cycle's first phase in the file, which can be in it only by its own `depends_on`. */
function cycleMistake(cycle: readonly OrderedPhase[], names: readonly string[]): WorkflowMistake {
  const members = cycle.map(({ name }) => name);
  const first = names.findIndex((name) => members.includes(name));
  const start = members.findIndex((name) => name === names[first]);
  const chain = [...members.slice(start), ...members.slice(0, start + 1)].join(' → ');
  const implied = cycle.find(({ depends_on }) => !depends_on);
  const hint = implied ? `. Without a depends_on, ${implied.name} depends on the phase before it` : '';
  return new WorkflowMistake(
    ['phases', first, 'depends_on'],
    `the phases depend on each other in a cycle: ${chain}${hint}`,
  );
}
