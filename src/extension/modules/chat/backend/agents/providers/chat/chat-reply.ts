import { Readable } from 'node:stream';
import { CutReply, ServerError } from '../failure';
import { CallAssembly } from './call-assembly';
import { chunkSchema, type Chunk, type ReasoningDetail } from './chunk';

/** One reply of a compatible server, rewritten from however it came into the stream that the `ai` package expects. */
export class ChatReply {
  /** Complete once the stream has ended. */
  readonly reasoningDetails: ReasoningDetail[] = [];
  private readonly calls = new CallAssembly();
  private finishReason: string | undefined;
  private usage: Chunk['usage'];

  straighten(response: Response): Response {
    const events = Readable.from(this.events(response), { objectMode: false });
    return new Response(Readable.toWeb(events), { headers: { 'content-type': 'text/event-stream' } });
  }

  // Read by the line, since some servers leave out the blank line after an event, or name the wrong content type.
  private async *events(response: Response): AsyncGenerator<string> {
    let streamed = false;
    let plain = '';
    for await (const line of linesOf(response)) {
      const data = line.startsWith('data:') ? line.slice('data:'.length).trim() : undefined;
      if (data === '[DONE]') {
        this.finishReason ??= 'stop';
        break;
      }
      if (data) {
        streamed = true;
        yield this.read(data);
      } else if (line.startsWith('error:')) {
        throw new ServerError(line.slice('error:'.length));
      } else if (!streamed && !/^(:|data:|event:|id:|retry:)/.test(line)) {
        plain += line;
      }
    }
    if (!streamed && plain.trim() !== '') yield this.readWhole(plain);
    if (this.finishReason === undefined) throw new CutReply();
    const choice = { delta: { tool_calls: this.calls.whole() }, finish_reason: this.finishReason };
    yield event({ choices: [choice], usage: this.usage });
  }

  private readWhole(json: string): string {
    if (!/"(choices|error)"/.test(json)) throw new ServerError(json, 200);
    this.finishReason = 'stop';
    return this.read(json);
  }

  /** Passes text and reasoning on at once, and keeps the rest for the last event. */
  private read(json: string): string {
    const chunk = chunkSchema.parse(JSON.parse(json));
    const choice = chunk.choices?.[0];
    const error = chunk.error ?? choice?.error;
    if (error) throw new ServerError(JSON.stringify({ error }));
    if (choice?.finish_reason === 'error' || choice?.finish_reason === 'insufficient_system_resource') {
      throw new CutReply();
    }
    if (choice?.finish_reason) this.finishReason = choice.finish_reason;
    this.usage = chunk.usage ?? this.usage;

    const { tool_calls: pieces, reasoning_details: details, ...delta } = choice?.delta ?? choice?.message ?? {};
    for (const piece of pieces ?? []) this.calls.add(piece);
    for (const detail of details ?? []) this.addDetail(detail);
    return event({ choices: [{ delta }] });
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

async function* linesOf(response: Response): AsyncGenerator<string> {
  let unfinished = '';
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = text.split(/[\r\n]/);
    lines[0] = unfinished + (lines[0] ?? '');
    unfinished = lines.pop() ?? '';
    yield* lines;
  }
  yield unfinished;
}

function event(chunk: Chunk): string {
  return `data: ${JSON.stringify(chunk)}\n\n`;
}
