import * as z from 'zod';
import { Conversation } from '../../agents/context/conversation';
import { GreenroomError } from '../../model/errors';
import type { SessionLog } from '../../storage/session-log';
import type { RequestView } from './history';
import { findPlace } from './points';

const preambleSchema = z.object({
  system: z.string(),
  tools: z.array(z.object({ name: z.string(), description: z.string(), inputSchema: z.looseObject({}) })),
});

/** Derives the request behind a response again, in the way that the loop did. */
export async function requestBehind(log: SessionLog, id: string): Promise<RequestView> {
  const place = await findPlace(log, id);
  const response = await log.eventAt(place, 'response-finished');
  if (!response) throw new GreenroomError('invalid', `${id} is not a response of the model. Choose one that is.`);
  const { session, step, model } = response;
  const [run] = await log.events(session, { through: step, types: ['run-started'], newestFirst: true, limit: 1 });
  if (!run) throw new GreenroomError('damaged', `The start of the run behind ${id} was lost, and its request with it.`);

  const preamble = preambleSchema.parse(JSON.parse(Buffer.from(await log.store.blob(run.preamble)).toString()));
  const conversation = new Conversation(log, session);
  await conversation.advance(await log.stateAt(session, step));
  return { model, ...preamble, messages: conversation.messages() };
}
