import fs from 'node:fs';
import { join } from 'node:path';
import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { emptyCheckpoint } from '@langchain/langgraph-checkpoint';
import { SqlitePersistence } from '../../src/library';
import { GreenroomSaver } from '../../src/library/langgraph';
import { GreenroomSession } from '../../src/library/openai-agents';
import { makeFolder } from '../../test/support/folders';

const long = 'lighthouse '.repeat(100);

/** Writes a sample of the library's store into `folder`, and returns its path. */
export async function freezeLibrary(folder: string): Promise<string> {
  const scratch = makeFolder();
  await addStates(scratch);
  await addItems(scratch);
  await addThread(scratch);
  const file = join(folder, 'greenroom.sqlite');
  fs.copyFileSync(join(scratch, 'greenroom.sqlite'), file);
  return file;
}

async function addStates(folder: string): Promise<void> {
  const states = await SqlitePersistence.open(folder);
  for (const step of [1, 2, 3]) {
    await states.saveSession('value', { long, step });
    await states.saveSession('string', `${long}${step}`);
  }
  await states.close();
}

async function addItems(folder: string): Promise<void> {
  const session = await GreenroomSession.open(folder, 'items');
  await session.addItems(['kept', 'popped'].map((content) => ({ role: 'user', content })));
  await session.popItem();
  await session.close();
}

async function addThread(folder: string): Promise<void> {
  const saver = await GreenroomSaver.open(folder);
  const messages = [new HumanMessage(long), new AIMessage('Noted.')];
  let config = { configurable: { thread_id: 'thread' } } as Parameters<GreenroomSaver['put']>[0];
  for (const step of [1, 2]) {
    const values = { messages: messages.slice(0, step), notes: `${long}${step}` };
    const versions = { messages: step, notes: step };
    const checkpoint = { ...emptyCheckpoint(), id: String(step), channel_values: values, channel_versions: versions };
    config = await saver.put(config, checkpoint, { source: 'loop', step, parents: {} }, versions);
  }
  await saver.putWrites(config, [['notes', 'pending']], 'task');
  await saver.close();
}
