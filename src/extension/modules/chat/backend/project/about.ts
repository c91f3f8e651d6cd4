import type { Config } from './config-schema';

const MAX_CHARACTERS = { name: 200, stack: 1000, scenario: 4000 };

/** What the agent is told of a config; undefined if it says nothing about the project. `path` is its workspace path. */
export function describeProject(path: string, { projectName, techStack, scenario }: Config): string | undefined {
  const facts = [
    fact('Name', projectName, MAX_CHARACTERS.name),
    fact('Tech stack', Array.isArray(techStack) ? techStack.join(', ') : techStack, MAX_CHARACTERS.stack),
    fact('Scenario', scenario, MAX_CHARACTERS.scenario),
  ].flat();
  return facts.length > 0 ? `The project's ${path} says:\n\n${facts.join('\n')}` : undefined;
}

function fact(label: string, value: string | undefined, most: number): string[] {
  const characters = Array.from(value?.trim() ?? '');
  if (characters.length === 0) return [];
  return [`${label}: ${characters.slice(0, most).join('')}${characters.length > most ? '…' : ''}`];
}
