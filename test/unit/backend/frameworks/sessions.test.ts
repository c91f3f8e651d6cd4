import assert from 'node:assert/strict';
import { LangGraphStore } from '../../../../src/extension/modules/chat/backend/frameworks/langgraph';
import { AgentItems } from '../../../../src/extension/modules/chat/backend/frameworks/openai-agents';
import { FrameworkSessions } from '../../../../src/extension/modules/chat/backend/frameworks/sessions';
import { openMemoryStore } from '../../../../src/extension/modules/chat/backend/storage/memory-store';
import { SessionLog } from '../../../../src/extension/modules/chat/backend/storage/session-log';
import type { StateStore, StoredRecord } from '../../../../src/extension/modules/chat/backend/storage/state-store';

describe('a saved session whose history changes under an open reader', () => {
  let store: StateStore;
  beforeEach(() => void (store = openMemoryStore()));
  afterEach(() => store.close());

  const sessions = () => new FrameworkSessions({ store, close: () => store.close() }, 'langgraph');
  const threads = () => new LangGraphStore(sessions());
  const latest = async (from: LangGraphStore) => (await from.get('t', ''))?.channels[0]?.[1];

  /** A checkpoint is named after its last letter, and its parent is the one of the letter before. */
  function put(into: LangGraphStore, letters: string) {
    const channels = [['letters', letters.split('')]] as const;
    const checkpoint = {
      namespace: '',
      id: letters.at(-1)!,
      parent: letters.at(-2),
      header: '',
      metadata: '',
      channels,
    };
    return into.put('t', () => Promise.resolve(checkpoint));
  }

  /** Returns a function that puts the only session back as it is now, as an import or a repair does. */
  async function backUp(edit = (record: StoredRecord) => record) {
    const head = (await store.list('session'))[0]!;
    const records = (await store.read(head.id)).map(edit);
    return async () => {
      await store.delete(head.id);
      await store.append({ ...head, expected: 0, records, blobs: [] });
    };
  }

  for (const since of [[], ['ax', 'axy'], ['aw', 'awx', 'awxy']]) {
    it(`is read anew after an import and ${since.length} more steps by another saver`, async () => {
      const open = threads();
      await put(open, 'a');
      const restore = await backUp();
      for (const letters of ['ab', 'abc']) await put(open, letters);
      await restore();
      for (const letters of since) await put(threads(), letters);
      const last = since.at(-1) ?? 'a';
      assert.deepEqual(await latest(open), last.split(''));
      await put(open, `${last}z`);
      assert.deepEqual(await latest(threads()), `${last}z`.split(''));
    });
  }

  it('does not keep a title from the history that was replaced', async () => {
    const items = new AgentItems(sessions(), 't');
    await items.add([1]);
    const restore = await backUp();
    await items.add([{ role: 'user', content: 'Gone' }]);
    await restore();
    await new AgentItems(sessions(), 't').add([2, 3]);
    await items.add([4]);
    assert.deepEqual(
      [await items.last(), (await new SessionLog(store).summaries())[0]!.title],
      [[1, 2, 3, 4], undefined],
    );
  });

  it('says that the latest checkpoint was lost, until the graph goes on from an earlier one', async () => {
    const open = threads();
    for (const letters of ['a', 'ab']) await put(open, letters);
    const { position } = (await store.list('session'))[0]!;
    const repair = await backUp((record) =>
      record.position === position ? { ...record, type: 'lost', data: '{}' } : record,
    );
    await repair();
    await assert.rejects(latest(open), { code: 'damaged' });
    assert.equal((await open.get('t', '', 'a'))?.id, 'a');

    await put(open, 'ac');
    assert.deepEqual([await latest(open), await open.get('t', 'subgraph')], [['a', 'c'], undefined]);
    await assert.rejects(open.get('t', '', 'b'), { code: 'damaged' });
  });

  it('is checked with one read for each save, and goes on after a rename by a person', async () => {
    const open = threads();
    await put(open, 'a');
    await new SessionLog(store).append((await store.list('session'))[0]!.id, { type: 'session-renamed', title: 'T' });
    await put(open, 'ab');
    const read = store.read.bind(store);
    let reads = 0;
    store.read = (id, range) => (reads++, read(id, range));
    for (const letters of ['abc', 'abcd']) await put(open, letters);
    assert.deepEqual([reads, await latest(threads())], [2, ['a', 'b', 'c', 'd']]);
  });

  /** Runs `meddle` just before the next append. */
  function beforeAppend(meddle: (id: string) => Promise<unknown>) {
    const append = store.append.bind(store);
    store.append = async (given) => {
      store.append = append;
      await meddle(given.id);
      return append(given);
    };
  }

  it('is saved though a person renames it during the save', async () => {
    const open = threads();
    await put(open, 'a');
    beforeAppend((id) => new SessionLog(store).append(id, { type: 'session-renamed', title: 'T' }));
    for (const letters of ['ab', 'abc']) await put(open, letters);
    assert.deepEqual(await latest(threads()), ['a', 'b', 'c']);
  });

  it('is not added to once an import has replaced it during the save', async () => {
    const open = threads();
    await put(open, 'a');
    const restore = await backUp();
    await put(open, 'ab');
    beforeAppend(restore);
    await assert.rejects(put(open, 'abc'), { code: 'not-found' });
    assert.deepEqual(await latest(open), ['a']);
  });

  it('cannot be cleared between two pages of its items', async () => {
    const items = new AgentItems(sessions(), 't');
    await items.add([1, 2]);
    const read = store.read.bind(store);
    const held = new Set<boolean>();
    store.read = async (id, range) => {
      held.add(await store.isLeased(id));
      return read(id, range);
    };
    assert.deepEqual([await items.last(), [...held]], [[1, 2], [true]]);
  });
});
