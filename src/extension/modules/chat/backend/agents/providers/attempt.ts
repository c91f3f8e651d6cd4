import { limits } from '../../model/limits';
import { CutReply, EndlessReply, SilentServer } from './failure';
import type { ModelResponse, RequestControl } from './model';
import type { ProviderPrompt } from './prompt';
import type { Provider, ReplyEvent } from './provider';
import { ResponseParts } from './response-parts';
import { untilAborted } from './until-aborted';

/** Sends `prompt` once. Whatever this throws is for `diagnose` to explain. */
export async function attempt(
  provider: Provider,
  prompt: ProviderPrompt,
  control: RequestControl,
  silenceMs: number,
): Promise<ModelResponse> {
  const send = await provider.load();
  control.signal.throwIfAborted();

  const ended = new AbortController();
  const { signal } = ended;
  control.signal.addEventListener('abort', () => ended.abort(), { signal });
  const silence = setTimeout(() => ended.abort(new SilentServer()), silenceMs);
  const onActivity = (): void => {
    if (!signal.aborted) silence.refresh();
  };
  try {
    return await untilAborted(signal, () => collect(send(prompt, { signal, onActivity }), control, signal));
  } finally {
    clearTimeout(silence);
    ended.abort();
  }
}

async function collect(
  reply: AsyncIterable<ReplyEvent>,
  control: RequestControl,
  signal: AbortSignal,
): Promise<ModelResponse> {
  const parts = new ResponseParts();
  let characters = 0;
  for await (const event of reply) {
    signal.throwIfAborted();
    characters += charactersIn(event);
    if (characters > limits.replyCharacters)
      throw new EndlessReply(`${limits.replyCharacters.toLocaleString('en-US')} characters`);
    parts.add(event);
    if (event.type === 'text-delta' && event.delta !== '') control.onDelta('text', event.delta);
    if (event.type === 'reasoning-delta' && event.delta !== '') control.onDelta('reasoning', event.delta);
    if (event.type !== 'finish') continue;

    const { unified, raw } = event.finishReason;
    if (unified === 'error' || (unified === 'other' && raw === undefined)) break;
    return {
      parts: parts.whole(),
      usage: { inputTokens: event.usage.inputTokens.total ?? 0, outputTokens: event.usage.outputTokens.total ?? 0 },
      finish: unified === 'length' ? 'length' : unified === 'content-filter' ? 'filtered' : 'done',
    };
  }
  throw new CutReply();
}

function charactersIn(event: ReplyEvent): number {
  if (event.type === 'tool-call') return event.toolName.length + event.input.length;
  return event.type === 'text-delta' || event.type === 'reasoning-delta' ? event.delta.length : 0;
}
