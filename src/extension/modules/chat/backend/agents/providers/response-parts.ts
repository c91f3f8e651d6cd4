import type { ProviderMetadata, TextStreamPart, ToolSet } from 'ai';
import { z } from 'zod';
import type { ResponsePart, ToolCall } from '../../model/message';
import { CallIds } from './call-ids';

type Prose = Exclude<ResponsePart, ToolCall>;

const argumentsSchema = z.record(z.string(), z.json());

/** Gathers the events of a stream into parts that survive JSON unchanged. */
export class ResponseParts {
  private readonly parts: ResponsePart[] = [];
  private readonly openProse = new Map<string, Prose>();
  private readonly openCalls = new Map<string, ToolCall>();
  private readonly ids = new CallIds();

  add(event: TextStreamPart<ToolSet>): void {
    switch (event.type) {
      case 'text-start':
      case 'reasoning-start': {
        const part: Prose = { type: event.type === 'text-start' ? 'text' : 'reasoning', text: '' };
        this.parts.push(part);
        this.openProse.set(`${part.type} ${event.id}`, part);
        keepMetadata(part, event.providerMetadata);
        return;
      }
      case 'text-delta':
      case 'text-end':
        this.extend(`text ${event.id}`, event);
        return;
      case 'reasoning-delta':
      case 'reasoning-end':
        this.extend(`reasoning ${event.id}`, event);
        return;
      case 'tool-input-start':
        this.openCalls.set(event.id, this.startCall(event.id, event.toolName));
        return;
      case 'tool-call': {
        const call = this.openCalls.get(event.toolCallId) ?? this.startCall(event.toolCallId, event.toolName);
        this.openCalls.delete(event.toolCallId);
        readArguments(call, event.input);
        keepMetadata(call, event.providerMetadata);
        return;
      }
      default:
        return;
    }
  }

  whole(): ResponsePart[] {
    // Reasoning without text still carries a signature.
    return this.parts.filter(
      (part) => part.type === 'tool-call' || part.text !== '' || (part.type === 'reasoning' && part.providerOptions),
    );
  }

  private extend(key: string, event: { text?: string; providerMetadata?: ProviderMetadata }): void {
    const part = this.openProse.get(key);
    if (!part) return;
    part.text += event.text ?? '';
    keepMetadata(part, event.providerMetadata);
  }

  private startCall(id: string, name: string): ToolCall {
    const problem = 'The response ended before the arguments did.';
    const call: ToolCall = { type: 'tool-call', id: this.ids.claim(id), name, input: {}, problem };
    this.parts.push(call);
    return call;
  }
}

/** `input` is the parsed arguments, or their text where the package could not parse it. */
function readArguments(call: ToolCall, input: unknown): void {
  const isEmpty = input === null || (typeof input === 'string' && input.trim() === '');
  const parsed = argumentsSchema.safeParse(isEmpty ? {} : input);
  if (parsed.success) {
    call.input = parsed.data;
    delete call.problem;
    return;
  }
  const text = typeof input === 'string' ? input : JSON.stringify(input);
  const shown = text.length > 200 ? `${text.slice(0, 100)} … ${text.slice(-100)}` : text;
  call.problem = `The arguments are not one complete JSON object: ${shown}`;
}

function keepMetadata(part: ResponsePart, metadata: ProviderMetadata | undefined): void {
  if (metadata) part.providerOptions = JSON.parse(JSON.stringify(metadata)) as ResponsePart['providerOptions'];
}
