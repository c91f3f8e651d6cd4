import { chat } from './chat';
import { event, pieces, signature, signedReasoning, textOf } from './protocol';
import type { Json, Protocol, SeenMessage } from './protocol';

/** OpenAI's Responses, for a client that stores nothing on the server. */
export const responses: Protocol = {
  name: 'responses',

  read(body) {
    const system: string[] = body.instructions ? [body.instructions] : [];
    const messages: SeenMessage[] = [];
    const tools: Json[] = [...(body.tools ?? [])];
    // One assistant message is a run of items.
    const assistant = () => {
      if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', text: '' });
      return messages.at(-1)!;
    };
    for (const [index, item] of body.input.entries()) {
      if (item.call_id?.length > 64) throw new Error("Invalid 'call_id': string too long.");
      if (item.type === 'additional_tools') {
        tools.push(...item.tools);
      } else if (item.role === 'system' || item.role === 'developer') {
        system.push(textOf(item.content));
      } else if (item.role === 'user') {
        messages.push({ role: 'user', text: textOf(item.content) });
      } else if (item.role === 'assistant') {
        assistant().text += textOf(item.content);
      } else if (item.type === 'reasoning') {
        if (!body.input[index + 1] || body.input[index + 1].role === 'user') {
          throw new Error("An item of type 'reasoning' was provided without its required following item.");
        }
        assistant().reasoning = signedReasoning(body.model, item.encrypted_content);
      } else if (item.type === 'function_call') {
        (assistant().calls ??= []).push({ id: item.call_id, tool: item.name, args: JSON.parse(item.arguments) });
      } else if (item.type === 'custom_tool_call') {
        (assistant().calls ??= []).push({ id: item.call_id, tool: item.name, args: item.input });
      } else if (item.type === 'function_call_output' || item.type === 'custom_tool_call_output') {
        messages.push({ role: 'tool', text: textOf(item.output), callId: item.call_id });
      } else {
        throw new Error(`Item '${item.id}' not found. Items are not persisted when store is set to false.`);
      }
    }
    return { system: system.join('\n'), messages, tools: tools.map((tool: Json) => tool.name) };
  },

  stream({ id, model, text, reasoning, calls, usage, finish }) {
    let items = 0;
    const item = (started: Json, events: object[], done: object) => {
      const at = { output_index: items++ };
      return [
        event({ type: 'response.output_item.added', ...at, item: started }),
        ...events.map((inner) => event({ ...inner, ...at, item_id: started.id })),
        event({ type: 'response.output_item.done', ...at, item: { ...started, status: 'completed', ...done } }),
      ];
    };
    const deltas = (kind: string, whole: string) =>
      pieces(whole).map((delta) => ({ type: `response.${kind}.delta`, delta }));

    const head = [event({ type: 'response.created', response: { id: `resp_${id}`, created_at: 0, model } })];
    if (reasoning) {
      const summary = [
        { type: 'response.reasoning_summary_part.added' },
        ...deltas('reasoning_summary_text', reasoning),
        { type: 'response.reasoning_summary_part.done' },
      ].map((inner) => ({ ...inner, summary_index: 0 }));
      const done = { encrypted_content: signature(model, reasoning) };
      head.push(...item({ type: 'reasoning', id: `rs_${id}` }, summary, done));
    }
    if (text) {
      const done = { content: [{ type: 'output_text', text, annotations: [] }] };
      head.push(...item({ type: 'message', id: `msg_${id}`, role: 'assistant' }, deltas('output_text', text), done));
    }
    const tail = calls.flatMap((call, index) =>
      call.isCustom
        ? item(
            { type: 'custom_tool_call', id: `ctc_${id}_${index}`, call_id: call.id, name: call.tool, input: '' },
            deltas('custom_tool_call_input', call.json),
            { input: call.json },
          )
        : item(
            { type: 'function_call', id: `fc_${id}_${index}`, call_id: call.id, name: call.tool, arguments: '' },
            deltas('function_call_arguments', call.json),
            { arguments: call.json, status: finish && index === calls.length - 1 ? 'incomplete' : 'completed' },
          ),
    );
    const response = {
      id: `resp_${id}`,
      incomplete_details: finish ? { reason: finish === 'length' ? 'max_output_tokens' : 'content_filter' } : null,
      usage: {
        input_tokens: usage.inputTokens,
        output_tokens: usage.outputTokens,
        total_tokens: usage.inputTokens + usage.outputTokens,
      },
    };
    return { head, tail: [...tail, event({ type: finish ? 'response.incomplete' : 'response.completed', response })] };
  },

  errorBody: chat.errorBody,
};
