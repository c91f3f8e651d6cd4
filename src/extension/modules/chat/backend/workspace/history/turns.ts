import type { EventOf } from '../../model/events';
import type { Place } from '../../model/place';
import { conversationOf } from '../../model/run-state';
import type { EventRange } from '../../model/work';
import type { SessionLog } from '../../storage/session-log';
import { newestFirst, subtractRanges } from './stretches';

/** What lies between one message of the user's and the next. */
export interface Turn {
  readonly prompt: string;
  readonly turn: readonly EventRange[];
  /** The conversation before it. */
  readonly earlier: readonly EventRange[];
}

/** The turn that an event belongs to, in the conversation as it was then. */
export async function turnAround(log: SessionLog, { session, position }: Place): Promise<Turn> {
  const sofar = conversationOf(session, await log.stateAt(session, position));
  const rest = { session, after: position, through: await endOfTurn(log, { session, position }) };
  for await (const event of newestFirst(log, sofar, ['messages-sent'])) {
    const prompts = promptsIn(event);
    if (prompts.length === 0) continue;
    const index = sofar.findLastIndex((each) => each.session === event.session && each.after < event.position);
    const turn = sofar.slice(index).map((each, at) => (at === 0 ? { ...each, after: event.position } : each));
    return { prompt: prompts.join('\n\n'), turn: [...turn, rest], earlier: subtractRanges(sofar, turn) };
  }
  return { prompt: '', turn: [...sofar, rest], earlier: [] };
}

async function endOfTurn(log: SessionLog, { session, position }: Place): Promise<number> {
  for (let after = position; ;) {
    const [next] = await log.events(session, { after, types: ['messages-sent', 'checkpoint-restored'], limit: 1 });
    if (!next) return (await log.store.head(session))?.position ?? after;
    if (next.type === 'checkpoint-restored' || promptsIn(next).length > 0) return next.position - 1;
    after = next.position;
  }
}

function promptsIn({ messages }: EventOf<'messages-sent'>): string[] {
  return messages.filter(({ from }) => from === 'user').map(({ text }) => text);
}
