import type { PartialResponse } from '../agents/run';
import type { EventOf, Logged } from '../model/events';
import type { Gate } from '../model/gate';
import { placeId } from '../model/place';
import { frameworkMessagesOf } from '../model/saved-events';
import type { InboxMessage } from '../model/work';
import { toolNamed } from '../workflow/tools';
import { noticeOf } from './transcript-notices';
import { putSavedMessage } from './transcript-saved';
import { TaskNotices } from './transcript-tasks';
import type { TranscriptItem } from './views';

/** The events that show in a transcript. */
export const shownTypes = [
  'messages-sent',
  'response-streamed',
  'response-finished',
  'request-retried',
  'command-started',
  'command-printed',
  'background-started',
  'background-printed',
  'background-ended',
  'real-files-changed',
  'call-finished',
  'guest-called',
  'output-dropped',
  'context-summarised',
  'gate-opened',
  'gate-answered',
  'session-forked',
  'run-started',
  'run-ended',
  'checkpoint-restored',
  'flush-committed',
  'lost',
  'tasks-delegated',
  'task-added',
  'task-started',
  'locks-released',
  'task-ended',
  'agent-restarted',
  'report-submitted',
  'task-checked',
  'review-submitted',
  'item-added',
  'thread-list',
  'item-popped',
] as const;

/** An event that shows in a transcript. */
export type ShownEvent = Logged<EventOf<(typeof shownTypes)[number]>>;

/** Turns a stretch of events, oldest first, into transcript items. */
export class TranscriptItems {
  private readonly items = new Map<string, TranscriptItem>();
  private streaming?: PartialResponse;
  /** The id of the last response's place, whose calls the next results answer. */
  private responded = '';
  /** The call whose command has started and not finished. */
  private running?: string;
  /** The `delegate` call whose tasks have not all ended. Unlike a command, it goes on with the next run. */
  private delegating?: string;
  /** The items of the background commands that have not ended, by the id of the place at which each started. */
  private readonly background = new Map<string, string>();
  private asked: Gate['kind'] = 'command';
  private readonly tasks: TaskNotices;

  /** `above` are the numbers of the session's task, if it has one. */
  constructor(above: readonly number[]) {
    this.tasks = new TaskNotices(above);
  }

  add(event: ShownEvent): void {
    switch (event.type) {
      case 'messages-sent':
        event.messages.forEach((message, index) =>
          this.put({ ...messageItem(`${placeId(event)}.${index}`, message, false), place: placeId(event) }),
        );
        break;
      case 'response-streamed':
        this.addBatch(event);
        break;
      case 'request-retried':
        this.items.delete(responseId(event.session, event.step));
        this.streaming = undefined;
        break;
      case 'response-finished':
        this.addResponse(event);
        break;
      case 'command-started':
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
      case 'call-finished': {
        const { callId, output, failed, changed } = event;
        this.running = this.delegating = undefined;
        this.updateCall(callId, { state: failed ? 'failed' : 'done', output, changed });
        break;
      }
      case 'guest-called':
        this.addGuestCall(event);
        break;
      case 'item-added':
      case 'thread-list':
        frameworkMessagesOf(event).forEach((message, index) =>
          putSavedMessage(this.items, placeId(event), index, message),
        );
        break;
      case 'tasks-delegated':
        this.delegating = event.origin.kind === 'call' ? event.origin.callId : undefined;
        break;
      case 'gate-opened':
        this.asked = event.kind;
        break;
      case 'run-started':
      case 'run-ended':
      case 'checkpoint-restored':
      case 'session-forked':
        this.cutShort();
        break;
      default:
    }
    const notice = this.tasks.of(event) ?? noticeOf(event, this.asked);
    if (notice) this.put({ id: placeId(event), place: placeId(event), kind: 'notice', ...notice });
  }

  /** The items. Unless a run is `live`, a response that has not finished never will. */
  finish(live: boolean): TranscriptItem[] {
    if (live) this.updateCall(this.delegating, { state: 'running' });
    else this.cutShort();
    return [...this.items.values()];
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
    for (const { id, name, input } of parts.filter((part) => part.type === 'tool-call')) {
      const subject = toolNamed(name)?.subject(input) ?? '';
      this.put({ id: `${place}.${id}`, place, kind: 'tool', name, subject, state: 'pending', output: '', changed: [] });
    }
  }

  private addGuestCall(event: Logged<EventOf<'guest-called'>>): void {
    const { guest: agent, name, subject, output, failed, changed, told } = event;
    const place = placeId(event);
    const state = failed ? 'failed' : 'done';
    this.put({ id: place, place, kind: 'tool', agent, name, subject, state, output, changed });
    told.forEach((message, index) => this.put({ ...messageItem(`${place}.${index}`, message, false), place }));
  }

  private updateCall(callId: string | undefined, change: Partial<Extract<TranscriptItem, { kind: 'tool' }>>): void {
    const item = callId === undefined ? undefined : this.items.get(`${this.responded}.${callId}`);
    if (item?.kind === 'tool') this.put({ ...item, ...change });
  }

  private updateBackground(id: string, change: { printed?: string; outcome?: string }): void {
    const item = this.items.get(this.background.get(id) ?? '');
    if (item?.kind === 'tool') this.put({ ...item, background: { printed: '', ...item.background, ...change } });
    if (change.outcome !== undefined) this.background.delete(id);
  }

  /** Marks what was under way when its run ended. */
  private cutShort(): void {
    if (this.streaming) this.put(responseItem(this.streaming, 'cut'));
    this.updateCall(this.running, { state: 'failed', output: 'This command was interrupted, so it may have run.' });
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
export function messageItem(id: string, message: InboxMessage, queued: boolean): TranscriptItem {
  if (message.from === 'greenroom') {
    return { id, kind: 'notice', level: 'info', text: `Told the agent: ${message.text.split('\n\n', 1)[0] ?? ''}` };
  }
  const attachments = message.attachments.map(({ path, lines }) => ({ path, lines }));
  return {
    id,
    kind: 'user',
    text: message.text,
    attachments,
    queued,
    ...(message.agent === undefined ? {} : { agent: message.agent }),
  };
}

function responseId(session: string, step: number): string {
  return `${placeId({ session, position: step })}.response`;
}
