import type {
  EffectiveSettings,
  GateView,
  McpConsent,
  SensitiveSettings,
  Settings,
} from '../extension/modules/chat/backend';
import { hasCode } from '../shared/errors';
import { callKinds, capitalised } from '../shared/gates';
import { visibleCommand } from '../shared/visible';
import { LineEditor } from './input/line-editor';
import type { Invocation } from './invocation';
import { printCard, printGate, printQuestion } from './views/tasks';

/** How a question ended. `quit` is Ctrl+C or Ctrl+D. */
export type GateReply = 'answered' | 'later' | 'quit';

function dialogueFor(kind: Exclude<GateView['kind'], 'question'>): { question: string; yes: RegExp; why: string } {
  if (kind === 'task') {
    return {
      question: 'Approve it? [y]es, [n]o, or Enter to decide later:',
      yes: /^(y|yes|approve)$/i,
      why: 'What should change? The next attempt starts from this:',
    };
  }
  return {
    question: `${capitalised(callKinds[kind].verb)} it? [o]nce, [a]lways, [d]eny, or Enter to decide later:`,
    yes: /^(o|once|y|yes|a|always)$/i,
    why: 'Why not? The agent reads this (optional):',
  };
}

/** Tells whether a person is there to answer. */
export function canAsk(cli: Invocation): boolean {
  return cli.environment.stdin.isTTY === true && cli.err.isTerminal;
}

/** The line that the person types; undefined for Ctrl+C and Ctrl+D. */
async function ask(cli: Invocation, question: string): Promise<string | undefined> {
  // The editor has the terminal before the question shows, so that the terminal does not echo a quick answer.
  const editor = cli.editor ?? new LineEditor(cli.environment.stdin, cli.environment.stderr);
  try {
    cli.err.line(question);
    return (await editor.ask())?.trim();
  } finally {
    if (editor !== cli.editor) editor.close();
  }
}

/** Anything but a yes is a no. */
export async function confirm(cli: Invocation, question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await ask(cli, `${question} [y/N]`)) ?? '');
}

/** Has the person at the terminal answer a gate. One that was closed elsewhere meanwhile counts as answered. */
export async function askAtGate(cli: Invocation, gate: GateView): Promise<GateReply> {
  const { tasks } = await cli.workspace();
  if (gate.kind === 'task' && gate.task) {
    cli.err.line();
    printCard(cli.err, await tasks.card(gate.session, gate.task.id));
    cli.err.line();
  }
  try {
    return await takeAnswer(cli, gate);
  } catch (error) {
    if (!hasCode(error, 'stale')) throw error;
    cli.warn([error.message]);
    return 'answered';
  }
}

async function answerQuestion(cli: Invocation, gate: GateView): Promise<GateReply> {
  const { id, options = [] } = gate;
  // Where the options are numbers themselves, "2" must mean two.
  const isNumbered = options.length > 0 && !options.some((option) => /^\d/.test(option));
  printQuestion(cli.err, gate, isNumbered);
  const typed = await ask(cli, `Your answer${isNumbered ? ', or its number' : ''} (Enter to answer later):`);
  if (!typed) return typed === undefined ? 'quit' : 'later';
  const picked = isNumbered && /^\d+$/.test(typed) ? options[Number(typed) - 1] : undefined;
  await (await cli.workspace()).gates.answer(id, picked ?? typed);
  return 'answered';
}

async function takeAnswer(cli: Invocation, gate: GateView): Promise<GateReply> {
  const { id, kind, permission, rules = [] } = gate;
  if (kind === 'question') return answerQuestion(cli, gate);
  printGate(cli.err, gate);
  const { gates } = await cli.workspace();
  const { question, yes, why } = dialogueFor(kind);
  if (permission && kind !== 'command') cli.err.line(['dim', `[a]lways allows ${visibleCommand(permission)}`]);
  if (rules.length > 0) cli.err.line(['dim', `[p]refix always allows ${rules.join(', ')}`]);
  for (;;) {
    const answer = await ask(cli, question);
    if (!answer) return answer === undefined ? 'quit' : 'later';
    const isPrefix = rules.length > 0 && /^p(refix)?$/i.test(answer);
    if (isPrefix || yes.test(answer)) {
      await gates.approve(id, { always: isPrefix ? 'prefix' : /^a(lways)?$/i.test(answer) });
      return 'answered';
    }
    if (/^(d|deny|n|no)$/i.test(answer)) {
      const reason = await ask(cli, why);
      if (reason === undefined) return 'quit';
      await gates.deny(id, reason);
      return 'answered';
    }
    cli.warn(['That is none of the choices, and the agent has not got it.']);
  }
}

/**
 * The settings in force, given the user's flags. If one that is `needed` lacks consent, a person at a terminal is asked
 * for it. Without one, it is left out with a warning.
 */
export async function settingsFor(
  cli: Invocation,
  given: Settings,
  needed: readonly (keyof Settings)[],
): Promise<EffectiveSettings> {
  const { project } = await cli.workspace();
  const settings = await project.settings(given);
  const { withheld, sensitive } = settings;
  const missed = withheld.filter((key) => needed.includes(key));
  if (!sensitive || missed.length === 0) return settings;
  if (canAsk(cli) && (await askForConsent(cli, sensitive))) return project.settings(given);
  cli.warn([
    `Going on without the project's ${missed.join(', ')}, for lack of your consent. ` +
      `See: ${cli.commandOn(undefined, 'config', 'consent')}`,
  ]);
  return settings;
}

/** Shows a project's sensitive settings to the person at the terminal, and stores their consent if they give it. */
export async function askForConsent(cli: Invocation, sensitive: SensitiveSettings): Promise<boolean> {
  printSensitive(cli, sensitive);
  const agreed = await confirm(cli, 'Let these apply?');
  if (agreed) await (await cli.workspace()).project.consent(sensitive.hash);
  return agreed;
}

/** Prints all that a consent would cover. */
export function printSensitive(cli: Invocation, { values }: SensitiveSettings): void {
  cli.warn(["This project's config decides where your code goes, or what runs on this machine:"]);
  cli.err.table(
    Object.entries(values).map(([key, value]) => [key, ['bold', visibleCommand(JSON.stringify(value))]]),
    '  ',
  );
  if (values.baseUrl !== undefined) cli.warn(['That baseUrl would receive your key.']);
  if ((values.agent ?? values.agents) !== undefined)
    cli.warn(['Such an agent runs outside the sandbox, and receives your code.']);
}

/** Asks a person at a terminal about the project's MCP servers. Without consent, a run leaves them out with a warning. */
export async function settleServers(cli: Invocation, configs: readonly string[]): Promise<void> {
  const { consent } = await (await cli.workspace()).mcpServers.list(configs);
  if (!consent || consent.consented || (canAsk(cli) && (await askAboutServers(cli, consent)))) return;
  cli.warn([
    "Going on without the project's MCP servers, for lack of your consent. " +
      `See: ${cli.commandOn(undefined, 'servers', 'consent')}`,
  ]);
}

/** Shows a project's MCP servers to the person at the terminal, and stores their consent if they give it. */
export async function askAboutServers(cli: Invocation, consent: McpConsent): Promise<boolean> {
  printServers(cli, consent);
  const agreed = await confirm(cli, 'Let these start?');
  if (agreed) await (await cli.workspace()).mcpServers.consent(consent.hash);
  return agreed;
}

/** Prints all the servers that a consent would cover, each in full. */
export function printServers(cli: Invocation, { servers }: McpConsent): void {
  cli.warn(['This project has MCP servers for the agent. A program runs on this machine, outside the sandbox:']);
  for (const { name, file, command } of servers) {
    cli.err.line('  ', visibleCommand(name), ['dim', `, in ${visibleCommand(file)}:`]);
    cli.err.line('    ', ['bold', command]);
  }
}
