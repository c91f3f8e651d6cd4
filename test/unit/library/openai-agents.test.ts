import assert from 'node:assert/strict';
import { Agent, Runner, type AgentInputItem } from '@openai/agents-core';
import { assistantMessage, ScriptedModel } from '@openai/agents-core/testing';
import fc from 'fast-check';
import { examine } from '../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import { GreenroomSession } from '../../../src/library/openai-agents';
import { makeFolder } from '../../support/folders';
import { byHand } from '../backend/storage/sqlite/outsider';

const said = (content: string): AgentInputItem => ({ role: 'user', content });

describe('GreenroomSession', () => {
  let folder: string;
  let session: GreenroomSession;
  let twin: GreenroomSession;

  before(async () => {
    folder = makeFolder();
    [session, twin] = [
      await GreenroomSession.open(folder, '../\uD800'),
      await GreenroomSession.open(folder, '../\uD800'),
    ];
  });
  afterEach(() => session.clearSession());
  after(() => Promise.all([session.close(), twin.close()]));

  it('behaves as a list that two objects share, through adds, pops and clears', async () => {
    const step = fc.oneof(
      { weight: 5, arbitrary: fc.array(fc.string({ unit: 'binary' }).map(said), { maxLength: 4 }) },
      { weight: 4, arbitrary: fc.constant('pop' as const) },
      { weight: 1, arbitrary: fc.constant('clear' as const) },
    );
    const steps = fc.sample(fc.tuple(step, fc.boolean(), fc.nat(5)), { seed: 1, numRuns: 80 });
    let list: AgentInputItem[] = [];
    for (const [action, swap, limit] of steps) {
      const [writer, reader] = swap ? [twin, session] : [session, twin];
      if (action === 'pop') assert.deepEqual(await writer.popItem(), list.pop());
      else if (action === 'clear') await writer.clearSession().then(() => (list = []));
      else await writer.addItems(action).then(() => list.push(...action));
      assert.deepEqual(await reader.getItems(), list);
      assert.deepEqual(await reader.getItems(limit), limit === 0 ? [] : list.slice(-limit));
    }
    assert.equal(await session.getSessionId(), '../\uD800');
  });

  it('keeps long conversations in the order of the calls, as the items were then', async () => {
    const items = Array.from({ length: 450 }, (_, index) => said(String(index)));
    const changing = { role: 'user' as const, content: 'before' };
    const calls = [session.addItems(items), session.popItem(), session.addItems([changing])];
    changing.content = 'after';
    await Promise.all(calls);
    assert.deepEqual(await twin.getItems(), [...items.slice(0, -1), said('before')]);
  });

  it("takes the SDK's compaction in one step, with no moment at which the conversation is gone", async () => {
    await session.addItems([said('old')]);
    const compaction = { type: 'compaction', encrypted_content: 'summary' } as const;
    const agent = new Agent({ name: 'Clerk', model: new ScriptedModel([[compaction, assistantMessage('Done.')]]) });
    const watched = await GreenroomSession.open(folder, '../\uD800');
    watched.clearSession = () => assert.fail('The SDK cleared the session.');
    await new Runner({ tracingDisabled: true })
      .run(agent, 'Go on.', { session: watched })
      .finally(() => watched.close());
    assert.deepEqual(
      (await twin.getItems()).map(({ type }) => type),
      ['compaction', 'message'],
    );
  });

  it('keeps the old conversation if its replacement is refused, and never pops back into it', async () => {
    await session.addItems([said('old')]);
    for (const items of [[], [said('new'), new Date() as never]]) {
      await assert.rejects(session.replaceHistoryWithCompaction(items), { code: 'invalid' });
    }
    assert.deepEqual(await twin.getItems(), [said('old')]);
    await session.replaceHistoryWithCompaction([said('summary'), said('kept')]);
    const popped = [await twin.popItem(), await twin.popItem(), await twin.popItem()];
    assert.deepEqual(popped, [said('kept'), said('summary'), undefined]);
    await session.addItems([said('next')]);
    assert.deepEqual(await twin.getItems(), [said('next')]);
  });

  it('leaves the store that it shares open for the others, however often it is closed', async () => {
    const visitor = await GreenroomSession.open(folder, 'visitor');
    for (let count = 0; count < 3; count++) await visitor.close();
    await assert.rejects(visitor.getItems(), { code: 'invalid', message: /closed/ });
    assert.deepEqual(await session.getItems(), []);
  });

  it('refuses a wrong target, id or item, and stores nothing', async () => {
    for (const target of ['', undefined, {}, { workspace: 1 }]) {
      await assert.rejects(GreenroomSession.open(target as never, 'a'), {
        code: 'invalid',
        message: /path of a folder/,
      });
    }
    await assert.rejects(GreenroomSession.open(folder, 1 as never), { code: 'invalid' });
    await assert.rejects(session.addItems([said('fine'), new Date() as never]), { code: 'invalid' });
    await assert.rejects(session.addItems(said('alone') as never), { code: 'invalid' });
    assert.deepEqual(await session.getItems(), []);
  });

  it('says that an item was lost, rather than give a conversation with a hole', async () => {
    const file = `${folder}/greenroom.sqlite`;
    await session.addItems([said('one'), said('two')]);
    await byHand(file, (db) => db.script(`UPDATE records SET data = '0' WHERE position = 2`));
    await examine(file);
    await assert.rejects(session.getItems(), { code: 'damaged', message: /Delete it/ });
  });
});
