import type { Command } from 'commander';
import { GreenroomError, type RequestView, type TranscriptItem } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import { headingJson, itemJson, requestJson } from '../json/sessions';
import type { Printer } from '../output/printer';
import { printSessionHeading } from '../views/session-status';
import { printItem, readTranscript } from '../views/transcript';

const itemsAroundPlace = 12;

/** Adds `show` and `request`. */
export function addShowCommands(program: Command, cli: Invocation): void {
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
}

async function readAround(cli: Invocation, session: string, place: string): Promise<readonly TranscriptItem[]> {
  const { sessions } = await cli.workspace();
  // Around a place that it lacks, a conversation gives its latest page.
  const isThere = (await sessions.transcript(session, { before: place, limit: 1 })).items.length > 0;
  if (isThere) return (await sessions.transcript(session, { around: place, limit: itemsAroundPlace })).items;
  throw new GreenroomError(
    'not-found',
    `${place} is not in the conversation of session ${session}. If a restore took it out: ${cli.command('fork', place)}`,
  );
}

/** The place of the step that an event belongs to, as a decision does to the response that recorded it. */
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
