import type { SessionEvent } from '../events/events';
import { placeId } from '../events/place';
import { requireTopLevel, withRestoredTasks } from '../tasks/agent-tree';
import { findCheckpoint } from './history/points';
import { workAt } from './history/restore';
import type { Services } from './services';
import { checkedName } from './sessions';
import type { CheckpointView } from './views';

/** Points in a session's history. */
export class Checkpoints {
  constructor(private readonly services: Services) {}

  /** Oldest first. */
  async list(session: string): Promise<CheckpointView[]> {
    const { log } = this.services;
    if ((await log.summary(session)).kind === 'agent') return [];
    const events = await log.events(session, { types: ['checkpoint-made'] });
    return events.map(({ position, label, reason, at, files = [] }) => ({
      id: placeId({ session, position }),
      label,
      reason,
      files,
      createdAt: new Date(at).toISOString(),
    }));
  }

  /** Returns the new checkpoint's id. */
  async create(session: string, label = 'Checkpoint'): Promise<string> {
    await requireTopLevel(this.services.log, session, 'make a checkpoint');
    const event = { type: 'checkpoint-made', reason: 'manual', label: checkedName(label, 'label') } as const;
    return placeId({ session, position: (await this.services.log.append(session, event)).position });
  }

  /** Brings back the conversation, staged files and decisions, after making a checkpoint of the present. */
  async restore(checkpoint: string): Promise<void> {
    const { log, runner, staging } = this.services;
    const { session, position, label } = await findCheckpoint(log, checkpoint);
    await runner.whileIdle(session, () =>
      staging.transact(session, async () => {
        const past = await workAt(this.services, { session, position });
        const work = await withRestoredTasks(log, past.work, past.state.updatedAt);
        const events: SessionEvent[] = [
          { type: 'checkpoint-made', reason: 'restore', label: 'Before restore' },
          { type: 'checkpoint-restored', to: position, label, work },
        ];
        return { result: undefined, change: { events, blobs: past.blobs } };
      }),
    );
  }
}
