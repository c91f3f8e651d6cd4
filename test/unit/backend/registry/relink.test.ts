import assert from 'node:assert/strict';
import fs from 'node:fs';
import { lostWorkspaces, relinkWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { step, wholeSteps, withStore } from '../storage/sqlite/workload';
import { listing, sessionsOf, User, work } from './user';

describe('relinking', () => {
  let user: User;
  let old: string;
  beforeEach(async () => {
    user = new User({ 'shop/a': '', 'store/a': '' });
    old = await work(user.window('shop'), 'old');
  });

  it('lists a workspace once its folder is gone, and gives its history to another', async () => {
    assert.deepEqual(await lostWorkspaces(user.at('store')), []);
    user.remove('shop');
    assert.deepEqual(await lostWorkspaces(user.at('store')), [{ was: user.path('shop'), store: old }]);
    const expected = { store: old, roots: [{ name: '', folder: user.path('store') }], notices: [] };
    assert.deepEqual(await relinkWorkspace(user.at('store'), user.path('shop')), expected);
    assert.deepEqual(await relinkWorkspace(user.at('store'), user.path('shop')), expected);
    assert.deepEqual(await sessionsOf(user.window('store', 'second')), ['old']);
    assert.deepEqual(await lostWorkspaces(user.at('store')), []);
  });

  it('keeps the history that it replaces findable, even without the registry, and can go back to it', async () => {
    const own = await work(user.at('store'), 'own');
    user.remove('shop');
    assert.ok((await relinkWorkspace(user.at('store'), user.path('shop'))).notices.join().includes(own));
    fs.rmSync(`${user.home}/registry.json`);
    assert.deepEqual(await sessionsOf(user.at('store')), ['old']);
    assert.deepEqual(await lostWorkspaces(user.at('store')), [{ was: user.path('store'), store: own }]);
    await relinkWorkspace(user.at('store'), own);
    assert.deepEqual(await sessionsOf(user.at('store')), ['own']);
    assert.deepEqual(await lostWorkspaces(user.at('store')), [{ was: user.path('store'), store: old }]);
  });

  it('says so when it takes the history from a folder that is still there', async () => {
    assert.match((await relinkWorkspace(user.at('store'), user.path('shop'))).notices.join(), /no longer has/);
    assert.deepEqual(await sessionsOf(user.window('shop')), []);
    assert.deepEqual(await sessionsOf(user.at('store')), ['old']);
  });

  it('is content when the rename was followed already', async () => {
    user.move('shop', 'renamed');
    assert.equal((await relinkWorkspace(user.at('renamed'), user.path('shop'))).store, old);
    assert.equal((await relinkWorkspace(user.at('renamed'), user.path('shop'))).store, old);
  });

  it('works on a copy of a backup, and overwrites neither that nor the present store', async () => {
    const backup = user.path('backup.sqlite');
    fs.copyFileSync(old, backup);
    await work(user.window('shop'), 'after');
    const before = [fs.readFileSync(backup), fs.readFileSync(old)];
    await relinkWorkspace(user.window('shop'), backup);
    await work(user.window('shop'), 'restored');
    assert.deepEqual(await sessionsOf(user.at('shop')), ['old', 'restored']);
    assert.deepEqual([fs.readFileSync(backup), fs.readFileSync(old)], before);
  });

  it('takes the commits that a power cut left only in the redo log of a bare store', async () => {
    const bare = user.path('bare.sqlite');
    fs.copyFileSync(old, bare);
    await withStore(old, async (store) => {
      await store.append(step('late', 1));
      fs.copyFileSync(`${old}.redo`, `${bare}.redo`);
    });
    const { store } = await relinkWorkspace(user.window('shop'), bare);
    assert.equal(await withStore(store, (copy) => wholeSteps(copy, 'late')), 1);
  });

  it('changes nothing for a path that has no history', async () => {
    for (const from of ['nowhere', 'store', 'store/a']) {
      await assert.rejects(relinkWorkspace(user.at('shop'), user.path(from)), { code: 'not-found' });
    }
    assert.deepEqual(await sessionsOf(user.at('shop')), ['old']);
  });

  it("keeps a multi-root workspace's names, and refuses its history to a single folder", async () => {
    ['p/a/web', 'p/b/web'].forEach((folder) => user.make(folder));
    user.saveAtomically('p/all.code-workspace', listing('a/web', 'b/web'));
    const store = await work(user.at('p/all.code-workspace'));
    user.copy('p', 'q');
    user.remove('p');
    user.saveAtomically('q/all.code-workspace', listing('b/web', 'a/web'));
    await assert.rejects(relinkWorkspace(user.at('store'), store), { code: 'invalid' });
    assert.deepEqual(
      (await relinkWorkspace(user.at('q/all.code-workspace'), user.path('p/all.code-workspace'))).roots,
      [
        { name: 'web-2', folder: user.path('q/b/web') },
        { name: 'web', folder: user.path('q/a/web') },
      ],
    );
  });
});
