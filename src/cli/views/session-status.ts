import type { SessionStatus, SessionView } from '../../extension/modules/chat/backend';
import type { Printer, TextSpan, Style } from '../output/printer';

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

/** A session's status, in its colour. */
export function statusSpan({ status }: SessionView): TextSpan {
  return [statusStyles[status], status];
}

/** Prints which session this is and how it stands. */
export function printSessionHeading(printer: Printer, session: SessionView): void {
  printer.line(['bold', session.title]);
  printer.line(`Session ${session.id}: `, statusSpan(session));
  if (session.source !== undefined) printer.line(`It belongs to another program (${session.source}).`);
  if (session.agent) {
    const { name, task, session: top } = session.agent;
    printer.line(`This is ${name}, on task ${task} of session ${top}.`);
  }
  if (session.reason !== undefined) printer.paragraph(session.reason);
  printer.line();
}
