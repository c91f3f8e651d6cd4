import { limits } from '../../../../../shared/limits';
import { clip, headlineOf } from '../agents/excerpt';
import { mcpSubject } from '../agents/mcp/tools';
import type { PartialResponse } from '../agents/run';
import type { EventOf, EventType, Logged } from '../events/events';
import { frameworkMessagesOf } from '../events/framework-events';
import type { FrameworkMessage } from '../events/framework-messages';
import { textOfParts, type ContentPart, type InboxMessage, type ToolCall } from '../events/messages';
import { parsePlaceId, placeId, rangeHolds, type EventRange, type Place } from '../events/place';
import { conversationOf, type SessionState } from '../events/session-state';
import { typesReadBy } from '../events/traits';
import { newestFirst, oldestFirst } from '../storage/event-ranges';
import type { SessionLog } from '../storage/session-log';
import { toolNamed } from '../tasks/tools';
import { guidanceNotices, Notices, type ShownEvent } from './transcript-notices';
import type { ImageView, TranscriptItem, TranscriptPage, TranscriptQuery } from './views';

type ToolItem = Extract<TranscriptItem, { kind: 'tool' }>;

const NOT_RUN = 'It was not run: the agent was ended while it waited for approval.';
const NO_RESULT = 'The agent was ended before this call had a result.';
const PAGE_ITEMS = 50;
/** Enough, as a rule, for a page to take one read. */
const EVENTS_PER_ITEM = 4;
const SHOWN = typesReadBy('transcript', 'transcript-detail');
const COUNTED = new Set<EventType>(typesReadBy('transcript'));

/** Reads one page of a session's conversation, from its end backwards, so that the cost follows the page. */
export async function readTranscript(
  log: SessionLog,
  session: string,
  state: SessionState,
  { around, before, limit = PAGE_ITEMS, live }: TranscriptQuery & { readonly live: boolean },
): Promise<TranscriptPage> {
  if (around !== undefined) {
    const half = Math.ceil(limit / 2);
    const { end, counted } = await lookAhead(log, startingAfter(around, conversationOf(session, state)), half);
    return { ...(await readTranscript(log, session, state, { before: end, limit: counted + half, live })), later: end };
  }

  const events: ShownEvent[] = [];
  let counted = 0;
  let cut: Place | undefined;
  let earlier: string | undefined;
  // A hosted agent's calls may overlap, and a page must not start between one and its result.
  const results = new Set<string>();
  const ranges = endingAt(before, conversationOf(session, state));
  for await (const event of newestFirst(log, ranges, SHOWN, EVENTS_PER_ITEM * Math.min(limit, PAGE_ITEMS))) {
    if (cut && (event.session !== cut.session || event.position <= cut.position)) {
      earlier = placeId(event);
      break;
    }
    events.push(event);
    if (COUNTED.has(event.type)) counted++;
    if (event.type === 'call-finished' && event.caller.kind === 'model') results.add(event.caller.callId);
    if (event.type === 'response-finished')
      for (const part of event.parts) if (part.type === 'tool-call') results.delete(part.id);
    if (counted >= limit && (results.size === 0 || event.type === 'messages-sent')) cut ??= startOf(event);
  }

  const items = new TranscriptItems(state.assignment?.task ?? []);
  for (const event of events.reverse()) items.add(event);
  const waiting = before === undefined ? state.work.inbox.filter((message) => message.from === 'user') : [];
  const queued = waiting.map((message, index) => messageItem(`queued.${index}`, message, true));
  return { items: [...items.finish(live && before === undefined), ...queued], earlier };
}

/** The place after which a page can start so as to hold `event` with all that belongs to it, if there is one. */
function startOf(event: ShownEvent): Place | undefined {
  const { session, position } = event;
  if (event.type === 'response-finished') return { session, position: event.step };
  const role = frameworkMessagesOf(event)[0]?.role;
  const standsAlone =
    event.type === 'messages-sent' ||
    (event.type === 'call-finished' && event.caller.kind === 'guest') ||
    role === 'user' ||
    role === 'assistant';
  return standsAlone ? { session, position: position - 1 } : undefined;
}

/** The ranges up to and including the place `id`; none if a restore has taken that out of the conversation. */
function endingAt(id: string | undefined, ranges: EventRange[]): EventRange[] {
  if (id === undefined) return ranges;
  const place = parsePlaceId(id);
  const index = ranges.findIndex((range) => place && rangeHolds(range, place));
  const last = ranges[index];
  return place && last ? [...ranges.slice(0, index), { ...last, through: place.position }] : [];
}

/** The ranges after the place `id`; none if a restore has taken that out of the conversation. */
function startingAfter(id: string, ranges: EventRange[]): EventRange[] {
  const place = parsePlaceId(id);
  const index = ranges.findIndex((range) => place && rangeHolds(range, place));
  const first = ranges[index];
  return place && first ? [{ ...first, after: place.position }, ...ranges.slice(index + 1)] : [];
}

/** The first place between two steps that has `least` items before it, and how many it has. Without one, no `end`. */
async function lookAhead(
  log: SessionLog,
  ranges: readonly EventRange[],
  least: number,
): Promise<{ end?: string; counted: number }> {
  let counted = 0;
  for await (const event of oldestFirst(log, ranges, SHOWN)) {
    const end = counted >= least ? startOf(event) : undefined;
    if (end) return { end: placeId(end), counted };
    if (COUNTED.has(event.type)) counted++;
  }
  return { counted };
}

/** Turns events, oldest first, into transcript items. */
class TranscriptItems {
  private readonly items = new Map<string, TranscriptItem>();
  private streaming?: PartialResponse;
  /** The id of the last response's place, whose calls the next results answer. */
  private responded = '';
  /** The outside call that has started and not finished. */
  private running?: string;
  /** The `delegate` call whose tasks have not all ended. Unlike a command, it goes on with the next run. */
  private delegating?: string;
  /** The items of the background commands that have not ended, by the id of the place at which each started. */
  private readonly background = new Map<string, string>();
  /** The items of a hosted agent's calls that have no result, by the call's id. They may be of several responses. */
  private readonly hostedCalls = new Map<string, string>();
  /** The one of those that waits at a gate. */
  private asking?: string;
  private readonly notices: Notices;

  /** `above` are the numbers of the session's task, if it has one. */
  constructor(above: readonly number[]) {
    this.notices = new Notices(above);
  }

  /** Messages and calls are made here. Any other event shows only as the line that `Notices` makes of it. */
  add(event: ShownEvent): void {
    switch (event.type) {
      case 'messages-sent':
        for (const id of this.hostedCalls.keys())
          this.updateCall(id, { state: 'failed', output: id === this.asking ? NOT_RUN : NO_RESULT });
        this.hostedCalls.clear();
        this.addMessages(event);
        break;
      case 'gate-opened':
        // Some hosted agents say that a call is running before they ask for permission.
        for (const id of this.hostedCalls.keys()) this.updateCall(id, { state: 'pending' });
        this.asking = [...this.hostedCalls.keys()].findLast(
          (id) => this.hostedCalls.size === 1 || this.callItem(id)?.subject === event.subject,
        );
        this.running = undefined;
        break;
      case 'plan-updated':
        this.updateDueCall('update_plan', { steps: event.steps });
        break;
      case 'gate-answered':
        if (event.approved) this.updateDueCall('ask_user', { answer: event.comment });
        break;
      case 'guidance-given':
        guidanceNotices(event).forEach((notice, index) =>
          this.put({ id: `${placeId(event)}.${index}`, place: placeId(event), kind: 'notice', ...notice }),
        );
        break;
      case 'response-streamed':
        this.addBatch(event);
        break;
      case 'response-discarded':
      case 'request-retried':
        this.items.delete(responseId(event.session, event.step));
        this.streaming = undefined;
        break;
      case 'response-finished':
        this.addResponse(event);
        break;
      case 'call-started':
        this.asking = undefined;
        // Hosts wait for the result of any other call of a hosted agent's, which says what it changed.
        if (this.hostedCalls.has(event.callId) && this.callItem(event.callId)?.name !== 'run_command') break;
        this.running = event.callId;
        this.updateCall(event.callId, { state: 'running' });
        break;
      case 'command-printed':
        this.updateCall(this.running, { output: event.tail });
        break;
      case 'background-started':
        this.background.set(placeId(event), `${this.responded}.${event.callId}`);
        this.updateBackground(placeId(event), {});
        break;
      case 'background-printed':
        this.updateBackground(placeId({ ...event, position: event.of }), { printed: event.tail });
        break;
      case 'background-ended':
        this.updateBackground(placeId({ ...event, position: event.of }), { outcome: event.outcome });
        break;
      case 'call-finished':
        this.addResult(event);
        break;
      case 'item-added':
      case 'thread-list':
        frameworkMessagesOf(event).forEach((message, index) =>
          this.addFrameworkMessage(message, placeId(event), index),
        );
        break;
      case 'tasks-delegated':
        this.delegating = event.origin.kind === 'call' ? event.origin.callId : undefined;
        break;
      case 'run-started':
      case 'run-ended':
      case 'checkpoint-restored':
      case 'session-forked':
        this.cutShort();
        break;
      default:
    }
    const notice = this.notices.of(event);
    if (notice) this.put({ id: placeId(event), place: placeId(event), kind: 'notice', ...notice });
  }

  /** The items. Unless a run is `live`, a response that has not finished never will. */
  finish(live: boolean): TranscriptItem[] {
    if (live) this.updateCall(this.delegating, { state: 'running' });
    else this.cutShort();
    return [...this.items.values()];
  }

  private addMessages(event: Logged<EventOf<'messages-sent'>>): void {
    const place = placeId(event);
    for (const [index, message] of event.messages.entries()) {
      const mode = event.planning && message.from === 'user' && { planning: event.planning };
      this.put({ ...messageItem(`${place}.${index}`, message, false), place, ...mode });
    }
  }

  private addBatch({ session, step, text, reasoning }: Logged<EventOf<'response-streamed'>>): void {
    const sofar = this.streaming?.step === step ? this.streaming : { text: '', reasoning: '' };
    this.streaming = { session, step, text: sofar.text + text, reasoning: sofar.reasoning + reasoning };
    this.put(responseItem(this.streaming, 'streaming'));
  }

  private addResponse(event: Logged<EventOf<'response-finished'>>): void {
    const { session, step, parts } = event;
    const joined = (type: 'text' | 'reasoning'): string =>
      parts.flatMap((part) => (part.type === type && part.text ? [part.text] : [])).join('\n\n');
    const response = { session, step, text: joined('text'), reasoning: joined('reasoning') };
    const place = placeId(event);
    if (response.text || response.reasoning) this.put({ ...responseItem(response, 'complete'), place });
    this.streaming = undefined;
    this.responded = place;
    for (const call of parts.filter((part) => part.type === 'tool-call')) {
      const { id, name } = call;
      if (event.model.provider === 'agent') this.hostedCalls.set(id, `${place}.${id}`);
      this.put(pendingCall(`${place}.${id}`, place, name, subjectOfCall(call)));
    }
  }

  private addResult(event: Logged<EventOf<'call-finished'>>): void {
    const { caller, parts, failed, changed } = event;
    const { text: output, ...images } = contentOf(parts);
    const result = { state: failed ? 'failed' : 'done', output, ...images, changed } as const;
    if (caller.kind === 'model') {
      const endsTasks = caller.callId === this.delegating;
      this.updateCall(caller.callId, { ...result, ...(endsTasks && failed && { hasUnmergedTasks: true }) });
      if (endsTasks) this.delegating = undefined;
      this.running = undefined;
      this.hostedCalls.delete(caller.callId);
      return;
    }
    const place = placeId(event);
    const { guest: agent, tool: name, subject, told } = caller;
    this.put({ id: place, place, kind: 'tool', agent, name, subject, ...result });
    told.forEach((message, index) => this.put({ ...messageItem(`${place}.${index}`, message, false), place }));
  }

  /** A result goes into the row of its call, or into one of its own if that call is on an earlier page. */
  private addFrameworkMessage(message: FrameworkMessage, place: string, index: number): void {
    const at = { id: `${place}.${index}`, place };
    switch (message.role) {
      case 'user':
        this.put({ ...at, kind: 'user', text: message.text, attachments: [], queued: false });
        return;
      case 'assistant':
        if (message.text) this.put({ ...at, kind: 'assistant', text: message.text, reasoning: '', state: 'complete' });
        return;
      case 'system':
        this.put({ ...at, kind: 'notice', level: 'info', text: `Told the agent: ${headlineOf(message.text)}` });
        return;
      case 'call':
        this.put(pendingCall(`${at.id}.${message.callId}`, place, message.name, headlineOf(message.input)));
        return;
      case 'result': {
        const { callId, name, text, failed } = message;
        const isItsCall = (item: TranscriptItem): item is ToolItem =>
          item.kind === 'tool' && item.state === 'pending' && item.id.endsWith(`.${callId}`);
        const call = [...this.items.values()].findLast(isItsCall) ?? pendingCall(`${at.id}.${callId}`, place, name, '');
        this.put({ ...call, state: failed ? 'failed' : 'done', output: clip(text, limits.outputCharacters) });
      }
    }
  }

  private updateCall(callId: string | undefined, change: Partial<ToolItem>): void {
    const item = callId === undefined ? undefined : this.callItem(callId);
    if (item) this.put({ ...item, ...change });
  }

  private callItem(callId: string): ToolItem | undefined {
    const item = this.items.get(this.hostedCalls.get(callId) ?? `${this.responded}.${callId}`);
    return item?.kind === 'tool' ? item : undefined;
  }

  /** Calls run in order, so an event that names none belongs to the first that has no result. */
  private updateDueCall(name: string, change: Partial<ToolItem>): void {
    const isDue = (item: TranscriptItem): item is ToolItem =>
      item.kind === 'tool' && item.place === this.responded && item.state !== 'done' && item.state !== 'failed';
    const item = [...this.items.values()].find(isDue);
    if (item?.name === name) this.put({ ...item, ...change });
  }

  private updateBackground(id: string, change: { printed?: string; outcome?: string }): void {
    const item = this.items.get(this.background.get(id) ?? '');
    if (item?.kind === 'tool') this.put({ ...item, background: { printed: '', ...item.background, ...change } });
    if (change.outcome !== undefined) this.background.delete(id);
  }

  /** Marks what was under way when its run ended. */
  private cutShort(): void {
    // What a hosted agent says between announcing a call and asking about it is whole. It only waits at the gate.
    const waits = this.asking !== undefined && this.hostedCalls.has(this.asking);
    if (this.streaming) this.put(responseItem(this.streaming, waits ? 'complete' : 'cut'));
    const hosted = [...this.hostedCalls.keys()].filter((id) => this.callItem(id)?.state === 'running');
    for (const id of [this.running, ...hosted])
      this.updateCall(id, { state: 'failed', output: 'This call was interrupted, so it may have run.' });
    for (const id of [...this.background.keys()]) this.updateBackground(id, { outcome: 'It is no longer running.' });
    this.streaming = this.running = undefined;
  }

  private put(item: TranscriptItem): void {
    this.items.set(item.id, item);
  }
}

/** The item of a model's response, finished or not. */
export function responseItem(
  { session, step, text, reasoning }: PartialResponse,
  state: 'streaming' | 'complete' | 'cut',
): TranscriptItem {
  return { id: responseId(session, step), kind: 'assistant', text, reasoning, state };
}

/** The item of a message to the model. Of Greenroom's own, the first paragraph says enough. */
function messageItem(id: string, message: InboxMessage, queued: boolean): TranscriptItem {
  if (message.from === 'greenroom') {
    return { id, kind: 'notice', level: 'info', text: `Told the agent: ${message.text.split('\n\n', 1)[0] ?? ''}` };
  }
  const attachments = message.attachments.map(({ kind, path, lines }) => ({ path, lines, ...(kind && { kind }) }));
  return {
    id,
    kind: 'user',
    ...contentOf(message.parts),
    attachments,
    queued,
    ...(message.agent === undefined ? {} : { agent: message.agent }),
  };
}

function contentOf(parts: readonly ContentPart[]): { text: string; images?: ImageView[] } {
  const images = parts
    .filter((part) => part.type === 'image')
    .map(({ hash, mediaType, name, width, height }) => ({ hash, mediaType, name, width, height }));
  return { text: textOfParts(parts.filter(({ type }) => type === 'text')), ...(images.length > 0 && { images }) };
}

/** What a call acts on, such as a path or a command line. */
export function subjectOfCall({ name, input, subject }: ToolCall): string {
  return subject ?? toolNamed(name)?.subject(input) ?? mcpSubject(name, input) ?? '';
}

function pendingCall(id: string, place: string, name: string, subject: string): ToolItem {
  return { id, place, kind: 'tool', name, subject, state: 'pending', output: '', changed: [] };
}

function responseId(session: string, step: number): string {
  return `${placeId({ session, position: step })}.response`;
}
