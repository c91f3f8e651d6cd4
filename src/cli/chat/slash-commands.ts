/* What a person can type in a chat besides a message. */
import type { HostedView, TemplateView } from '../../extension/modules/chat/backend';
import type { Printer } from '../printer';

interface SlashCommand {
  readonly takes?: string;
  readonly purpose: string;
  /** It changes nothing that a run under way depends on. */
  readonly duringRun?: true;
}

/** In the order of `/help`. Those down to `undo` are the CLI's commands of those names, on the chat's session. */
export const slashCommands = {
  review: { takes: '[PATH…]', purpose: 'go through the changes one by one, and comment on them' },
  diff: { takes: '[PATH…]', purpose: 'read the staged changes', duringRun: true },
  status: { purpose: 'list the plan, the staged files and their hunks', duringRun: true },
  accept: { takes: 'PATH…', purpose: 'accept changes; or --hunk ID, or --all', duringRun: true },
  reject: { takes: 'PATH…', purpose: 'drop changes in the same way, with a --reason', duringRun: true },
  flush: { takes: '[--all]', purpose: 'write what is accepted to your files; with --commit, commit it' },
  undo: { takes: '[--review]', purpose: 'take back the last flush, or decision' },
  plan: { takes: '[TEXT]', purpose: 'plan without staging anything; alone, turn that on or off' },
  go: { purpose: 'carry out the plan' },
  attach: { takes: '[FILE…]', purpose: 'add images or texts to the next message; alone, drop them', duringRun: true },
  resume: { purpose: 'continue a run that stopped or is waiting for you' },
  agent: { takes: '[NAME]', purpose: 'hand the session to another agent; alone, list them' },
  mode: { takes: '[ID]', purpose: "choose a hosted agent's mode; alone, list them", duringRun: true },
  new: { purpose: 'start another session' },
  help: { purpose: 'list these', duringRun: true },
  exit: { purpose: 'leave', duringRun: true },
} as const satisfies Record<string, SlashCommand>;

/** A template, or a hosted agent's command. Typing one sends it as a message. */
export type PromptCommand = Omit<TemplateView, 'path'>;

export type SlashName = keyof typeof slashCommands;

export function isSlashName(name: string): name is SlashName {
  return Object.hasOwn(slashCommands, name);
}

/** The name and the rest of `/name rest`. A path such as `/etc/hosts` is no command, nor is a line that starts with a space. */
export function parseSlash(line: string): { name: string; rest: string } | undefined {
  const [, name, rest = ''] = /^\/([^\s/]+)(\s.*)?$/s.exec(line) ?? [];
  return name === undefined ? undefined : { name, rest: rest.trim() };
}

/** The commands and templates that `typed` is the start of. */
export function completionsOf(typed: string, templates: readonly PromptCommand[]): string[] {
  if (!typed.startsWith('/')) return [];
  const names = new Set([...Object.keys(slashCommands), ...templates.map(({ name }) => name)]);
  return [...names].map((name) => `/${name}`).filter((name) => name.startsWith(typed));
}

export function printHelp(printer: Printer, templates: readonly PromptCommand[]): void {
  const commands = Object.entries<SlashCommand>(slashCommands).map(([name, { takes = '', purpose }]) => [
    `/${name} ${takes}`,
    purpose,
  ]);
  const prompts = templates.map(({ name, usage, description, problem }) => [
    usage,
    `${problem ?? description ?? 'a template'}${isSlashName(name) ? '; type a space before it' : ''}`,
  ]);
  const keys = [
    ['Enter', 'send; while the agent works, it reads that at its next step'],
    ['Alt+Enter, \\ Enter', 'start another line'],
    ['Up, Down', 'earlier messages'],
    ['Ctrl+C', 'stop the run; else clear the line; else leave'],
    ['Ctrl+D', 'leave'],
  ];
  const rows = [...commands, ...prompts, ...keys];
  printer.table(rows.map(([typed = '', purpose = '']) => [['cyan', typed], purpose]));
}

export function printModes(printer: Printer, { modes, mode }: HostedView): void {
  printer.table(
    modes.map(({ id, name, description = name }) => [
      ['cyan', `/mode ${id}`],
      id === mode ? `${description} (in use)` : description,
    ]),
  );
}
