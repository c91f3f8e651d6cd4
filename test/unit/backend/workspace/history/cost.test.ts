import assert from 'node:assert/strict';
import type { Workspace } from '../../../../../src/extension/modules/chat/backend';
import { locateWorkspace } from '../../../../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { assembleWorkspace } from '../../../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { closeProjects, Project, write } from '../../../../support/workspace';
import { exported, importing } from '../upkeep/archives';
import { decide, nextSession, turn } from './turns';

describe('the cost of questions about the history', () => {
  let project: Project;
  /** A second window on the project, whose reads are counted. */
  let window: Workspace;
  let records = 0;

  beforeEach(async () => {
    project = await Project.open();
    const location = await locateWorkspace(project.query);
    const store = await openSqliteStore(location.store);
    const read: StateStore['read'] = async (id, range) => {
      const found = await store.read(id, range);
      records += found.length;
      return found;
    };
    const counting = new Proxy(store, { get: (target, key) => (key === 'read' ? read : Reflect.get(target, key)) });
    window = await assembleWorkspace({ location, store: counting, host: {} });
  });
  afterEach(async () => {
    await window.close();
    await closeProjects();
  });

  async function flush(...names: string[]) {
    for (const name of names) {
      await turn(project, `Write ${name}`, write(name, `${name}\n`));
      await project.flushAll();
    }
  }

  const names = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

  /** The records that `why` and `artifacts` read for a file, once the window has been asked about another. */
  async function recordsFor(file: string, other: string) {
    await window.history.why(other, 1);
    records = 0;
    const origin = await window.history.why(file, 1);
    assert.equal(origin.author === 'agent' && origin.prompt, `Write ${file}`);
    assert.equal((await window.history.artifacts(file)).length, 1);
    return records;
  }

  it('does not grow with the flushes of other files, for an old line or a new one', async () => {
    await flush(...names('before', 4), 'old', ...names('few', 2), 'last');
    const early = [await recordsFor('old', 'last'), await recordsFor('few1', 'last')];
    await flush(...names('many', 30), 'later');
    assert.ok((await recordsFor('old', 'later')) <= early[0]);
    assert.equal(await recordsFor('many29', 'later'), early[1]);
  });

  it('does not grow with the flushes of other sessions', async () => {
    await flush('old', 'last');
    const early = await recordsFor('old', 'last');
    for (const name of names('other', 5)) {
      await nextSession(project);
      await flush(name);
    }
    assert.ok((await recordsFor('old', 'last')) <= early);
  });

  it('is not bought with old answers: a flush, an undo and a decision in another window all show at once', async () => {
    await flush('a');
    const undone = async () => (await window.history.artifacts()).map((each) => `${each.path} ${each.undone}`);
    assert.deepEqual([await undone(), await window.history.decisions()], [['a false'], []]);
    await turn(project, 'Decide', decide('Use cents'), write('b', 'b\n'));
    await project.flushAll();
    assert.deepEqual(await undone(), ['b false', 'a false']);
    assert.equal((await window.history.decisions())[0]?.subject, 'Use cents');
    await project.undo();
    assert.deepEqual(await undone(), ['b true', 'a false']);
  });

  it('forgets a session whose id has come to name a shorter history, and then another', async () => {
    await flush('a');
    const archive = await exported(project, project.session);
    await flush('b');
    assert.equal((await window.history.why('b', 1)).author, 'agent');

    await project.workspace.sessions.delete(project.session);
    await importing(project, archive);
    await project.reopen();
    await flush('c', 'd');
    assert.deepEqual(
      (await window.history.artifacts()).map((each) => each.path),
      ['d', 'c', 'a'],
    );
    assert.deepEqual(
      [(await window.history.why('b', 1)).author, (await window.history.why('c', 1)).author],
      ['none', 'agent'],
    );
  });
});
