import { GreenroomError } from '../model/errors';
import type { SessionEvent } from '../model/events';
import type { ModelRequest, ModelResponse } from './providers/model';
import { ResponseStream } from './response-stream';
import type { Run } from './run';

const GO_ON = 'Your response was cut off at the output limit. Continue from where it stopped.';

/** Sends the request derived from the log at `position`, and stores the whole response. */
export async function askModel(run: Run, request: ModelRequest, position: number): Promise<ModelResponse> {
  const { log, session, model, signal } = run;
  let stream = new ResponseStream(run, position);
  let response: ModelResponse;
  try {
    response = await model.ask(request, {
      signal,
      onDelta: (kind, text) => stream.add(kind, text),
      async onRetry({ reason, delayMs }) {
        await stream.end(false);
        const state = await log.append(session, { type: 'request-retried', step: stream.step, reason, delayMs });
        stream = new ResponseStream(run, state.position);
      },
    });
    if (response.finish === 'filtered')
      throw new GreenroomError(
        'model',
        'The provider withheld the response. Rephrase the request, or choose another model.',
      );
  } catch (error) {
    await stream.end(true);
    throw error;
  }
  await stream.end(false);

  const { parts, usage, finish } = response;
  const events: SessionEvent[] = [{ type: 'response-finished', step: stream.step, model: model.choice, parts, usage }];
  const cutShort = finish === 'length' && !parts.some((part) => part.type === 'tool-call');
  await log.update(session, ({ work }) => ({
    events: cutShort
      ? [...events, { type: 'messages-sent', messages: [...work.inbox, { from: 'greenroom', text: GO_ON }] }]
      : events,
  }));
  return response;
}
