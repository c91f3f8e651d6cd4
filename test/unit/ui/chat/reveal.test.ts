import assert from 'node:assert/strict';
import type { SessionMessage } from '../../../../src/extension/modules/chat/ui/chat/protocol';
import { SessionFeed } from '../../../../src/extension/modules/chat/ui/chat/session-feed';
import { itemsOf, withAround, type Transcript } from '../../../../src/webview/chat/transcript';
import { closeProjects, Project, read, write } from '../../../support/workspace';

describe('revealing a place in a long conversation', () => {
  let project: Project;
  let start: string;
  let feed: SessionFeed;
  const posted: SessionMessage[] = [];

  async function reveal(place: string) {
    await feed.reveal(place);
    return posted.findLast((message) => message.type === 'revealed')!;
  }

  before(async () => {
    project = await Project.open();
    start = await project.workspace.checkpoints.create(project.session);
    for (let turn = 0; turn < 10; turn++) {
      await project.attempt(Array.from({ length: 20 }, (_, index) => read(`missing-${turn}-${index}`)));
    }
    feed = new SessionFeed(project.workspace.sessions, project.session, (message) => posted.push(message));
  });

  after(closeProjects);

  it('gives the item with what surrounds it, and not the rest', async () => {
    const all = await project.transcript();
    const asked = all.filter((item) => item.kind === 'user')[4]!;

    const { id, page } = await reveal(asked.place!);

    const [from, index] = [all.findIndex((item) => item.id === page.items[0]?.id), all.indexOf(asked)];
    assert.equal(id, asked.id);
    assert.deepEqual(page.items, all.slice(from, from + page.items.length));
    assert.ok(0 < from && from < index && index + 1 < from + page.items.length);
    assert.ok(from + page.items.length < all.length);
  });

  it('reads on from there to the latest, without a gap or a repeat', async () => {
    const all = await project.transcript();
    let known: Transcript = { ...(await reveal(all[0]!.place!)).page, streamed: [] };

    while (known.later !== undefined) {
      await feed.loadAround(known.later);
      known = withAround(known, posted.findLast((message) => message.type === 'around')!.page);
    }

    assert.deepEqual(itemsOf(known), all);
  });

  it("gives the call that wrote a line or recorded a decision, and not its response's last call", async () => {
    const other = await Project.open();
    const { history, sessions } = other.workspace;
    const decision = { tool: 'record_decision', args: { title: 'Why', choice: 'So', reasoning: 'Because' } };
    await other.agent(write('a.txt', 'a\n'), write('b.txt', 'b\n'), decision, write('c.txt', 'c\n'));
    await other.flushAll();
    const subjects: unknown[] = [];
    const otherFeed = new SessionFeed(sessions, other.session, (message) => {
      const item = message.type === 'revealed' && message.page.items.find(({ id }) => id === message.id);
      if (item) subjects.push(item.kind === 'tool' && item.subject);
    });

    for (const path of ['a.txt', 'b.txt', 'c.txt']) {
      const origin = await history.why(path, 1);
      assert.ok(origin.author === 'agent');
      await otherFeed.reveal(origin.place);
    }
    await otherFeed.reveal((await history.decisions())[0]!.place, { duringCall: true });

    assert.deepEqual(subjects, ['a.txt', 'b.txt', 'c.txt', 'Why']);
  });

  it('says so if a restore has taken the place out', async () => {
    const place = (await project.transcript()).at(-1)!.place!;
    await project.workspace.checkpoints.restore(start);

    await assert.rejects(feed.reveal(place), /not in this conversation/);
  });
});
