import type { RequestView, SessionView, TranscriptItem } from '../../extension/modules/chat/backend';
import { pick } from './pick';

/** A session, as `sessions` lists it. */
export function sessionJson(session: SessionView): object {
  return {
    ...pick(session, 'id', 'title', 'status', 'reason', 'updatedAt', 'stagedFiles', 'conflicts'),
    ...pick(session, 'pinned', 'parent', 'source', 'usage'),
  };
}

/** Which session a result is about, and how it stands. */
export function headingJson({ id, title, status, reason }: SessionView): object {
  return { session: id, title, status, reason };
}

/** One row of a conversation. */
export function itemJson(item: TranscriptItem): object {
  switch (item.kind) {
    case 'user':
      return pick(item, 'kind', 'place', 'agent', 'text');
    case 'tool':
      return pick(item, 'kind', 'place', 'agent', 'name', 'subject', 'state', 'output', 'changed');
    case 'assistant':
    case 'notice':
      return pick(item, 'kind', 'place', 'text');
  }
}

/** What a model was sent, with one message for each text, call and result. */
export function requestJson({ model, system, tools, messages }: RequestView): object {
  return {
    ...pick(model, 'provider', 'model'),
    system,
    tools: tools.map((tool) => pick(tool, 'name', 'description', 'inputSchema')),
    messages: messages.flatMap(messageJson),
  };
}

function messageJson(message: RequestView['messages'][number]): object[] {
  switch (message.role) {
    case 'user':
      return [{ kind: 'user', text: message.text }];
    case 'tool':
      return [{ kind: 'result', name: message.name, text: message.output }];
    case 'assistant':
      return message.parts.map((part) =>
        part.type === 'tool-call'
          ? { kind: 'call', name: part.name, input: part.input }
          : { kind: part.type === 'text' ? 'assistant' : 'reasoning', text: part.text },
      );
  }
}
