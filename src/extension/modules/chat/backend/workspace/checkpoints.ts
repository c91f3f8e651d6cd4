import { GreenroomError } from '../model/errors';
import type { EventOf, Logged, SessionEvent } from '../model/events';
import type { Services } from './services';
import { checkedName } from './sessions';
import type { CheckpointView } from './views';
import type { Checkpoints } from './workspace';

/** A checkpoint's id is its session's and its position in that log. */
const ID = /^(?<session>.+)-(?<position>\d{1,15})$/;

/** The use cases on checkpoints. */
export class CheckpointUseCases implements Checkpoints {
  constructor(private readonly services: Services) {}

  async list(session: string): Promise<CheckpointView[]> {
    const { log } = this.services;
    await log.summary(session);
    const events = await log.events(session, { types: ['checkpoint-made'] });
    return events.map(({ position, label, reason, at }) => ({
      id: `${session}-${position}`,
      label,
      reason,
      createdAt: new Date(at).toISOString(),
    }));
  }

  async create(session: string, label = 'Checkpoint'): Promise<string> {
    const event = { type: 'checkpoint-made', reason: 'manual', label: checkedName(label, 'label') } as const;
    return `${session}-${(await this.services.log.append(session, event)).position}`;
  }

  async sessionOf(checkpoint: string): Promise<string> {
    return (await this.find(checkpoint)).session;
  }

  async restore(checkpoint: string): Promise<void> {
    const { log, runner, staging } = this.services;
    const { session, event } = await this.find(checkpoint);
    const { work } = await log.stateAt(session, event.position);
    const events: SessionEvent[] = [
      { type: 'checkpoint-made', reason: 'restore', label: 'Before restore' },
      { type: 'checkpoint-restored', to: event.position, label: event.label, work },
    ];
    await runner.whileIdle(session, () =>
      staging.transact(session, () => Promise.resolve({ result: undefined, change: { events } })),
    );
  }

  private async find(checkpoint: string): Promise<{ session: string; event: Logged<EventOf<'checkpoint-made'>> }> {
    const { session, position } = ID.exec(checkpoint)?.groups ?? {};
    const event =
      session === undefined ? undefined : await this.services.log.eventAt(session, Number(position), 'checkpoint-made');
    if (session !== undefined && event) return { session, event };
    throw new GreenroomError(
      'not-found',
      `There is no checkpoint "${checkpoint}". \`greenroom checkpoints\` lists them.`,
    );
  }
}
