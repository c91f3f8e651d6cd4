import { clip } from '../agents/excerpt';
import { headlineOf } from '../agents/excerpt';
import { limits } from '../model/limits';
import type { FrameworkMessage } from '../model/saved-message';
import type { TranscriptItem } from './views';

type ToolItem = Extract<TranscriptItem, { kind: 'tool' }>;

/** Adds a message of another program's session to a transcript. A result goes into the row of its call. */
export function putSavedMessage(
  items: Map<string, TranscriptItem>,
  place: string,
  index: number,
  message: FrameworkMessage,
): void {
  const item = itemOf({ id: `${place}.${index}`, place }, message, items);
  if (item) items.set(item.id, item);
}

function itemOf(
  at: { readonly id: string; readonly place: string },
  message: FrameworkMessage,
  items: ReadonlyMap<string, TranscriptItem>,
): TranscriptItem | undefined {
  switch (message.role) {
    case 'user':
      return { ...at, kind: 'user', text: message.text, attachments: [], queued: false };
    case 'assistant':
      return message.text
        ? { ...at, kind: 'assistant', text: message.text, reasoning: '', state: 'complete' }
        : undefined;
    case 'system':
      return { ...at, kind: 'notice', level: 'info', text: `Told the agent: ${headlineOf(message.text)}` };
    case 'call':
      return { ...callItem(at, message), subject: headlineOf(message.input) };
    case 'result': {
      const call = [...items.values()].findLast((item) => isOpenCall(item, message.callId)) ?? callItem(at, message);
      return {
        ...call,
        state: message.failed ? 'failed' : 'done',
        output: clip(message.text, limits.outputCharacters),
      };
    }
  }
}

function callItem(at: { id: string; place: string }, { name, callId }: { name: string; callId: string }): ToolItem {
  const id = `${at.id}.${callId}`;
  return { ...at, id, kind: 'tool', name, subject: '', state: 'pending', output: '', changed: [] };
}

function isOpenCall(item: TranscriptItem, callId: string): item is ToolItem {
  return item.kind === 'tool' && item.state === 'pending' && item.id.endsWith(`.${callId}`);
}
