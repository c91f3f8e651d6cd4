import {
  event,
  pieces,
  signature,
  signedReasoning,
  textOf,
  type Json,
  type Protocol,
  type SeenMessage,
} from './protocol';

/** Anthropic's Messages. */
export const anthropic: Protocol = {
  name: 'anthropic',

  read(body) {
    const messages: SeenMessage[] = body.messages.flatMap((message: Json) => {
      const blocks = Array.isArray(message.content) ? message.content : [{ type: 'text', text: message.content }];
      if (blocks.length === 0) throw new Error('All messages must have non-empty content.');
      for (const block of blocks) checkBlock(body.model, block);
      return message.role === 'assistant' ? [readAssistant(blocks)] : blocks.map(readUserBlock);
    });
    const ids = messages.flatMap((message) => message.calls ?? []).map((call) => call.id);
    if (new Set(ids).size < ids.length) throw new Error('`tool_use` ids must be unique.');
    return { system: textOf(body.system), messages, tools: (body.tools ?? []).map((tool: Json) => tool.name) };
  },

  stream({ id, model, text, reasoning, calls, usage, finish }) {
    let blocks = 0;
    const block = (start: object, deltas: object[]) => {
      const index = blocks++;
      return [
        event({ type: 'content_block_start', index, content_block: start }),
        ...deltas.map((delta) => event({ type: 'content_block_delta', index, delta })),
        event({ type: 'content_block_stop', index }),
      ];
    };
    const started = { id: `msg_${id}`, model, role: 'assistant', usage: { input_tokens: usage.inputTokens } };
    const head = [event({ type: 'message_start', message: started }), event({ type: 'ping' })];
    if (reasoning) {
      const deltas = pieces(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking }));
      const signed = { type: 'signature_delta', signature: signature(model, reasoning) };
      head.push(...block({ type: 'thinking', thinking: '' }, [...deltas, signed]));
    }
    if (text) {
      const deltas = pieces(text).map((piece) => ({ type: 'text_delta', text: piece }));
      head.push(...block({ type: 'text', text: '' }, deltas));
    }
    const reason = { length: 'max_tokens', filtered: 'refusal', done: calls.length > 0 ? 'tool_use' : 'end_turn' };
    const tail = [
      ...calls.flatMap((call) =>
        block(
          { type: 'tool_use', id: call.id, name: call.tool, input: {} },
          pieces(call.json).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
        ),
      ),
      event({
        type: 'message_delta',
        delta: { stop_reason: reason[finish ?? 'done'] },
        usage: { output_tokens: usage.outputTokens },
      }),
      event({ type: 'message_stop' }),
    ];
    return { head, tail };
  },

  errorBody: ({ message, code }) => ({ type: 'error', error: { type: code ?? 'invalid_request_error', message } }),
};

function checkBlock(model: string, block: Json) {
  if (block.type === 'text' && block.text.trim() === '') throw new Error('Text content blocks must be non-empty.');
  if (block.type === 'thinking' && signedReasoning(model, block.signature) !== block.thinking) {
    throw new Error('`thinking` blocks cannot be modified.');
  }
  if (block.type !== 'tool_use') return;
  if (!/^[\w-]+$/.test(block.id)) throw new Error('tool_use.id: String should match pattern ^[a-zA-Z0-9_-]+$');
  if (block.input?.constructor !== Object) throw new Error('tool_use.input: Input should be a valid dictionary');
}

function readAssistant(blocks: Json[]): SeenMessage {
  const seen: SeenMessage = { role: 'assistant', text: textOf(blocks) };
  for (const block of blocks) {
    if (block.type === 'thinking') seen.reasoning = (seen.reasoning ?? '') + block.thinking;
    if (block.type === 'tool_use') (seen.calls ??= []).push({ id: block.id, tool: block.name, args: block.input });
  }
  return seen;
}

function readUserBlock(block: Json): SeenMessage {
  return block.type === 'tool_result'
    ? { role: 'tool', text: textOf(block.content), callId: block.tool_use_id }
    : { role: 'user', text: block.text ?? '' };
}
