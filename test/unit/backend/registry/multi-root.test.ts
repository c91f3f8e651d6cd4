import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { WorkspaceQuery } from '../../../../src/extension/modules/chat/backend/registry/known-workspace';
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { listing, storeOf, User } from './user';

describe('the registry, for a multi-root workspace', () => {
  const file = 'p/all.code-workspace';
  let user: User;
  let store: string;
  beforeEach(async () => {
    user = new User({
      'p/web/index.ts': '',
      'p/api/index.ts': '',
      'q/web/index.ts': '',
      [file]: listing('web', 'api'),
    });
    store = await storeOf(user.multiRoot(file, ['p/web', 'p/api']));
  });

  /** Asserts that `query` reaches the first store, with these roots in this order. */
  async function assertReaches(query: WorkspaceQuery, expected: Record<string, string>) {
    const roots = Object.entries(expected).map(([name, folder]) => ({ name, folder: user.path(folder) }));
    assert.deepEqual(await locateWorkspace(query), { store, roots, notices: [] });
  }

  it('reads a workspace file with a BOM, comments, names, URIs and a folder listed twice', async () => {
    const uri = pathToFileURL(user.path('q/web')).href;
    const folders = `{"path": "api"}, {"path": "./api/"}, {"uri": "${uri}", "name": "old"}, {"uri": "vfs://x"},`;
    fs.writeFileSync(user.path(file), `\uFEFF// ours\n{"folders": [${folders}]}`);
    await assertReaches(user.at(file), { api: 'p/api', old: 'q/web' });
  });

  it('refuses a workspace file that cannot be read', async () => {
    fs.writeFileSync(user.path(file), '{"folders": [{"path": "web"}');
    await assert.rejects(storeOf(user.at(file)), { code: 'invalid' });
  });

  it('keeps names through reordering, adding, removing and renaming in the editor', async () => {
    await assertReaches(user.multiRoot(file, [['p/api', 'Server'], 'p/web']), { api: 'p/api', web: 'p/web' });
    await assertReaches(user.multiRoot(file, ['q/web']), { 'web-2': 'q/web' });
    await assertReaches(user.multiRoot(file, ['q/web', 'p/web']), { 'web-2': 'q/web', web: 'p/web' });
  });

  it('makes every name unique and one plain part of a path', async () => {
    const wanted = ['a/b\\c', '..', '', '.git', 'WEB', 'c:\n'];
    wanted.forEach((_, index) => user.make(`r${index}`));
    const { roots } = await locateWorkspace(
      user.multiRoot(
        file,
        wanted.map((name, index) => [`r${index}`, name]),
      ),
    );
    assert.deepEqual(
      roots.map(({ name }) => name),
      ['a-b-c', 'folder', 'folder-2', 'folder-3', 'WEB-2', 'c-'],
    );
  });

  it('follows a renamed file, even if its roots changed too', async () => {
    user.move(file, 'p/new.code-workspace');
    await assertReaches(user.multiRoot('p/new.code-workspace', ['p/api'], 'second'), { api: 'p/api' });
  });

  it('knows a file that an editor saved anew, also beside its backup or renamed afterwards', async () => {
    user.move(file, `${file}~`);
    user.saveAtomically(file, listing('api', 'web'));
    await assertReaches(user.at(file), { api: 'p/api', web: 'p/web' });
    user.saveAtomically(file, listing('web', 'api'));
    user.move(file, 'p/new.code-workspace');
    await assertReaches(user.at('p/new.code-workspace'), { web: 'p/web', api: 'p/api' });
  });

  it('follows a renamed parent of the file and the roots, from inside a root too', async () => {
    user.move('p', 'r');
    await assertReaches(user.at('r/all.code-workspace'), { web: 'r/web', api: 'r/api' });
    user.saveAtomically('r/all.code-workspace', listing('web', 'api'));
    user.move('r', 'far/away/s');
    await assertReaches(user.around('far/away/s/api'), { web: 'far/away/s/web', api: 'far/away/s/api' });
    await assertReaches(user.at('far/away/s/all.code-workspace'), { web: 'far/away/s/web', api: 'far/away/s/api' });
  });

  it('follows a renamed root under its old name, and reports it while the file still lists the old path', async () => {
    user.move('p/web', 'p/site');
    const stale = await locateWorkspace(user.at(file));
    assert.deepEqual(stale.roots, [{ name: 'api', folder: user.path('p/api') }]);
    assert.match(stale.notices.join(), /web is missing/);
    await assertReaches(user.multiRoot(file, ['p/site', 'p/api']), { web: 'p/site', api: 'p/api' });
    user.move('p/site', 'p/front');
    await assertReaches(user.around('p/api'), { web: 'p/front', api: 'p/api' });
  });

  it('takes no copy or hard link of the file, and no copy of everything, for the same workspace', async () => {
    user.copy(file, 'p/copy.code-workspace');
    user.copy('p', 'copy');
    fs.linkSync(user.path(file), user.path('p/link.code-workspace'));
    for (const other of ['p/copy', 'copy/all', 'p/link']) {
      assert.notEqual(await storeOf(user.at(`${other}.code-workspace`)), store);
    }
    assert.equal(await storeOf(user.at(file)), store);
  });

  it('gives a new file at the old name none of the moved history', async () => {
    user.move(file, 'p/new.code-workspace');
    user.saveAtomically(file, listing('web', 'api'));
    assert.notEqual(await storeOf(user.multiRoot(file, ['p/web', 'p/api'])), store);
    assert.equal(await storeOf(user.at('p/new.code-workspace')), store);
  });

  it('keeps the history and the names of an untitled workspace when it is saved', async () => {
    store = await storeOf(user.multiRoot('untitled:17', ['q/web'], 'untitled'));
    assert.equal(path.dirname(store), user.storage('untitled'));
    await assertReaches(user.multiRoot('untitled:17', ['p/web', 'q/web']), { 'web-2': 'p/web', web: 'q/web' });
    user.saveAtomically('saved.code-workspace', listing('p/web', 'q/web'));
    const saved = user.multiRoot('saved.code-workspace', ['p/web', 'q/web'], 'saved');
    await assertReaches(saved, { 'web-2': 'p/web', web: 'q/web' });
  });
});
