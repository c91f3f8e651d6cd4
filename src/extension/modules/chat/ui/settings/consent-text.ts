import { visibleCommand } from '../../../../../shared/visible';
import type { ConsentRequest, Settings } from '../../backend';

/** Every value in full, and what allowing them means. */
export function describeSensitive(values: Settings): string {
  const { provider, model, baseUrl, verify, allowedCommands, agent, agents } = values;
  const lines = Object.entries(values).map(([key, value]) => `${key}: ${visibleCommand(JSON.stringify(value))}`);
  const consequences = [
    baseUrl !== undefined && 'That address would receive your API key, your messages and your code.',
    baseUrl === undefined && (provider ?? model) !== undefined && 'That model would receive your messages and code.',
    (agent ?? agents) !== undefined &&
      'Such an agent would run on your machine, outside the sandbox, and receive your messages and code.',
    verify !== undefined && 'The verify command would run on your machine before each flush.',
    allowedCommands !== undefined && 'The agent could run the allowed commands outside the sandbox, without asking.',
    'Your own settings come first, and you are asked again if these change.',
  ];
  return ['.greenroom/config.json sets:', lines.join('\n'), consequences.filter(Boolean).join(' ')].join('\n\n');
}

/** Every command of a project's MCP config in full, and what allowing them means. */
export function describeServers({ file, commands }: ConsentRequest): string {
  return [
    `${visibleCommand(file)} starts:`,
    commands.map(visibleCommand).join('\n'),
    'They would run on your machine and receive your history. You are asked again if that file changes.',
  ].join('\n\n');
}
