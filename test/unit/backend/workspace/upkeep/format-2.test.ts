/* `frozen-views/v2` has the project's files, and what the first release of format 2 showed of `frozen/v2`. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { fold } from '../../../../../src/extension/modules/chat/backend/events/fold';
import { initialState } from '../../../../../src/extension/modules/chat/backend/events/session-state';
import { DELTA_MAGIC } from '../../../../../src/extension/modules/chat/backend/storage/blob-deltas';
import { decodeState, encodeState } from '../../../../../src/extension/modules/chat/backend/storage/session-codec';
import { SessionLog } from '../../../../../src/extension/modules/chat/backend/storage/session-log';
import { contentsOf, copyOf, fixtures, frozen } from '../../../../support/frozen';
import { projectWith, shownWorkspace } from '../../../../support/shown-history';
import { closeProjects, lines } from '../../../../support/workspace';
import { withStore } from '../../storage/sqlite/workload';

const sample = (name: string) => join(frozen, 'v2', name);
const view = (name: string) => JSON.parse(fs.readFileSync(join(fixtures, 'frozen-views/v2', `${name}.json`), 'utf8'));

describe('a history of format 2', () => {
  afterEach(closeProjects);

  for (const [source, shown] of [
    ['store.sqlite', 'store'],
    ['json', 'store'],
    ['archive.greenroom', 'archive'],
  ]) {
    it(`shows what it did, and goes on to a flush, from ${source}`, async () => {
      const project = await projectWith(sample(source), view('files'));
      assert.deepEqual(await shownWorkspace(project.workspace), view(shown));

      project.session = (await project.workspace.sessions.list()).find(({ title }) => title === 'Review')!.id;
      await project.attempt([]);
      assert.match(project.lastRequest.messages.map(({ text }) => text).join('\n'), /sketch\.png[^]*Why this line\?/);
      await project.flushAll();
      const changed = [10, 200, 400, 600, 800, 900, 950, 1000, 1050].map((line) => [line, `changed ${line}`]);
      const tree = project.tree();
      assert.deepEqual(
        [tree['large.txt'], tree['new-name.txt'], tree['old-name.txt']],
        [lines(1100, Object.fromEntries(changed)), lines(12, { 6: 'changed 6' }), undefined],
      );
    });
  }

  it('has snapshots that are still used, and hold what their events fold into', () =>
    withStore(copyOf(sample('store.sqlite')), async (store) => {
      const kept = (await contentsOf(store)).filter(({ head, snapshot }) => head.kind === 'session' && snapshot);
      assert.notEqual(kept.length, 0);
      for (const { head, snapshot } of kept) {
        const events = await new SessionLog(store).events(head.id, { through: snapshot!.position });
        const states = [decodeState(snapshot!.data)!, events.reduce(fold, initialState)];
        const [stored, folded] = states.map((state) => JSON.parse(encodeState(state)));
        assert.deepEqual(stored, folded);
      }
    }));

  it('has the shapes that a type of event alone does not show', async () => {
    const streams = await withStore(copyOf(sample('store.sqlite')), contentsOf);
    const stored = streams.flatMap(({ records }) => records.map(({ type, data }) => `${type} ${data}`)).join('\n');
    const gates = ['command', 'tool', 'fetch', 'agent', 'question', 'task'].map(
      (kind) => `gate-opened .*"kind":"${kind}"`,
    );
    const shapes = [
      ...gates,
      ...['messages-sent .*"type":"image"', 'call-finished .*"type":"image"', '"isOutside":true', '"kind":"folder"'],
      ...['"planning":true', '"name":"mcp__', '"provider":"agent"', 'call-finished .*"kind":"guest"'],
      ...[
        '"movedFrom":',
        '"held":',
        '"shift":',
        '"by":"background"',
        'checkpoint-restored .*"answer":',
        '"removed":true',
      ],
      ...['flush-committed .*"undo":true', 'git-committed .*"commit":', '"branch":"main"'],
    ];
    assert.deepEqual(
      shapes.filter((shape) => !new RegExp(shape).test(stored)),
      [],
    );
    const blobs = fs.readdirSync(sample('json/blobs')).map((name) => fs.readFileSync(sample(`json/blobs/${name}`)));
    assert.ok(blobs.some((bytes) => bytes.indexOf(DELTA_MAGIC) === 0));
  });
});
