import { unlessUnreadable } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { stepLine } from '../../../../../../shared/plan';
import type { EventOf, GuestCaller, Logged } from '../../events/events';
import type { GuidanceItem } from '../../events/guidance';
import {
  messageText,
  textOfParts,
  type ContentPart,
  type ImagePart,
  type InboxMessage,
  type Message,
  type RequestImage,
  type ToolCall,
} from '../../events/messages';
import { placeId, rangeHolds, type EventRange, type Place } from '../../events/place';
import { conversationOf, type SessionState } from '../../events/session-state';
import { typesReadBy, type EventReadBy } from '../../events/traits';
import type { SessionLog } from '../../storage/session-log';
import { clip } from '../excerpt';
import { planModeNote } from '../plan-mode';
import { answerAsInstruction } from '../tools/ask';
import { notesText } from './guidance-notes';
import { tokensOf } from './tokens';

const TYPES = typesReadBy('request');

const PATHS_CHARACTERS = 1000;
const HOSTED_OUTPUT_CHARACTERS = 1000;
const IMAGES_LEFT_OUT = '\n[Images here are left out to save room. To see one, read it or ask for it again.]';

/** A message of the request, with where it came from. */
export interface ConversationEntry {
  readonly place: Place;
  readonly message: Message;
  readonly tokens: number;
  /** The user's own words in it. */
  readonly instruction?: string;
  /** The rules and the like that it consists of. */
  readonly guidance?: readonly GuidanceItem[];
  /** It tells of a call that a hosted agent made. */
  readonly isHostedCall?: boolean;
  /** The images that the message has yet to be given. Most old ones are left out before their bytes would be read. */
  readonly unread?: readonly ImagePart[];
}

/** The messages of a session's requests, derived from its log. It reads nothing that a summary stands for, and nothing twice. */
export class Conversation {
  /** What stands for the messages before `entries`. */
  summary?: Logged<EventOf<'context-summarised'>>;
  entries: ConversationEntry[] = [];
  /** The estimated size of `messages()`. */
  tokens = 0;
  private unanswered: ToolCall[] = [];
  /** The calls of hosted agents that have no result, by id. */
  private readonly hostedCalls = new Map<string, ToolCall>();
  /** For each image that is within the limit of a request, the index of its entry. */
  private imageEntries: number[] = [];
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
      [this.entries, this.unanswered, this.imageEntries, this.position] = [[], [], [], undefined];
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
    for (const [index, entry] of this.entries.entries())
      if (entry.unread) this.entries[index] = await this.withImages(entry);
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

  private add(event: EventReadBy<'request'>): void {
    const place = { session: event.session, position: event.position };
    switch (event.type) {
      case 'messages-sent':
        if (event.planning !== undefined)
          this.addMessages([{ from: 'greenroom', text: planModeNote(event.planning) }], place);
        this.addMessages(event.messages, place);
        return;
      case 'guidance-given': {
        const text = notesText(event.items);
        if (text === '') return;
        this.answerLost(this.unanswered.length, place);
        const message = { role: 'user', text: tagged('greenroom', text) } as const;
        this.entries.push({ ...entryOf(place, message), guidance: event.items });
        return;
      }
      case 'response-finished':
        this.answerLost(this.unanswered.length, place);
        if (event.model.provider === 'agent') {
          this.addHostedResponse(event, place);
          return;
        }
        this.entries.push(entryOf(place, { role: 'assistant', model: event.model, parts: event.parts }));
        this.unanswered = event.parts.filter((part) => part.type === 'tool-call');
        return;
      case 'call-finished': {
        const { caller, parts, failed, changed } = event;
        if (caller.kind === 'guest') {
          this.addMessages(guestCallNotes(caller, changed), place, { once: true });
          return;
        }
        const hosted = this.hostedCalls.get(caller.callId);
        if (hosted) {
          this.addHostedResult(hosted, event, place);
          return;
        }
        const index = this.unanswered.findIndex(({ id }) => id === caller.callId);
        if (index === -1) return;
        this.answerLost(index, place);
        this.answer({ output: textOfParts(parts), failed }, place);
        this.addImages(parts);
        return;
      }
      default:
        return event satisfies never;
    }
  }

  /** A hosted agent's tools are not the model's, and its calls may overlap. So the calls and their results become notes. */
  private addHostedResponse({ model, parts }: EventOf<'response-finished'>, place: Place): void {
    const said = parts.filter((part) => part.type === 'text');
    const calls = parts.filter((part) => part.type === 'tool-call');
    if (said.length > 0 || calls.length === 0) {
      const texts = said.length > 0 ? said : [{ type: 'text', text: '[No reply.]' } as const];
      this.entries.push(entryOf(place, { role: 'assistant', model, parts: texts }));
    }
    for (const call of calls) {
      this.hostedCalls.set(call.id, call);
      const text = tagged('greenroom', `The agent ${model.model} called ${call.name}: ${call.subject ?? ''}`);
      this.entries.push({ ...entryOf(place, { role: 'user', text }), isHostedCall: true });
    }
  }

  private addHostedResult({ id, name }: ToolCall, { parts, failed }: EventOf<'call-finished'>, place: Place): void {
    this.hostedCalls.delete(id);
    // Tasks end after the turn that delegated them, so their outcome is news to the agent too.
    const isHostedCall = name !== 'delegate';
    const output = clip(textOfParts(parts), isHostedCall ? HOSTED_OUTPUT_CHARACTERS : limits.outputCharacters);
    const text = tagged('result', `${name} ${failed ? 'failed' : 'ended'}.\n${output}`.trimEnd());
    this.entries.push({ ...entryOf(place, { role: 'user', text }), isHostedCall });
  }

  /** With `once`, a message is left out if it only repeats the one before. */
  private addMessages(messages: readonly InboxMessage[], place: Place, { once = false } = {}): void {
    this.answerLost(this.unanswered.length, place);
    for (const message of messages) {
      const instruction = message.from === 'user' ? messageText(message) : message.instruction;
      const [text, last] = [framed(message, messageText(message)), this.entries.at(-1)?.message];
      if (once && last?.role === 'user' && last.text === text) continue;
      this.entries.push({ ...entryOf(place, { role: 'user', text }), instruction });
      if (message.from === 'user') this.addImages(message.parts);
    }
  }

  /**
   * Gives the last entry its images. Past the limit of a request, the older half of all goes at once, because each such
   * change empties the provider's cache.
   */
  private addImages(parts: readonly ContentPart[]): void {
    const unread = parts.filter((part) => part.type === 'image');
    const [last, entry] = [this.entries.length - 1, this.entries.at(-1)];
    if (unread.length === 0 || !entry) return;
    this.entries[last] = { ...entry, unread };
    this.imageEntries.push(...unread.map(() => last));
    if (this.imageEntries.length <= limits.image.perRequest) return;
    const first = this.imageEntries.at(-limits.image.perRequest / 2) ?? last;
    this.entries = this.entries.map((each, index) => (index < first ? withoutImages(each) : each));
    this.imageEntries = this.imageEntries.filter((index) => index >= first);
  }

  /** A repair may have dropped an image, which must not block the session. */
  private async withImages(entry: ConversationEntry): Promise<ConversationEntry> {
    const images: RequestImage[] = [];
    let note = '';
    for (const { hash, mediaType, width, height } of entry.unread ?? []) {
      const bytes = await unlessUnreadable(this.log.store.blob(hash));
      if (bytes) images.push({ mediaType, bytes, width, height });
      else note += '\n[An image here was lost.]';
    }
    return revised(entry, images, note);
  }

  /** Every call needs exactly one result, even where a repair of the store could not save it. */
  private answerLost(count: number, place: Place): void {
    for (let left = count; left > 0; left--)
      this.answer({ output: 'The result of this call was lost.', failed: true }, place);
  }

  private answer(result: { output: string; failed: boolean }, place: Place): void {
    const call = this.unanswered.shift();
    if (!call) return;
    const entry = entryOf(place, { role: 'tool', callId: call.id, name: call.name, ...result });
    this.entries.push({ ...entry, instruction: answerAsInstruction(call, result) });
  }
}

/** The estimated tokens of some entries. */
export function sizeOf(entries: readonly ConversationEntry[]): number {
  return entries.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** An entry without its images, and a tool result with a pointer in place of its output, if that is shorter. The user's answer stays. */
export function withoutOutput(whole: ConversationEntry): ConversationEntry {
  const entry = withoutImages(whole);
  const { place, message } = entry;
  if (message.role !== 'tool' || entry.instruction !== undefined) return entry;
  const output = `[Left out to save room. read_output has it under the id ${placeId(place)}.]`;
  const note = message.output.endsWith(IMAGES_LEFT_OUT) ? IMAGES_LEFT_OUT : '';
  return message.output.length > (output + note).length ? entryOf(place, { ...message, output: output + note }) : entry;
}

function withoutImages(entry: ConversationEntry): ConversationEntry {
  const { message, unread } = entry;
  return message.role !== 'assistant' && (unread ?? message.images) ? revised(entry, [], IMAGES_LEFT_OUT) : entry;
}

/** An entry with these images, and a note after its text. */
function revised(entry: ConversationEntry, images: RequestImage[], note: string): ConversationEntry {
  const { place, message, instruction } = entry;
  if (message.role === 'assistant') return entry;
  const text = message.role === 'user' ? { text: message.text + note } : { output: message.output + note };
  return { ...entryOf(place, { ...message, ...text, images: images.length > 0 ? images : undefined }), instruction };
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

const attachmentKinds = {
  folder: 'the paths in this folder',
  problems: "the errors and warnings in the user's editor",
  review: 'lines that the user selected in the review of your changes, as a diff',
  staged: 'lines that the user selected in the staged file',
};

/** What a message from the inbox `said`, as the model reads it. */
function framed(message: InboxMessage, said: string): string {
  if (message.from === 'greenroom') return tagged('greenroom', said);
  const attachments = message.attachments.map(({ kind, path, lines, text, isOutside }) => {
    const range = lines ? ` lines="${lines.from}-${lines.to}"` : '';
    const place =
      path === '' ? '' : ` path=${JSON.stringify(path)}${range}${isOutside ? ' outside-the-workspace' : ''}`;
    return `<attachment${place}${kind ? ` holds="${attachmentKinds[kind]}"` : ''}>\n${text}\n</attachment>`;
  });
  return [said, ...attachments].join('\n\n');
}

/** What our own agent must know of a guest's call: the notes that the guest took, and the files that it changed. */
function guestCallNotes({ guest, told }: GuestCaller, changed: readonly string[]): InboxMessage[] {
  if (changed.length === 0) return told;
  const paths = clip(changed.join(', '), PATHS_CHARACTERS);
  const text = `Another agent, ${JSON.stringify(guest)}, staged changes to ${paths}. Read before you change them.`;
  return [...told, { from: 'greenroom', text }];
}

/** What stands in a request for the messages that were summarised. */
function summaryMessage(event: EventOf<'context-summarised'>): Message {
  const { instructions, decisions, stagedFiles, guidance = [], summary } = event;
  const sections = [
    tagged(
      'greenroom',
      'The conversation so far was compacted to save room. This stands for it. Carry on with the task.',
    ),
    guidance.length > 0 ? tagged('greenroom', notesText(guidance)) : '',
    ...instructions.map((instruction) => tagged('user-said', instruction)),
    decisions.length > 0 ? tagged('decisions', decisions.join('\n')) : '',
    stagedFiles.length > 0 ? tagged('staged-files', stagedFiles.join('\n')) : '',
    tagged('summary', summary),
    event.plan ? tagged('plan', event.plan.map(stepLine).join('\n')) : '',
    event.planning ? tagged('greenroom', planModeNote(true)) : '',
  ];
  return { role: 'user', text: sections.filter(Boolean).join('\n\n') };
}

/** `text` as a model is given what is not the user's own words. */
export function tagged(tag: string, text: string): string {
  return `<${tag}>\n${text}\n</${tag}>`;
}
