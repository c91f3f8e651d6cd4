import type { PartialResponse } from '../agents/run';
import { toolNamed } from '../agents/tools';
import type { EventOf, Logged } from '../model/events';
import type { InboxMessage } from '../model/work';
import type { TranscriptItem } from './views';

/** The events that show in a transcript. */
export const shownTypes = [
  'messages-sent',
  'response-streamed',
  'response-finished',
  'request-retried',
  'call-finished',
  'run-started',
  'run-ended',
  'checkpoint-restored',
  'flush-committed',
  'lost',
] as const;

/** An event that shows in a transcript. */
export type ShownEvent = Logged<EventOf<(typeof shownTypes)[number]>>;

/** Turns a stretch of events, oldest first, into transcript items. */
export class TranscriptItems {
  private readonly items = new Map<string, TranscriptItem>();
  private streaming?: PartialResponse;
  /** The position of the last response, whose calls the next results answer. */
  private responded = 0;

  add(event: ShownEvent): void {
    switch (event.type) {
      case 'messages-sent':
        event.messages.forEach((message, index) => this.put(messageItem(`${event.position}.${index}`, message, false)));
        break;
      case 'response-streamed':
        this.addBatch(event);
        break;
      case 'request-retried':
        this.items.delete(responseId(event.step));
        this.streaming = undefined;
        break;
      case 'response-finished':
        this.addResponse(event);
        break;
      case 'call-finished':
        this.addResult(event);
        break;
      case 'run-started':
      case 'run-ended':
      case 'checkpoint-restored':
        this.cutStream();
        break;
      default:
    }
    const notice = noticeOf(event);
    if (notice) this.put({ id: String(event.position), kind: 'notice', ...notice });
  }

  /** The items. Unless a run is `live`, a response that has not finished never will. */
  finish(live: boolean): TranscriptItem[] {
    if (!live) this.cutStream();
    return [...this.items.values()];
  }

  private addBatch({ step, text, reasoning }: EventOf<'response-streamed'>): void {
    const sofar = this.streaming?.step === step ? this.streaming : { text: '', reasoning: '' };
    this.streaming = { step, text: sofar.text + text, reasoning: sofar.reasoning + reasoning };
    this.put(responseItem(this.streaming, 'streaming'));
  }

  private addResponse({ step, parts, position }: Logged<EventOf<'response-finished'>>): void {
    const joined = (type: 'text' | 'reasoning'): string =>
      parts.flatMap((part) => (part.type === type && part.text ? [part.text] : [])).join('\n\n');
    const response = { step, text: joined('text'), reasoning: joined('reasoning') };
    if (response.text || response.reasoning) this.put(responseItem(response, 'complete'));
    this.streaming = undefined;
    this.responded = position;
    for (const { id, name, input } of parts.filter((part) => part.type === 'tool-call')) {
      const subject = toolNamed(name)?.subject(input) ?? '';
      this.put({ id: `${position}.${id}`, kind: 'tool', name, subject, state: 'pending', output: '', changed: [] });
    }
  }

  private addResult({ callId, output, failed, changed }: EventOf<'call-finished'>): void {
    const item = this.items.get(`${this.responded}.${callId}`);
    if (item?.kind === 'tool') this.put({ ...item, state: failed ? 'failed' : 'done', output, changed });
  }

  private cutStream(): void {
    if (this.streaming) this.put(responseItem(this.streaming, 'cut'));
    this.streaming = undefined;
  }

  private put(item: TranscriptItem): void {
    this.items.set(item.id, item);
  }
}

/** The item of a model's response, finished or not. */
export function responseItem(
  { step, text, reasoning }: PartialResponse,
  state: 'streaming' | 'complete' | 'cut',
): TranscriptItem {
  return { id: responseId(step), kind: 'assistant', text, reasoning, state };
}

/** The item of a message to the model. Of Greenroom's own, the first paragraph says enough. */
export function messageItem(id: string, message: InboxMessage, queued: boolean): TranscriptItem {
  if (message.from === 'greenroom') {
    return { id, kind: 'notice', level: 'info', text: `Told the agent: ${message.text.split('\n\n', 1)[0] ?? ''}` };
  }
  const attachments = message.attachments.map(({ path, lines }) => ({ path, lines }));
  return { id, kind: 'user', text: message.text, attachments, queued };
}

function noticeOf(event: ShownEvent): { level: 'info' | 'error'; text: string } | undefined {
  switch (event.type) {
    case 'request-retried':
      return { level: 'info', text: `${event.reason} Trying again in ${Math.ceil(event.delayMs / 1000)} s.` };
    case 'run-ended':
      return event.reason ? { level: event.status === 'failed' ? 'error' : 'info', text: event.reason } : undefined;
    case 'checkpoint-restored':
      return { level: 'info', text: `Restored the checkpoint: ${event.label}` };
    case 'flush-committed': {
      const files = `${event.written.length} ${event.written.length === 1 ? 'file' : 'files'}`;
      return { level: 'info', text: event.undo ? `Undid the flush of ${files}.` : `Flushed ${files}.` };
    }
    case 'lost':
      return { level: 'error', text: 'An event here was damaged, and a repair could not save it.' };
    default:
      return undefined;
  }
}

function responseId(step: number): string {
  return `step-${step}`;
}
