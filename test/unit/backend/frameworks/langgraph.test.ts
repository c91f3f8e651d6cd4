import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { LangGraphStore } from '../../../../src/extension/modules/chat/backend/frameworks/langgraph';
import { FrameworkSessions } from '../../../../src/extension/modules/chat/backend/frameworks/sessions';
import { openMemoryStore } from '../../../../src/extension/modules/chat/backend/storage/memory-store';
import type { StateStore } from '../../../../src/extension/modules/chat/backend/storage/state-store';

const STEPS = 1100;

const idOf = (step: number) => String(10_000 + step);
/** Text that does not compress well. */
const noiseOf = (step: number) => createHash('shake256', { outputLength: 225 }).update(String(step)).digest('base64');
const messages = Array.from(
  { length: STEPS },
  (_, step) => `json,{"role":"user","content":"word${step} ${noiseOf(step)}"}`,
);

/** The list drops its oldest message at every tenth step. */
const listAt = (step: number) => messages.slice(Math.floor(step / 10), step + 1);
const notesAt = (step: number) => Array.from({ length: step + 100 }, (_, line) => `line ${line}\n`).join('');

/** Threads that remember nothing yet, as in a new process. */
const open = (store: StateStore) =>
  new LangGraphStore(new FrameworkSessions({ store, close: () => store.close() }, 'langgraph'));

function put(threads: LangGraphStore, step: number) {
  const channels = [
    ['messages', listAt(step)],
    ['notes', notesAt(step)],
  ] as const;
  const checkpoint = { namespace: '', id: idOf(step), parent: idOf(step - 1), header: '', metadata: '', channels };
  return threads.put('long', () => Promise.resolve(checkpoint));
}

describe('a long LangGraph thread', () => {
  const store = openMemoryStore();
  const read = store.read.bind(store);
  let recordsRead = 0;
  store.read = async (id, range) => {
    const records = await read(id, range);
    recordsRead += records.length;
    return records;
  };

  async function storedCharacters() {
    const streams = await Promise.all((await store.list('session')).map(({ id }) => read(id)));
    return streams.flat().reduce((sum, { data }) => sum + data.length, 0);
  }

  before(async () => {
    let threads = open(store);
    for (let step = 0; step < STEPS; step++) {
      if (step % 341 === 0) threads = open(store);
      await put(threads, step);
    }
  });
  after(() => store.close());

  it('gives back any checkpoint', async () => {
    for (const step of [0, 1, 31, 32, 33, 64, 341, 1023, 1024, 1056, STEPS - 1]) {
      const found = await open(store).get('long', '', idOf(step));
      assert.deepEqual(found?.channels, [
        ['messages', listAt(step)],
        ['notes', notesAt(step)],
      ]);
    }
  });

  it('reads a small part of its history for the latest checkpoint', async () => {
    recordsRead = 0;
    assert.equal((await open(store).get('long', ''))?.id, idOf(STEPS - 1));
    assert.ok(recordsRead < 200, `${recordsRead} records were read`);
  });

  it('takes a few times the room of its last state', async () => {
    const stored = await storedCharacters();
    assert.ok(stored < 5 * messages.join('').length, `${stored} characters are stored`);
  });

  it('has each message in the search once, though some are stored again', async () => {
    for (const step of [500, 512, 1024]) assert.equal((await store.search(`word${step} `)).length, 1);
  });

  it('stores little of a state that each subgraph is given and gives back', async () => {
    const [threads, list] = [open(store), listAt(100)];
    const before = await storedCharacters();
    for (let call = 0; call < 20; call++) {
      const key = { namespace: `child:${call}`, id: idOf(call) };
      const channels = [['messages', [...list, `json,${call}`]]] as const;
      const writes = [{ channel: 'messages', index: 0, value: channels[0][1].join() }];
      await threads.put('nested', () =>
        Promise.resolve({ ...key, parent: undefined, header: '', metadata: '', channels }),
      );
      await threads.putWrites('nested', Promise.resolve({ ...key, task: 'task', path: '', writes }));
      const found = await open(store).get('nested', key.namespace);
      assert.deepEqual([found?.channels, found?.writes[0]?.value], [channels, writes[0]!.value]);
    }
    assert.ok((await storedCharacters()) - before < 3 * list.join().length);
  });
});
