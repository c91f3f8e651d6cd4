import type { EventOf } from '../model/events';
import type { Message, ToolCall } from '../model/message';
import { conversationOf, type RunState } from '../model/run-state';
import type { InboxMessage } from '../model/work';
import type { SessionLog } from '../storage/session-log';

const TYPES = ['messages-sent', 'response-finished', 'call-finished'] as const;

/** The messages of a session's requests, derived from its log. Each step reads only the events that are new. */
export class Conversation {
  private readonly messages: Message[] = [];
  private unanswered: ToolCall[] = [];
  private position = 0;

  constructor(
    private readonly log: SessionLog,
    private readonly session: string,
  ) {}

  /** The messages as of `state`, which must be later than the last one given, with no restore in between. */
  async upTo(state: RunState): Promise<Message[]> {
    for (const { after, through } of conversationOf(state)) {
      if (through <= this.position) continue;
      const range = { after: Math.max(after, this.position), through, types: TYPES };
      for (const event of await this.log.events(this.session, range)) this.add(event);
    }
    this.position = state.position;
    this.answerLost(this.unanswered.length);
    return [...this.messages];
  }

  private add(event: EventOf<(typeof TYPES)[number]>): void {
    if (event.type === 'call-finished') {
      this.answerLost(this.unanswered.findIndex(({ id }) => id === event.callId));
      if (this.unanswered[0]?.id === event.callId) this.answer(event);
      return;
    }
    this.answerLost(this.unanswered.length);
    if (event.type === 'messages-sent') {
      this.messages.push(...event.messages.map((message) => ({ role: 'user' as const, text: textOf(message) })));
      return;
    }
    this.messages.push({ role: 'assistant', model: event.model, parts: event.parts });
    this.unanswered = event.parts.filter((part) => part.type === 'tool-call');
  }

  /** Every call needs exactly one result, even where a repair of the store could not save it. */
  private answerLost(count: number): void {
    for (let left = count; left > 0; left--) this.answer({ output: 'The result of this call was lost.', failed: true });
  }

  private answer({ output, failed }: { readonly output: string; readonly failed: boolean }): void {
    const call = this.unanswered.shift();
    if (call) this.messages.push({ role: 'tool', callId: call.id, name: call.name, output, failed });
  }
}

function textOf(message: InboxMessage): string {
  if (message.from === 'greenroom') return `<greenroom>\n${message.text}\n</greenroom>`;
  const attachments = message.attachments.map(({ path, lines, text }) => {
    const range = lines ? ` lines="${lines.from}-${lines.to}"` : '';
    return `<attachment path=${JSON.stringify(path)}${range}>\n${text}\n</attachment>`;
  });
  return [message.text, ...attachments].join('\n\n');
}
