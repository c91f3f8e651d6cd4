import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import {
  FileSystemPersistence,
  SqlitePersistence,
  type PersistenceService,
} from '../../../../src/extension/modules/chat/backend/agents/persistence';
import { hashOf } from '../../../../src/extension/modules/chat/backend/events/blob';
import { openJsonStore } from '../../../../src/extension/modules/chat/backend/storage/json/json-store';
import { examine } from '../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import { makeFolder } from '../../../support/folders';
import { append } from '../storage/appends';
import { byHand } from '../storage/sqlite/outsider';
import { withStore } from '../storage/sqlite/workload';
import { killProcesses, startProcess, until } from '../system/lock/processes';

for (const Persistence of [SqlitePersistence, FileSystemPersistence]) {
  describe(Persistence.name, () => {
    let folder: string;
    let sessions: PersistenceService;

    before(async () => {
      folder = join(makeFolder(), 'new');
      sessions = await Persistence.open(folder);
    });
    afterEach(async () => {
      for (const id of await sessions.listSessions()) await sessions.deleteSession(id);
    });
    after(() => sessions.close());

    it('keeps the last state of each session, as it was when the call was made', async () => {
      const state = { step: 1 };
      await sessions.saveSession('b', 0);
      const calls = [sessions.saveSession('a', 'old'), sessions.saveSession('a', state)];
      state.step = 2;
      await Promise.all([...calls, sessions.close()]);
      await assert.rejects(sessions.saveSession('a', 1), { code: 'invalid', message: /closed/ });

      sessions = await Persistence.open(folder);
      assert.deepEqual([await sessions.loadSession('a'), await sessions.listSessions()], [{ step: 1 }, ['a', 'b']]);
      for (const id of ['a', 'absent']) await sessions.deleteSession(id);
      assert.deepEqual([await sessions.loadSession('a'), await sessions.listSessions()], [null, ['b']]);
    });

    it('gives back any string or JSON value', async () => {
      const examples = ['', '{"a":1}', 'null', '\uFEFF\0\uD800', -0, false, JSON.parse('{"__proto__":[1e21]}')];
      const property = fc.asyncProperty(fc.jsonValue({ stringUnit: 'binary' }), async (state) => {
        await sessions.saveSession('a', state);
        assert.deepEqual(await sessions.loadSession('a'), structuredClone(state));
      });
      await fc.assert(property, { seed: 1, numRuns: 60, examples: examples.map((example) => [example]) });
    });

    it('keeps any two ids apart', async () => {
      const ids = ['', 'a', 'A', '../a', 'a\0', '\uD800', '\uD801', '\uFEFFa', '__proto__', '"a"', 'é'.repeat(9000)];
      for (const [index, id] of ids.entries()) await sessions.saveSession(id, index);
      for (const [index, id] of ids.entries()) assert.equal(await sessions.loadSession(id), index);
      assert.deepEqual((await sessions.listSessions()).sort(), ids.sort());
    });

    it('refuses a value that would not come back equal, and names the place', async () => {
      const cycle: unknown[] = [];
      cycle.push(cycle);
      const cases: [unknown, string][] = [
        [undefined, 'state is undefined'],
        [{ a: [NaN] }, 'state["a"][0] is NaN'],
        [new Array(1), 'state[0] is undefined'],
        [{ a: 1n }, 'is a bigint'],
        [{ a: () => 1 }, 'is a function'],
        [{ a: new Map() }, 'is an instance of Map'],
        [new Date(), 'is an instance of Date'],
        [new (class Path extends Array {})(), 'is an instance of Path'],
        [Object.assign([1], { total: 9 }), 'is an array with the property "total"'],
        [cycle, 'contains itself'],
        [JSON.parse('['.repeat(5000) + ']'.repeat(5000)), 'nested more than 1000 deep'],
      ];
      await sessions.saveSession('a', { kept: true, leftOut: undefined });
      for (const [state, problem] of cases) {
        await assert.rejects(sessions.saveSession('a', state), ({ message }: Error) => message.includes(problem));
      }
      await assert.rejects(sessions.saveSession(1 as never, 1), { code: 'invalid', message: /must be a string/ });
      assert.deepEqual(await sessions.loadSession('a'), { kept: true });
    });

    it('follows a state that another object edits, replaces, deletes and starts again', async () => {
      const other = await Persistence.open(folder);
      const text = hashOf('text').repeat(9);
      const states = [text, { text }, `"${text}\uD800`, [text, -0], 7, `${text}!`, undefined, `?${text}`, [`${text}!`]];
      for (const [index, state] of states.entries()) {
        const [writer, reader] = index % 2 === 0 ? [sessions, other] : [other, sessions];
        await (state === undefined ? writer.deleteSession('a') : writer.saveSession('a', state));
        assert.deepEqual(await reader.loadSession('a'), state ?? null);
      }
      await other.close();
    });
  });
}

describe('a state that grows in several places', () => {
  it('is stored about twice in all, even if each save opens the store anew', async () => {
    const folder = makeFolder();
    const state = { turn: 0, responses: [] as object[], items: [] as object[], last: '' };
    for (; state.turn < 70; state.turn++) {
      const [response, item] = ['response', 'item'].map((name) => hashOf(`${name} ${state.turn}`));
      state.responses.push({ type: 'message', usage: { tokens: state.turn }, text: response!.repeat(8) });
      state.items.push({ type: 'tool_call_output_item', status: 'completed', output: item!.repeat(8) });
      state.last = response!;
      const sessions = await FileSystemPersistence.open(folder);
      await sessions.saveSession('run', JSON.stringify(state));
      assert.equal(await sessions.loadSession('run'), JSON.stringify(state));
      await sessions.close();
    }
    const store = await openJsonStore(folder);
    const records = await store.read((await store.list('saved-state'))[0]!.id);
    await store.close();
    const stored = records.reduce((sum, { data }) => sum + data.length, 0);
    assert.ok(stored < 2.3 * JSON.stringify(state).length, `${stored} characters`);
  });
});

describe('saved states in a SQLite file', () => {
  let folder: string;
  let file: string;
  let sessions: SqlitePersistence;

  beforeEach(async () => {
    folder = join(makeFolder(), 'new');
    file = join(folder, 'greenroom.sqlite');
    sessions = await SqlitePersistence.open(folder);
  });
  afterEach(() => Promise.all([sessions.close(), killProcesses()]));

  it("neither sees nor harms a workspace's sessions in the same store", async () => {
    await withStore(file, async (store) => {
      await store.append(append('a', 0));
      assert.deepEqual([await sessions.listSessions(), await sessions.loadSession('a')], [[], null]);
      await sessions.saveSession('a', 1);
      await sessions.deleteSession('a');
      assert.equal((await store.read('a')).length, 1);
    });
  });

  it('goes on with other ids while one is held, and lists only after that one', async () => {
    await withStore(file, async (store) => {
      const lease = await store.lease('saved-state:"held"');
      const [saving, listing] = [sessions.saveSession('held', 1), sessions.listSessions()];
      await sessions.saveSession('free', 1);
      await lease!.release();
      assert.deepEqual(await Promise.all([saving, listing]), [undefined, ['held', 'free']]);
    });
  });

  it('saves while another process keeps saving the same session', async () => {
    const other = startProcess(join(__dirname, 'persistence-saver.ts'), folder);
    await until(() => other.lines.length > 0);
    for (let count = 0; count < 30; count++) await sessions.saveSession('shared', count);
    const before = other.lines.length;
    await until(() => other.lines.length > before + 2);
    assert.equal(await sessions.loadSession('shared'), 'theirs');
  });

  it('says that the last state was lost, and does not pass an older one off as it', async () => {
    for (const state of ['old', 'new']) await sessions.saveSession('a', state);
    await byHand(file, (db) => db.script(`UPDATE records SET data = '0' WHERE position = 2`));
    await assert.rejects(sessions.loadSession('a'), { code: 'damaged' });
    await examine(file);
    await assert.rejects(sessions.loadSession('a'), { code: 'damaged', message: /Save it again/ });
    await sessions.saveSession('a', 'again');
    assert.equal(await sessions.loadSession('a'), 'again');
  });

  it('saves a state whole once the one that it would build on is lost', async () => {
    const text = hashOf('text').repeat(9);
    for (const end of ['1', '2']) await sessions.saveSession('a', text + end);
    await byHand(file, (db) => db.script(`UPDATE records SET data = '0' WHERE position = 1`));
    await examine(file);
    await assert.rejects(sessions.loadSession('a'), { code: 'damaged' });
    await sessions.saveSession('a', `${text}3`);
    assert.equal(await sessions.loadSession('a'), `${text}3`);
  });
});
