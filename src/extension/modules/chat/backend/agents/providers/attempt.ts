import type { LanguageModelV3Middleware, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { TextStreamPart, ToolSet } from 'ai';
import { CutReply, ServerError, SilentServer } from './failure';
import type { ModelResponse, RequestControl } from './model';
import type { Prompt } from './prompt';
import type { Provider } from './provider';
import { ResponseParts } from './response-parts';
import { untilAborted } from './until-aborted';

/** Sends `prompt` once. Whatever this throws is for `diagnose` to explain. */
export async function attempt(
  provider: Provider,
  prompt: Prompt,
  control: RequestControl,
  silenceMs: number,
): Promise<ModelResponse> {
  let silence: NodeJS.Timeout | undefined;
  const onActivity = (): void => void silence?.refresh();
  const [ai, { model, middleware }] = await Promise.all([import('ai'), provider.connect(onActivity)]);
  control.signal.throwIfAborted();

  const ended = new AbortController();
  const { signal } = ended;
  control.signal.addEventListener('abort', () => ended.abort(), { signal });
  silence = setTimeout(() => ended.abort(new SilentServer()), silenceMs);
  try {
    const { fullStream } = ai.streamText({
      model: ai.wrapLanguageModel({
        model,
        middleware: [withoutWarnings, { specificationVersion: 'v3', ...middleware }],
      }),
      system: prompt.system,
      // Given as `messages`, the whole conversation would be checked against a schema again at every step, which
      // costs more than all the rest of the step. Ours come from the log, which has checked them.
      prompt: 'Replaced by prepareStep.',
      prepareStep: () => ({ messages: prompt.messages }),
      tools: Object.fromEntries(
        prompt.tools.map(({ name, description, inputSchema }) => [
          name,
          { description, inputSchema: ai.jsonSchema(inputSchema) },
        ]),
      ),
      abortSignal: signal,
      maxRetries: 0,
      experimental_telemetry: { isEnabled: false },
      // Errors also come through the stream. By default they would be printed too, with the request.
      onError: () => undefined,
    });
    return await untilAborted(signal, () => collect(fullStream, control, signal));
  } finally {
    clearTimeout(silence);
    silence = undefined;
    ended.abort();
  }
}

async function collect(
  stream: AsyncIterable<TextStreamPart<ToolSet>>,
  control: RequestControl,
  signal: AbortSignal,
): Promise<ModelResponse> {
  const parts = new ResponseParts();
  for await (const event of stream) {
    signal.throwIfAborted();
    parts.add(event);
    if (event.type === 'text-delta' && event.text !== '') control.onDelta('text', event.text);
    if (event.type === 'reasoning-delta' && event.text !== '') control.onDelta('reasoning', event.text);
    if (event.type === 'error') throw streamError(event.error);
    if (event.type !== 'finish') continue;

    const { finishReason, rawFinishReason, totalUsage } = event;
    if (finishReason === 'error' || (finishReason === 'other' && rawFinishReason === undefined)) break;
    return {
      parts: parts.whole(),
      usage: { inputTokens: totalUsage.inputTokens ?? 0, outputTokens: totalUsage.outputTokens ?? 0 },
      finish: finishReason === 'length' ? 'length' : finishReason === 'content-filter' ? 'filtered' : 'done',
    };
  }
  throw new CutReply();
}

/** The packages pass a server's error event on as plain data, or, if it came first, as the body of an error. */
function streamError(error: unknown): Error {
  if (!(error instanceof Error)) return new ServerError(JSON.stringify({ error }));
  if (error.name === 'AI_NoOutputGeneratedError') return new CutReply();
  const isEvent = error.cause === undefined && 'responseBody' in error;
  return isEvent && typeof error.responseBody === 'string' ? new ServerError(error.responseBody) : error;
}

/** The `ai` package prints warnings to the console. Its only switch is a global, which belongs to the host program. */
const withoutWarnings: LanguageModelV3Middleware = {
  specificationVersion: 'v3',
  async wrapStream({ doStream }) {
    const result = await doStream();
    const filter = new TransformStream<LanguageModelV3StreamPart, LanguageModelV3StreamPart>({
      transform: (part, controller) =>
        controller.enqueue(part.type === 'stream-start' ? { ...part, warnings: [] } : part),
    });
    return { ...result, stream: result.stream.pipeThrough(filter) };
  },
};
