import type { EventOf, Logged } from '../../events/events';
import type { Message, ToolCall } from '../../events/messages';
import { placeId, type Place } from '../../events/place';
import { conversationOf, type SessionState } from '../../events/session-state';
import { rangeHolds, type EventRange, type InboxMessage } from '../../events/working-state';
import type { SessionLog } from '../../storage/session-log';
import { clip } from '../excerpt';
import { tokensOf } from './tokens';

const TYPES = ['messages-sent', 'response-finished', 'call-finished', 'guest-called'] as const;

const PATHS_CHARACTERS = 1000;

/** A message of the request, with where it came from. */
export interface ConversationEntry {
  readonly place: Place;
  readonly message: Message;
  readonly tokens: number;
  /** The user's own words in it. */
  readonly instruction?: string;
}

/** The messages of a session's requests, derived from its log. It reads nothing that a summary stands for, and nothing twice. */
export class Conversation {
  /** What stands for the messages before `entries`. */
  summary?: Logged<EventOf<'context-summarised'>>;
  entries: ConversationEntry[] = [];
  /** The estimated size of `messages()`. */
  tokens = 0;
  private unanswered: ToolCall[] = [];
  /** The position of the session's own log that has been read; undefined before the first read. */
  private position?: number;

  constructor(
    private readonly log: SessionLog,
    private readonly session: string,
  ) {}

  /** Catches up with `state`, which must be later than the last one given, with no restore in between. */
  async advance(state: SessionState): Promise<void> {
    const { summary, outputFrom } = state.work;
    if (summary && (!this.summary || placeId(summary) !== placeId(this.summary))) {
      this.summary = await this.log.eventAt(summary, 'context-summarised');
      [this.entries, this.unanswered, this.position] = [[], [], undefined];
    }
    const own = { session: this.session, after: this.position ?? 0, through: state.position };
    const unread =
      this.position === undefined ? startingAt(this.summary?.from, conversationOf(this.session, state)) : [own];
    for (const { session, after, through } of unread) {
      for (const event of await this.log.events(session, { after, through, types: TYPES })) this.add(event);
    }
    this.position = state.position;
    this.answerLost(this.unanswered.length, { session: this.session, position: state.position });

    const kept = outputFrom ? this.entries.findIndex(({ place }) => placeId(place) === placeId(outputFrom)) : 0;
    this.entries = this.entries.map((entry, index) => (index < kept ? withoutOutput(entry) : entry));
    this.tokens = sizeOf(this.entries) + (this.summary ? tokensOf(summaryMessage(this.summary)) : 0);
  }

  messages(): Message[] {
    const messages = this.entries.map(({ message }) => message);
    return this.summary ? [summaryMessage(this.summary), ...messages] : messages;
  }

  /** The last response, and what followed it. */
  lastStep(): Message[] {
    return this.entries
      .slice(this.entries.findLastIndex(({ message }) => message.role === 'assistant'))
      .map(({ message }) => message);
  }

  private add(event: Logged<EventOf<(typeof TYPES)[number]>>): void {
    const place = { session: event.session, position: event.position };
    if (event.type === 'call-finished') {
      this.answerLost(
        this.unanswered.findIndex(({ id }) => id === event.callId),
        place,
      );
      if (this.unanswered[0]?.id === event.callId) this.answer(event, place);
      return;
    }
    this.answerLost(this.unanswered.length, place);
    if (event.type === 'response-finished') {
      this.entries.push(entryOf(place, { role: 'assistant', model: event.model, parts: event.parts }));
      this.unanswered = event.parts.filter((part) => part.type === 'tool-call');
      return;
    }
    for (const message of event.type === 'guest-called' ? guestCallNotes(event) : event.messages) {
      const instruction = message.from === 'user' ? message.text : message.instruction;
      const [text, last] = [textOf(message), this.entries.at(-1)?.message];
      const isRepeat = event.type === 'guest-called' && last?.role === 'user' && last.text === text;
      if (!isRepeat) this.entries.push({ ...entryOf(place, { role: 'user', text }), instruction });
    }
  }

  /** Every call needs exactly one result, even where a repair of the store could not save it. */
  private answerLost(count: number, place: Place): void {
    for (let left = count; left > 0; left--)
      this.answer({ output: 'The result of this call was lost.', failed: true }, place);
  }

  private answer({ output, failed }: { readonly output: string; readonly failed: boolean }, place: Place): void {
    const call = this.unanswered.shift();
    if (call) this.entries.push(entryOf(place, { role: 'tool', callId: call.id, name: call.name, output, failed }));
  }
}

/** The estimated tokens of some entries. */
export function sizeOf(entries: readonly ConversationEntry[]): number {
  return entries.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** A tool result with a pointer in place of its output, if that is shorter. Any other entry stays as it is. */
export function withoutOutput(entry: ConversationEntry): ConversationEntry {
  const { place, message } = entry;
  if (message.role !== 'tool') return entry;
  const output = `[Left out to save room. read_output has it under the id ${placeId(place)}.]`;
  return message.output.length > output.length ? entryOf(place, { ...message, output }) : entry;
}

function entryOf(place: Place, message: Message): ConversationEntry {
  return { place, message, tokens: tokensOf(message) };
}

/** The part of the ranges from the event at `from` on. */
function startingAt(from: Place | undefined, ranges: EventRange[]): EventRange[] {
  const index = ranges.findIndex((range) => from && rangeHolds(range, from));
  const first = ranges[index];
  return from && first ? [{ ...first, after: from.position - 1 }, ...ranges.slice(index + 1)] : ranges;
}

/** A message from the inbox, as the model reads it. */
function textOf(message: InboxMessage): string {
  if (message.from === 'greenroom') return tagged('greenroom', message.text);
  const attachments = message.attachments.map(({ path, lines, text }) => {
    const range = lines ? ` lines="${lines.from}-${lines.to}"` : '';
    return `<attachment path=${JSON.stringify(path)}${range}>\n${text}\n</attachment>`;
  });
  return [message.text, ...attachments].join('\n\n');
}

/** What our own agent must know of a guest's call: the notes that the guest took, and the files that it changed. */
function guestCallNotes({ guest, changed, told }: EventOf<'guest-called'>): InboxMessage[] {
  if (changed.length === 0) return told;
  const paths = clip(changed.join(', '), PATHS_CHARACTERS);
  const text = `Another agent, ${JSON.stringify(guest)}, staged changes to ${paths}. Read before you change them.`;
  return [...told, { from: 'greenroom', text }];
}

/** What stands in a request for the messages that were summarised. */
function summaryMessage({ instructions, decisions, stagedFiles, summary }: EventOf<'context-summarised'>): Message {
  const sections = [
    tagged(
      'greenroom',
      'The conversation so far was compacted to save room. This stands for it. Carry on with the task.',
    ),
    ...instructions.map((instruction) => tagged('user-said', instruction)),
    decisions.length > 0 ? tagged('decisions', decisions.join('\n')) : '',
    stagedFiles.length > 0 ? tagged('staged-files', stagedFiles.join('\n')) : '',
    tagged('summary', summary),
  ];
  return { role: 'user', text: sections.filter(Boolean).join('\n\n') };
}

function tagged(tag: string, text: string): string {
  return `<${tag}>\n${text}\n</${tag}>`;
}
