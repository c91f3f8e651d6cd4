import * as z from 'zod';
import { parseJson } from '../../../../../../shared/errors';
import type { ModelAccess } from '../../events/messages';
import { chatRequest, COMPATIBLE, type ReasoningPlace } from './chat-request';
import { bearer, checkedFetch, endpointOf, linesOf } from './endpoint';
import { CutReply, ServerError } from './failures';
import { finishEvent, type Provider, type ProviderPrompt, type ReplyEvent, type SendControl } from './provider';
import { ThinkTags, withUnopenedThinking } from './think-tags';

/**
 * Any server that speaks Chat Completions, such as Ollama, LM Studio or OpenRouter. The AI SDK's package for them is not
 * used, because it loses reasoning that they need back, and many of them bend the format further than it allows.
 */
export function compatibleProvider(access: ModelAccess): Provider {
  const { model, baseUrl, apiKey } = endpointOf(access);
  async function* send(prompt: ProviderPrompt, { signal, onActivity }: SendControl): AsyncGenerator<ReplyEvent> {
    const response = await checkedFetch(`${baseUrl}/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...bearer(apiKey) },
      body: JSON.stringify(chatRequest(model, prompt)),
      signal,
    });
    yield* new ChatReply().events(linesOf(response, onActivity));
  }
  return { label: baseUrl, load: () => Promise.resolve(send), amend: withUnopenedThinking };
}

const optionalText = z.string().nullish();
const tokenCount = z.number().optional().catch(undefined);

const callPieceSchema = z.object({
  index: z.number().nullish(),
  id: z.coerce.string().nullish(),
  function: z.object({ name: optionalText, arguments: z.unknown().optional() }).nullish(),
  extra_content: z
    .object({ google: z.object({ thought_signature: optionalText }) })
    .nullish()
    .catch(undefined),
});

const reasoningDetailSchema = z.record(z.string(), z.json());

/** Mistral's way to send text and reasoning. */
const blockSchema = z.object({
  type: z.string(),
  text: optionalText.catch(undefined),
  thinking: z
    .array(z.object({ text: optionalText }))
    .optional()
    .catch(undefined),
});

const deltaSchema = z.object({
  content: z.union([z.string(), z.array(blockSchema)]).nullish(),
  refusal: optionalText.catch(undefined),
  reasoning_content: optionalText,
  reasoning: optionalText.catch(undefined),
  reasoning_details: z.array(reasoningDetailSchema).nullish().catch(undefined),
  tool_calls: z.array(callPieceSchema).nullish(),
});

const usageSchema = z.object({
  prompt_tokens: tokenCount,
  completion_tokens: tokenCount,
  total_tokens: tokenCount,
  prompt_tokens_details: z
    .object({ cached_tokens: tokenCount, cache_write_tokens: tokenCount })
    .nullish()
    .catch(undefined),
  /** DeepSeek's name for cached tokens. */
  prompt_cache_hit_tokens: tokenCount,
  /** Anthropic's names, which some gateways pass on. */
  cache_read_input_tokens: tokenCount,
  cache_creation_input_tokens: tokenCount,
  cost: z.number().optional().catch(undefined),
});

/** A chunk of a Chat Completions stream, or a whole reply, with everything optional that some server leaves out. */
const chunkSchema = z.object({
  model: optionalText.catch(undefined),
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        delta: deltaSchema.nullish(),
        message: deltaSchema.nullish(),
        finish_reason: optionalText,
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
  usage: usageSchema.nullish(),
});

type Chunk = z.infer<typeof chunkSchema>;

/** What a chunk adds to the reply. */
type Delta = z.infer<typeof deltaSchema>;

/** A part of a tool call, as it is streamed. */
type CallPiece = z.infer<typeof callPieceSchema>;

/** An entry of OpenRouter's `reasoning_details`. */
type ReasoningDetail = z.infer<typeof reasoningDetailSchema>;

/** A piece of the answer, or of reasoning with the place where it came. */
type Said = readonly ['text' | ReasoningPlace, string | null | undefined];

/** One reply of a compatible server, turned into events from however it came. */
class ChatReply {
  private readonly reasoningDetails: ReasoningDetail[] = [];
  private readonly calls = new CallAssembly();
  private readonly tags = new ThinkTags();
  private saying: Said[0] | undefined;
  private hasReasoned = false;
  private hasReasoningField = false;
  private model: string | undefined;
  private refused = false;
  private finishReason: string | undefined;
  private usage: Chunk['usage'];

  /** Reads line by line, since some servers leave out the blank line after an event, or name the wrong content type. */
  async *events(lines: AsyncIterable<string>): AsyncGenerator<ReplyEvent> {
    let streamed = false;
    let plain = '';
    for await (const line of lines) {
      const data = line.startsWith('data:') ? line.slice('data:'.length).trim() : undefined;
      if (data === '[DONE]') {
        this.finishReason ??= 'stop';
        break;
      }
      if (data) {
        streamed = true;
        yield* this.read(data);
      } else if (line.startsWith('error:')) {
        throw new ServerError(line.slice('error:'.length));
      } else if (!streamed && !/^(:|data:|event:|id:|retry:)/.test(line)) {
        plain += line;
      }
    }
    if (!streamed && plain.trim() !== '') yield* this.readWhole(plain);
    yield* this.ending();
  }

  private readWhole(json: string): ReplyEvent[] {
    if (!/"(choices|error)"/.test(json)) throw new ServerError(json, 200);
    this.finishReason = 'stop';
    return this.read(json);
  }

  /** Passes text and reasoning on at once, and keeps the rest for the end. */
  private read(json: string): ReplyEvent[] {
    const chunk = chunkSchema.parse(JSON.parse(json));
    const choice = chunk.choices?.[0];
    const error = chunk.error ?? choice?.error;
    if (error) throw new ServerError(JSON.stringify({ error }));
    if (choice?.finish_reason === 'error' || choice?.finish_reason === 'insufficient_system_resource') {
      throw new CutReply();
    }
    if (choice?.finish_reason) this.finishReason = choice.finish_reason;
    this.usage = chunk.usage ?? this.usage;
    this.model = chunk.model ?? this.model;

    const delta = choice?.delta ?? choice?.message ?? {};
    if (delta.refusal) this.refused = true;
    for (const piece of delta.tool_calls ?? []) this.calls.add(piece);
    for (const detail of delta.reasoning_details ?? []) this.addDetail(detail);
    if (typeof delta.reasoning_content === 'string') this.hasReasoningField = true;
    return proseIn(delta)
      .flatMap(([place, text]): Said[] => (place === 'text' && text ? this.tags.add(text) : [[place, text]]))
      .flatMap((said) => this.say(said));
  }

  private say([place, delta]: Said): ReplyEvent[] {
    if (!delta) return [];
    const kind = place === 'text' ? 'text' : 'reasoning';
    // Reasoning without a stored place came in `reasoning_content`.
    const providerMetadata =
      place === 'text' || place === 'reasoning_content' ? undefined : { [COMPATIBLE]: { place } };
    const start: ReplyEvent[] = this.saying === place ? [] : [{ type: `${kind}-start`, id: place, providerMetadata }];
    this.saying = place;
    this.hasReasoned ||= kind === 'reasoning';
    return [...start, { type: `${kind}-delta`, id: place, delta }];
  }

  private *ending(): Generator<ReplyEvent> {
    const { finishReason, reasoningDetails, usage } = this;
    if (finishReason === undefined) throw new CutReply();
    yield* this.tags.end().flatMap((held) => this.say(held));
    // DeepSeek wants the field back even if it came empty.
    if (this.hasReasoningField && !this.hasReasoned) {
      yield {
        type: 'reasoning-start',
        id: 'empty',
        providerMetadata: { [COMPATIBLE]: { place: 'reasoning_content' } },
      };
    }
    for (const { id, name, json, signature } of this.calls.whole()) {
      const providerMetadata = signature ? { [COMPATIBLE]: { thoughtSignature: signature } } : undefined;
      yield { type: 'tool-call', toolCallId: id, toolName: name, input: json, providerMetadata };
    }
    // OpenRouter's signed reasoning travels on a reasoning part without text.
    if (reasoningDetails.length > 0)
      yield { type: 'reasoning-start', id: 'details', providerMetadata: { [COMPATIBLE]: { reasoningDetails } } };
    const withheld = finishReason === 'content_filter' || (finishReason === 'stop' && this.refused);
    yield { type: 'response-metadata', modelId: this.model };
    yield finishEvent(withheld ? 'content-filter' : finishReason === 'length' ? 'length' : 'stop', countsOf(usage));
  }

  /** Reasoning is streamed in pieces, but its signature is for the whole text. */
  private addDetail(detail: ReasoningDetail): void {
    const last = this.reasoningDetails.at(-1);
    const continues = last && last.type === detail.type && last.index === detail.index;
    if (!continues || detail.type === 'reasoning.encrypted') {
      this.reasoningDetails.push(detail);
      return;
    }
    for (const field of ['text', 'summary', 'signature']) {
      const [before, piece] = [last[field], detail[field]];
      if (typeof piece === 'string') last[field] = typeof before === 'string' ? before + piece : piece;
    }
  }
}

/** The counts with the cache as a part of the input, and reasoning as a part of the output, however the server adds them up. */
function countsOf(usage: Chunk['usage']): Parameters<typeof finishEvent>[1] {
  if (!usage) return {};
  const { prompt_tokens: prompt = 0, completion_tokens: completion = 0, total_tokens: total = 0, cost } = usage;
  const details = usage.prompt_tokens_details;
  const cacheRead = details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cache_read_input_tokens ?? 0;
  const cacheWrite = details?.cache_write_tokens ?? usage.cache_creation_input_tokens ?? 0;
  const cache = cacheRead + cacheWrite;
  // A gateway may pass on Anthropic's count of the input, which leaves the cache out.
  const input = cache > prompt || total === prompt + cache + completion ? prompt + cache : prompt;
  // Gemini and xAI bill reasoning as output, but count it only in the total.
  const output = input > 0 ? Math.max(completion, total - input) : completion;
  return { input, output, cacheRead, cacheWrite, cost };
}

function proseIn({ reasoning_content, reasoning, content, refusal }: Delta): Said[] {
  const blocks: Exclude<Delta['content'], string | null | undefined> =
    typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  return [
    reasoning_content ? ['reasoning_content', reasoning_content] : ['reasoning', reasoning],
    ...blocks.map(({ type, text, thinking = [] }): Said =>
      type === 'text' ? ['text', text] : ['blocks', thinking.map((piece) => piece.text ?? '').join('')],
    ),
    ['text', refusal],
  ];
}

/** A tool call, or as much of it as has come. */
interface AssembledCall {
  readonly index: number | undefined;
  id: string;
  name: string;
  json: string;
  /** Gemini's signature of the reasoning behind the call. */
  signature: string | undefined;
}

/** Puts streamed tool calls together, without trusting ids and indexes to be there or to differ. */
class CallAssembly {
  private readonly calls: AssembledCall[] = [];

  add(streamed: CallPiece): void {
    const piece = pieceOf(streamed);
    const call = this.latestLike(piece);
    if (!call) {
      this.calls.push(piece);
    } else if (repeats(call, piece)) {
      call.signature ??= piece.signature;
    } else if (startsAnother(call, piece)) {
      this.calls.push({ ...piece, name: piece.name || call.name });
    } else {
      call.id ||= piece.id;
      call.name ||= piece.name;
      call.json += piece.json;
      call.signature ??= piece.signature;
    }
  }

  whole(): AssembledCall[] {
    return this.calls
      .filter(({ name, json }) => name !== '' || json !== '')
      .map((call) => ({ ...call, name: call.name || 'unnamed' }));
  }

  private latestLike(piece: AssembledCall): AssembledCall | undefined {
    const candidates = this.calls.filter(({ index }) => piece.index === undefined || index === piece.index);
    return candidates.findLast(({ id }) => id !== '' && id === piece.id) ?? candidates.at(-1);
  }
}

function pieceOf({ index, id, function: called, extra_content: extra }: CallPiece): AssembledCall {
  const given = called?.arguments ?? '';
  const json = typeof given === 'string' ? given : JSON.stringify(given);
  const signature = extra?.google.thought_signature ?? undefined;
  return { index: index ?? undefined, id: id ?? '', name: called?.name?.trim() ?? '', json, signature };
}

/** Some servers send a call once more, whole, after its pieces. */
function repeats(call: AssembledCall, piece: AssembledCall): boolean {
  return (
    piece.id !== '' && piece.id === call.id && piece.name === call.name && piece.json === call.json && isJson(call.json)
  );
}

function startsAnother(call: AssembledCall, piece: AssembledCall): boolean {
  const differ = (a: string, b: string): boolean => a !== '' && b !== '' && a !== b;
  if (differ(call.name, piece.name)) return true;
  if (differ(call.id, piece.id) && call.name !== '' && piece.name !== '') return true;
  return piece.json.trimStart().startsWith('{') && isJson(call.json);
}

function isJson(text: string): boolean {
  return parseJson(text) !== undefined;
}
