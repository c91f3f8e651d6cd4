import type {
  HostedView,
  SessionStatus,
  SessionView,
  TranscriptItem,
  Workspace,
} from '../../extension/modules/chat/backend';
import { toolTraitsOf } from '../../shared/tools';
import { attachmentName, usageFigures } from '../../shared/wording';
import type { Printer, Style, TextSpan } from '../printer';
import { printChecklist } from './plan';

const statusStyles: Record<SessionStatus, Style | undefined> = {
  idle: undefined,
  running: 'cyan',
  completed: 'green',
  waiting: 'yellow',
  paused: 'yellow',
  interrupted: 'yellow',
  failed: 'red',
  damaged: 'red',
};

/** A call of one of the agent's tools. */
export type ToolItem = Extract<TranscriptItem, { kind: 'tool' }>;

const toolMarks = {
  pending: ['dim', '…'],
  running: ['cyan', '…'],
  done: ['green', '✓'],
  failed: ['red', '✗'],
} as const;
const shownOfFailure = 200;

/** A session's status, in its colour. */
export function statusSpan({ status }: SessionView): TextSpan {
  return [statusStyles[status], status];
}

/** Prints which session this is and how it stands. */
export function printSessionHeading(printer: Printer, session: SessionView): void {
  printer.line(['bold', session.title]);
  printer.line(`Session ${session.id}: `, statusSpan(session));
  printUsage(printer, session);
  if (session.hosted) printer.line(`Its agent is ${session.hosted.title}${modeInWords(session.hosted)}.`);
  if (session.planning) printer.line('It is in plan mode, and stages nothing.');
  if (session.source !== undefined) printer.line(`It belongs to another program (${session.source}).`);
  if (session.agent) {
    const { name, task, session: top } = session.agent;
    printer.line(`This is ${name}, on task ${task} of session ${top}.`);
  }
  if (session.reason !== undefined) printer.paragraph(session.reason);
  printer.line();
}

/** ", in the mode Plan", if the agent is in one. */
export function modeInWords({ modes, mode }: HostedView): string {
  const name = modes.find(({ id }) => id === mode)?.name;
  return name === undefined ? '' : `, in the mode ${name}`;
}

/** Prints how full a session's context is, and what its own requests have taken. */
export function printUsage(printer: Printer, { usage, context }: SessionView): void {
  const figures = usageFigures(usage, context);
  if (figures.length > 0) printer.line(['dim', figures.join(' · ')]);
}

/** A session's conversation, oldest first: all of it, or at least back to an item that `isKnown`. */
export async function readTranscript(
  workspace: Workspace,
  session: string,
  isKnown: (item: TranscriptItem) => boolean = () => false,
  firstLimit?: number,
): Promise<TranscriptItem[]> {
  const pages: (readonly TranscriptItem[])[] = [];
  let before: string | undefined;
  do {
    const page = await workspace.sessions.transcript(session, { before, limit: pages.length ? undefined : firstLimit });
    pages.unshift(page.items);
    before = page.items.some(isKnown) ? undefined : page.earlier;
  } while (before !== undefined);
  return pages.flat();
}

/** Prints one row of a conversation. */
export function printItem(printer: Printer, item: TranscriptItem): void {
  switch (item.kind) {
    case 'user':
      if (item.agent !== undefined) printer.line(['dim', `From ${item.agent}:`]);
      printer.paragraph(item.text.replace(/^/gm, '> '), 'bold');
      for (const { name = 'an image' } of item.images ?? []) printer.line(['dim', `> with ${name}`]);
      if (item.planning) printer.line(['dim', '> in plan mode']);
      for (const attachment of item.attachments) printer.line(['dim', `> with ${attachmentName(attachment)}`]);
      return;
    case 'assistant':
      printer.paragraph(item.text);
      if (item.state === 'cut') printer.line(['dim', '(cut off)']);
      return;
    case 'tool': {
      const why = item.state === 'failed' ? `: ${failureSummary(item).slice(0, shownOfFailure)}` : '';
      const by = item.agent === undefined ? '' : ` (${item.agent})`;
      printer.line('  ', toolMarks[item.state], ' ', ['cyan', item.name], ` ${item.subject}`, ['dim', by + why]);
      printChecklist(printer, item.steps ?? [], '    ');
      if (item.answer !== undefined) printer.paragraph(item.answer.replace(/^/gm, '    > '), 'bold');
      return;
    }
    case 'notice':
      printer.paragraph(item.text, item.level === 'error' ? 'red' : 'dim');
      if (item.topic === 'real-files') printer.line('To put them back: greenroom undo --command');
      return;
    default:
      item satisfies never;
  }
}

/** Tells whether a call runs a command, whose output is worth watching. */
export function isCommand({ name }: ToolItem): boolean {
  return toolTraitsOf(name).isCommand === true;
}

/** Why a call failed. A command says so in its last line, a delegation task by task, and any other tool in its first line. */
function failureSummary(item: ToolItem): string {
  if (item.hasUnmergedTasks) return 'not every task was merged';
  const line = item.output.split('\n').at(isCommand(item) ? -1 : 0) ?? '';
  return line.replace(/^Error: /, '');
}
