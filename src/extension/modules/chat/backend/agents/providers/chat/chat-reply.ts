import { CutReply, ServerError } from '../failure';
import { finishEvent, type ReplyEvent } from '../provider';
import { CallAssembly } from './call-assembly';
import { SIGNATURES } from './chat-request';
import { chunkSchema, type Chunk, type Delta, type ReasoningDetail } from './chunk';

type ProseKind = 'text' | 'reasoning';

/** One reply of a compatible server, turned into events from however it came. */
export class ChatReply {
  private readonly reasoningDetails: ReasoningDetail[] = [];
  private readonly calls = new CallAssembly();
  private saying: ProseKind | undefined;
  private refused = false;
  private finishReason: string | undefined;
  private usage: Chunk['usage'];

  /** It goes by the line, since some servers leave out the blank line after an event, or name the wrong content type. */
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

    const delta = choice?.delta ?? choice?.message ?? {};
    if (delta.refusal) this.refused = true;
    for (const piece of delta.tool_calls ?? []) this.calls.add(piece);
    for (const detail of delta.reasoning_details ?? []) this.addDetail(detail);
    return proseIn(delta).flatMap(([kind, text]) => (text ? this.say(kind, text) : []));
  }

  private say(kind: ProseKind, delta: string): ReplyEvent[] {
    const start: ReplyEvent[] = this.saying === kind ? [] : [{ type: `${kind}-start`, id: kind }];
    this.saying = kind;
    return [...start, { type: `${kind}-delta`, id: kind, delta }];
  }

  private *ending(): Generator<ReplyEvent> {
    const { finishReason, reasoningDetails, usage } = this;
    if (finishReason === undefined) throw new CutReply();
    for (const { id, name, json, signature } of this.calls.whole()) {
      const providerMetadata = signature ? { [SIGNATURES]: { thoughtSignature: signature } } : undefined;
      yield { type: 'tool-call', toolCallId: id, toolName: name, input: json, providerMetadata };
    }
    // OpenRouter's signed reasoning travels on a reasoning part without text.
    if (reasoningDetails.length > 0)
      yield { type: 'reasoning-start', id: 'details', providerMetadata: { [SIGNATURES]: { reasoningDetails } } };
    const withheld = finishReason === 'content_filter' || (finishReason === 'stop' && this.refused);
    yield finishEvent(withheld ? 'content-filter' : finishReason === 'length' ? 'length' : 'stop', {
      input: usage?.prompt_tokens ?? undefined,
      output: usage?.completion_tokens ?? undefined,
    });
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

function proseIn({ reasoning_content, reasoning, content, refusal }: Delta): [ProseKind, string | null | undefined][] {
  const blocks: Exclude<Delta['content'], string | null | undefined> =
    typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  return [
    ['reasoning', reasoning_content ?? reasoning],
    ...blocks.map(({ type, text, thinking = [] }): [ProseKind, typeof text] =>
      type === 'text' ? ['text', text] : ['reasoning', thinking.map((piece) => piece.text ?? '').join('')],
    ),
    ['text', refusal],
  ];
}
