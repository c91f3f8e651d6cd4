/* Scripts that enforce what real servers do, as their sources, docs and issue threads describe it. */
import { createHash } from 'node:crypto';
import { event, type Json } from './model-protocols/protocol';
import type { SeenRequest, Step } from './model-server';

/** A server's refusal of a request, or undefined if it takes it. */
export type Rule = (request: SeenRequest) => Step | undefined;

/** A script that plays `steps` in turn to the requests that `rule` lets through, and keeps those. */
export function enforcing(rule: Rule, steps: Step[] = []) {
  const accepted: SeenRequest[] = [];
  const script = (request: SeenRequest) => rule(request) ?? steps[accepted.push(request) - 1] ?? { text: 'Done.' };
  return { script, accepted };
}

export function refusal(status: number, body: object): Step {
  return { raw: { status, body: JSON.stringify(body), headers: { 'content-type': 'application/json' } } };
}

export const refuse = (message: string, status = 400): Step => ({ error: { status, message } });

/** A Chat Completions stream of exactly these deltas. `last` is merged into its last chunk. */
export function chatStream(deltas: object[], last: object = {}): Step {
  const chunks = deltas.map((delta) => event({ choices: [{ delta }] }));
  return { raw: { body: chunks.join('') + event({ choices: [{ delta: {}, finish_reason: 'stop' }], ...last }) } };
}

export const assistantMessages = ({ body }: SeenRequest): Json[] =>
  body.messages.filter(({ role }: Json) => role === 'assistant');

/** The validator of mistral-common. */
export const mistral: Rule = ({ messages }) =>
  messages.some(({ role }, index) => role === 'user' && messages[index - 1]?.role === 'tool')
    ? refusal(400, {
        object: 'error',
        message: "Unexpected role 'user' after role 'tool'",
        type: 'invalid_request_message_order',
        code: '3230',
      })
    : undefined;

/** How llama.cpp reports a template's `raise_exception`. */
export function templateError(said: string): Step {
  const source = `While executing CallExpression at line 189, column 32 in source:\n...== 0) %}↵ {{- raise_exception('${said.slice(0, 38)}...`;
  const message = `\n------------\n${source}\n${' '.repeat(70)}^\nError: Jinja Exception: ${said}`;
  return refusal(500, { error: { code: 500, message, type: 'server_error' } });
}

/** The check in the chat templates of Mistral's models, which skips calls and their results. */
export const alternatingTemplate: Rule = ({ messages }) =>
  messages
    .filter(({ role, calls }) => role !== 'tool' && !calls)
    .some(({ role }, index) => (role === 'user') !== (index % 2 === 0))
    ? templateError(
        'After the optional system message, conversation roles must alternate user and assistant roles except for tool calls and results.',
      )
    : undefined;

export const nineCharacterIds: Rule = ({ messages }) =>
  messages.some(({ callId }) => callId !== undefined && !/^[a-z\d]{9}$/i.test(callId))
    ? templateError('Tool call IDs should be alphanumeric strings with length 9!')
    : undefined;

export const deepSeek: Rule = (request) =>
  assistantMessages(request).some((message) => message.tool_calls && typeof message.reasoning_content !== 'string')
    ? refuse('The `reasoning_content` in the thinking mode must be passed back to the API.')
    : undefined;

/** Gemini checks the first call of each step since the user last spoke. It has signed only with "signed". */
export const gemini: Rule = ({ body }) => {
  const turn: Json[] = body.messages.slice(body.messages.findLastIndex(({ role }: Json) => role === 'user'));
  const signatures = turn.flatMap(({ tool_calls: calls }) =>
    calls ? [calls[0].extra_content?.google.thought_signature] : [],
  );
  const invalid = (message: string) => refusal(400, [{ error: { code: 400, message, status: 'INVALID_ARGUMENT' } }]);
  if (signatures.includes(undefined)) {
    return invalid('Function call is missing a thought_signature in functionCall parts.');
  }
  const areValid = signatures.every((each) => each === 'signed' || each === 'skip_thought_signature_validator');
  return areValid ? undefined : invalid('Corrupted thought signature.');
};

/** A gateway to Claude, which caches up to each mark, reads the longest cached prefix, and counts a message as a token. */
export function cachingGateway(answersAs: string) {
  const cache = new Set<string>();
  return ({ body, system, messages }: SeenRequest): Step => {
    const said = [system, ...messages];
    const prefixes = said.map((_, index) => JSON.stringify(said.slice(0, index + 1)));
    const marks = prefixes.filter((_, index) => body.messages[index].content?.at(-1)?.cache_control);
    if (marks.length > 4) return refuse('A maximum of 4 blocks with cache_control may be provided.');
    const cached = marks.length === 0 ? 0 : prefixes.findLastIndex((prefix) => cache.has(prefix)) + 1;
    for (const prefix of marks) cache.add(prefix);
    const call = { id: `call_${said.length}`, function: { name: 'read_file', arguments: '{}' } };
    const usage = { prompt_tokens: said.length, prompt_tokens_details: { cached_tokens: cached } };
    return chatStream([{ tool_calls: [call] }], { model: answersAs, usage });
  };
}

/** A Claude that hides its thinking unless asked, and takes it back only under the system prompt that it was made with. */
export function newClaude(request: SeenRequest): Step {
  const { thinking } = request.body;
  const bound = `Thinking under ${createHash('sha256').update(request.system).digest('hex')}`;
  const drops =
    thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block' &&
    request.headers['anthropic-beta']?.includes('thinking-binding-controls');
  if (!drops && request.messages.some(({ reasoning }) => reasoning !== undefined && reasoning !== bound)) {
    return refuse('Invalid `signature` in `thinking` block. The block is bound to a different conversation.');
  }
  return { reasoning: thinking?.display === 'summarized' ? bound : undefined, text: 'Done.' };
}

/** A Claude from before adaptive thinking, which writes up to 64,000 tokens. */
export const olderClaude: Rule = ({ body: { thinking, output_config: config, max_tokens: limit } }) => {
  if (thinking?.block_binding) return refuse('thinking.adaptive.block_binding: Extra inputs are not permitted');
  if (thinking?.type === 'adaptive') return refuse('adaptive thinking is not supported on this model');
  if (config?.effort) return refuse('This model does not support the effort parameter.');
  if (limit > 64_000)
    return refuse(`max_tokens: ${limit} > 64000, which is the maximum allowed number of output tokens`);
  return thinking?.budget_tokens >= limit ? refuse('`max_tokens` must be greater than the budget') : undefined;
};

/** An OpenAI model that does not reason. */
export const plainOpenAi: Rule = ({ body }) => {
  if (body.reasoning?.effort)
    return refuse("Unsupported parameter: 'reasoning.effort' is not supported with this model.");
  if (body.reasoning) return refuse("Unsupported parameter: 'reasoning.summary' is not supported with this model.");
  return body.include ? refuse('Encrypted content is not supported with this model.') : undefined;
};
