import type { Command } from 'commander';
import type { RequestView, SessionView, TranscriptItem } from '../../extension/modules/chat/backend';
import { GreenroomError } from '../../shared/errors';
import { counted, localTime } from '../../shared/wording';
import { wrongUsage, type Invocation } from '../invocation';
import { headingJson, itemJson, requestJson, sessionJson } from '../json';
import type { Printer, TextSpan } from '../printer';
import { canAsk, confirm } from '../questions';
import { printItem, printSessionHeading, readTranscript, statusSpan } from '../views/session';

const itemsAroundPlace = 12;

/** Adds `sessions`, `rename`, `pin`, `unpin`, `show`, `request` and `delete`. */
export function addSessionCommands(program: Command, cli: Invocation): void {
  program
    .command('sessions')
    .description("list this workspace's sessions, newest first")
    .action(async () => {
      const sessions = await (await cli.workspace()).sessions.list();
      if (sessions.length === 0) cli.err.line(`No sessions yet. Start one with: ${cli.command('run', 'PROMPT')}`);
      cli.out.table(sessions.map(sessionRow));
      cli.finish(sessions.map(sessionJson));
    });

  program
    .command('rename')
    .description('give a session another title')
    .argument('<title>')
    .action(async (wanted: string) => {
      const { workspace, session } = await cli.session();
      await workspace.sessions.rename(session, wanted);
      const { title } = await workspace.sessions.get(session);
      cli.out.line(`Session ${session} is now "${title}".`);
      cli.finish({ session, title });
    });

  for (const [name, pinned, description] of [
    ['pin', true, 'keep a session through every cleanup'],
    ['unpin', false, 'let cleanup remove it again'],
  ] as const) {
    program
      .command(name)
      .description(description)
      .action(async () => {
        const { workspace, session } = await cli.session();
        await workspace.sessions.pin(session, pinned);
        cli.out.line(`Session ${session} is ${pinned ? 'pinned' : 'not pinned'}.`);
        cli.finish({ session, pinned });
      });
  }

  program
    .command('show')
    .description("print a session's conversation")
    .argument('[place]', 'only the part around this place, as "search" and "why" give it')
    .option('--places', 'name the place of each step, for "fork", "compare" and "request"')
    .action(async (place: string | undefined, options: { places?: boolean }) => {
      const { workspace, session } = await cli.session(cli.options.session ?? (place && splitPlace(place).session));
      const view = await workspace.sessions.get(session);
      const items = await (place === undefined ? readTranscript(workspace, session) : readAround(cli, session, place));
      printSessionHeading(cli.out, view);
      const marked = place && stepHolding(place, items);
      for (const [index, item] of items.entries()) {
        const startsStep = item.place !== undefined && item.place !== items[index - 1]?.place;
        if (startsStep && item.place === marked) cli.out.line(['yellow', `[${item.place}] ◀ here`]);
        else if (startsStep && (options.places ?? place)) cli.out.line(['dim', `[${item.place}]`]);
        printItem(cli.out, item);
      }
      cli.finish({ ...headingJson(view), items: items.map(itemJson) });
    });

  program
    .command('request')
    .description('print what the model was sent for one of its responses')
    .argument('<place>', 'of the response, from "show --places"')
    .action(async (place: string) => {
      const request = await (await cli.workspace()).history.request(place);
      printRequest(cli.out, request);
      cli.finish(requestJson(request));
    });

  program
    .command('delete')
    .description('delete a session, with its staged changes, for good')
    .argument('[id]', 'the session, as with --session')
    .action(async (id: string | undefined) => {
      if (id !== undefined && cli.options.session !== undefined) throw wrongUsage('Name the session only once.');
      const named = id ?? cli.options.session;
      if (named === undefined && !canAsk(cli)) {
        throw wrongUsage('Name the session to delete with --session ID. "greenroom sessions" lists the ids.');
      }

      const { workspace, session } = await cli.session(named);
      const { title, stagedFiles } = await workspace.sessions.get(session);
      const unsent = await workspace.comments.unsent(session);
      const losses = [
        ...(stagedFiles > 0 ? [counted(stagedFiles, 'staged file')] : []),
        ...(unsent > 0 ? [counted(unsent, 'unsent comment')] : []),
      ].join(' and ');
      if (canAsk(cli) && losses !== '' && !(await confirm(cli, `Delete "${title}" and its ${losses}?`))) {
        throw new GreenroomError('refused', 'Nothing was deleted.');
      }
      await workspace.sessions.delete(session);
      cli.out.line(`Deleted session ${session} (${title}).`);
      cli.finish({ session });
    });
}

function sessionRow(session: SessionView): TextSpan[] {
  const conflicts = session.conflicts > 0 ? `, ${counted(session.conflicts, 'conflict')}` : '';
  return [
    ['cyan', session.id],
    statusSpan(session),
    ['dim', localTime(session.updatedAt)],
    session.source ?? `${session.stagedFiles} staged${conflicts}`,
    session.pinned ? `${session.title} (pinned)` : session.title,
  ];
}

async function readAround(cli: Invocation, session: string, place: string): Promise<readonly TranscriptItem[]> {
  const { sessions } = await cli.workspace();
  // Asked `around` a place that it lacks, a transcript gives its latest page instead of failing.
  const isThere = (await sessions.transcript(session, { before: place, limit: 1 })).items.length > 0;
  if (isThere) return (await sessions.transcript(session, { around: place, limit: itemsAroundPlace })).items;
  throw new GreenroomError(
    'not-found',
    `${place} is not in the conversation of session ${session}. If a restore took it out: ${cli.command('fork', place)}`,
  );
}

/** The place of the step that holds the event at `place`. For a decision, that is the response that recorded it. */
function stepHolding(place: string, items: readonly TranscriptItem[]): string | undefined {
  const wanted = splitPlace(place);
  return items.findLast((item) => {
    const { session, position } = splitPlace(item.place ?? '');
    return session === wanted.session && position <= wanted.position;
  })?.place;
}

function splitPlace(place: string): { session: string; position: number } {
  const [, session = place, position] = /^(.+)-(\d+)$/.exec(place) ?? [];
  return { session, position: Number(position) };
}

function printRequest(printer: Printer, { model, tools, system, messages }: RequestView): void {
  const section = (heading: string, text: string): void => {
    printer.line();
    printer.line(['bold', `[${heading}]`]);
    printer.paragraph(text);
  };
  printer.line(`Model: ${model.model} (${model.provider})`);
  printer.line(`Tools: ${tools.map(({ name }) => name).join(', ')}`);
  section('system', system);
  for (const message of messages) {
    if (message.role === 'user') section('user', message.text);
    else if (message.role === 'tool') section(`result of ${message.name}`, message.output);
    else {
      for (const part of message.parts) {
        if (part.type === 'tool-call') section(`call of ${part.name}`, JSON.stringify(part.input));
        else section(part.type === 'text' ? 'assistant' : 'reasoning', part.text);
      }
    }
  }
}
