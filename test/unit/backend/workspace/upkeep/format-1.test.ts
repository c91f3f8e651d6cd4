/*
 * `frozen-views/v1` was written by the last release of format 1. Its JSON files are what that release showed of each
 * history. `guests` has what the sample in `frozen/v1` lacks: a guest's calls, queued messages and snapshots.
 */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { fold } from '../../../../../src/extension/modules/chat/backend/events/fold';
import { initialState } from '../../../../../src/extension/modules/chat/backend/events/session-state';
import { decodeState, encodeState } from '../../../../../src/extension/modules/chat/backend/storage/session-codec';
import { SessionLog } from '../../../../../src/extension/modules/chat/backend/storage/session-log';
import { makeFolder } from '../../../../support/folders';
import { frozen } from '../../../../support/frozen';
import { projectWith, shownHistory } from '../../../../support/shown-history';
import { closeProjects, write } from '../../../../support/workspace';
import { withStore } from '../../storage/sqlite/workload';
import { changes, exported } from './archives';

const views = join(frozen, '../frozen-views/v1');
const flushed = { 'flushed.txt': 'flushed\n', 'guest.txt': 'guest\n' };

/** Each history's files, the title of its main session, and the files that it flushed. */
const histories = [
  {
    name: 'sample',
    title: 'Fork',
    files: ['flushed.txt'],
    sources: ['store.sqlite', 'json', 'archive.greenroom'].map((name) => join(frozen, 'v1', name)),
  },
  {
    name: 'guests',
    title: 'Guests',
    files: ['flushed.txt', 'guest.txt'],
    sources: ['guests.sqlite', 'guests.greenroom'].map((name) => join(views, name)),
  },
];

describe('a history of format 1', () => {
  afterEach(closeProjects);

  for (const { name, title, files, sources } of histories) {
    for (const source of sources) {
      it(`shows what it did, goes on, and travels: ${name}, from ${source.split(/[\\/]/).at(-1)}`, async () => {
        const project = await projectWith(source, flushed);
        const expected = JSON.parse(fs.readFileSync(join(views, `${name}.json`), 'utf8'));
        assert.deepEqual(await shownHistory(project.workspace, files), expected);

        project.session = (await project.workspace.sessions.list()).find((each) => each.title === title)!.id;
        const { rounds } = project.workspace;
        assert.equal((await rounds.get(project.session)).since?.kind, 'flush');
        assert.equal((await rounds.origins(project.session, 'pending.txt'))[0].steps[0].kind, 'agent');
        await project.agent(write('new.txt', 'new\n'), write('unwanted.txt', 'no\n'));
        const asked = project.lastRequest.messages.map(({ text }) => text).join('\n');
        assert.match(asked, name === 'guests' ? /"Ada", staged[^]*<attachment[^]*Queued lighthouse/ : /printed/);
        await project.reject((await project.review()).files.find(({ path }) => path === 'unwanted.txt')!.hunks[0].id);
        const before = project.tree();
        await project.flushAll();
        assert.deepEqual([project.tree()['new.txt'], project.tree()['pending.txt']], ['new\n', 'pending\n']);
        assert.equal((await project.workspace.history.why('new.txt', 1)).author, 'agent');
        await project.undo();
        assert.deepEqual(project.tree(), before);

        // The old archive's events are the same events as the new one's, so it is extended and does not diverge.
        const other = await projectWith(sources.at(-1)!, flushed);
        assert.deepEqual((await changes(other, await exported(project))).sort(), [
          'extended',
          'unchanged',
          'unchanged',
        ]);
        assert.deepEqual(await shownHistory(other.workspace, files), await shownHistory(project.workspace, files));
      });
    }
  }

  it('has snapshots that are still used, and hold what their events fold into', async () => {
    const file = join(makeFolder(), 'store.sqlite');
    fs.copyFileSync(join(views, 'guests.sqlite'), file);
    const kinds = await withStore(file, async (store) => {
      const found = [];
      for (const { id } of await store.list('session')) {
        const snapshot = await store.snapshot(id);
        if (!snapshot) continue;
        const events = await new SessionLog(store).events(id, { through: snapshot.position });
        const [upgraded, folded] = [decodeState(snapshot.data)!, events.reduce(fold, initialState)];
        // Format 1 did not keep the turn, which only labels the next checkpoint.
        assert.deepEqual(JSON.parse(encodeState(upgraded)), JSON.parse(encodeState({ ...folded, turn: undefined })));
        found.push(upgraded.kind);
      }
      return found;
    });
    assert.deepEqual(kinds.sort(), ['agent', 'chat']);
  });

  it('still knows from a snapshot that a command had started, so that it is not run again', () => {
    const place = { session: '0123456789ab', position: 7 };
    const { work, ...rest } = JSON.parse(encodeState(initialState)).state;
    const old = { version: 1, state: { ...rest, work: { ...work, commandStarted: place } } };
    assert.deepEqual(decodeState(JSON.stringify(old))?.work.callStarted, place);
  });

  it('is added to in format 2, which the release that wrote it refuses', async () => {
    const project = await projectWith(join(views, 'guests.sqlite'), flushed);
    const [{ id }] = await project.workspace.sessions.list();
    await project.workspace.sessions.rename(id, 'Renamed');
    const records = await withStore((await project.workspace.info()).store, (store) => store.read(id));
    assert.deepEqual([records[0].version, records.at(-1)!.version], [1, 2]);
    assert.match(fs.readFileSync(await exported(project), 'latin1'), /^greenroom-archive 2\n/);
  });
});
