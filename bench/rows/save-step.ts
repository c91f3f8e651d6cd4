import fs from 'node:fs';
import path from 'node:path';
import type { RunnableConfig } from '@langchain/core/runnables';
import { emptyCheckpoint, type BaseCheckpointSaver } from '@langchain/langgraph-checkpoint';
import { syncFile } from '../../src/extension/modules/chat/backend/system/files';
import { GreenroomSaver } from '../../src/library/langgraph';
import { makeFolder } from '../../test/support/folders';
import { interleave, type Contender } from '../measure';
import { openSqliteSaver, saverSyncs } from '../peers/packages';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';
import { graphMessage } from '../work/messages';

const schedule = { rounds: 20, warmUp: 2 };

/** Saves a long LangGraph thread that has grown by one message. */
export async function measure(setup: Setup): Promise<Result> {
  const length = setup.scaled(10_000);
  const all = Array.from({ length: length + schedule.warmUp + schedule.rounds }, (_, number) => graphMessage(number));
  const stateAt = (round: number): Record<string, unknown> => ({ messages: all.slice(0, length + round) });
  const folder = makeFolder();
  const official = await openSqliteSaver(path.join(folder, 'saver.db'));
  const greenroom = await GreenroomSaver.open(makeFolder());

  function putting(saver: BaseCheckpointSaver): Contender['run'] {
    let config: RunnableConfig = { configurable: { thread_id: 'thread' } };
    return async (step) => {
      const versions = { messages: step + 1 };
      const checkpoint = { ...emptyCheckpoint(), channel_values: stateAt(step), channel_versions: versions };
      config = await saver.put(config, checkpoint, { source: 'loop', step, parents: {} }, versions);
    };
  }

  // The peers leave tens of megabytes for the disk to write, and whoever syncs next would wait for those too.
  const prepare = (): void => fs.readdirSync(folder).forEach((name) => syncFile(path.join(folder, name)));
  const figures = await interleave(schedule, [
    { name: 'Greenroom', syncs: 'yes', prepare, run: putting(greenroom) },
    { name: 'SQLite saver', syncs: saverSyncs, prepare, run: putting(official) },
    {
      name: 'one JSON file',
      syncs: 'no',
      prepare,
      run: (round) => fs.writeFileSync(path.join(folder, 'state.json'), JSON.stringify(stateAt(round))),
    },
  ]);
  await greenroom.close();
  official.db.close();

  const [ours, saver, json] = figures;
  return {
    work: `Saving a step of a session of ${shown(length)} messages`,
    figures,
    findings: [ratio(saver, ours, { atLeast: 30 }), ratio(json, ours)],
  };
}
