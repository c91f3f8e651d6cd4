import type { SharedV3ProviderMetadata as ProviderMetadata } from '@ai-sdk/provider';
import * as z from 'zod';
import type { ResponsePart, ToolCall } from '../../model/message';
import { CallIds } from './call-ids';
import type { ReplyEvent } from './provider';

type Prose = Exclude<ResponsePart, ToolCall>;

const argumentsSchema = z.record(z.string(), z.json());

/** Gathers the events of a stream into parts that survive JSON unchanged. */
export class ResponseParts {
  private readonly parts: ResponsePart[] = [];
  private readonly openProse = new Map<string, Prose>();
  private readonly openCalls = new Map<string, ToolCall>();
  private readonly ids = new CallIds();

  add(event: ReplyEvent): void {
    switch (event.type) {
      case 'text-start':
      case 'reasoning-start':
        keepMetadata(
          this.startProse(event.type === 'text-start' ? 'text' : 'reasoning', event.id),
          event.providerMetadata,
        );
        return;
      case 'text-delta':
      case 'text-end':
        this.extend('text', event);
        return;
      case 'reasoning-delta':
      case 'reasoning-end':
        this.extend('reasoning', event);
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

  private extend(
    type: Prose['type'],
    event: { id: string; delta?: string; providerMetadata?: ProviderMetadata },
  ): void {
    // A server may leave out a part's start, and what it then says has already been shown.
    const part = this.openProse.get(`${type} ${event.id}`) ?? (event.delta && this.startProse(type, event.id));
    if (!part) return;
    part.text += event.delta ?? '';
    keepMetadata(part, event.providerMetadata);
  }

  private startProse(type: Prose['type'], id: string): Prose {
    const part: Prose = { type, text: '' };
    this.parts.push(part);
    this.openProse.set(`${type} ${id}`, part);
    return part;
  }

  private startCall(id: string, name: string): ToolCall {
    const problem = 'The response ended before the arguments did.';
    const call: ToolCall = { type: 'tool-call', id: this.ids.claim(id), name, input: {}, problem };
    this.parts.push(call);
    return call;
  }
}

function readArguments(call: ToolCall, json: string): void {
  try {
    call.input = argumentsSchema.parse(JSON.parse(json.trim() || '{}', refusePrototypes) ?? {});
    delete call.problem;
  } catch {
    const shown = json.length > 200 ? `${json.slice(0, 100)} … ${json.slice(-100)}` : json;
    call.problem = `The arguments are not one complete JSON object: ${shown}`;
  }
}

/** Code that copies such a key would change what an object inherits. */
function refusePrototypes(key: string, value: unknown): unknown {
  if (key === '__proto__' || key === 'prototype') throw new SyntaxError(`The key ${key} is not allowed.`);
  return value;
}

function keepMetadata(part: ResponsePart, metadata: ProviderMetadata | undefined): void {
  if (metadata) part.providerOptions = JSON.parse(JSON.stringify(metadata)) as ResponsePart['providerOptions'];
}
