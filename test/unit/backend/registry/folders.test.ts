import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { defaultHome } from '../../../../src/extension/modules/chat/backend/registry/catalog';
import { locateWorkspace, lostWorkspaces } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { readTree } from '../../../support/folders';
import { sessionsOf, storeOf, User, work } from './user';

describe('the registry, for one folder', () => {
  let user: User;
  beforeEach(() => {
    user = new User({ 'shop/src/cart.ts': 'cart' });
  });

  it("puts a window's store in its storage, and writes nothing in the project", async () => {
    assert.deepEqual(await locateWorkspace(user.window('shop')), {
      store: path.join(user.storage(), 'greenroom.sqlite'),
      roots: [{ name: '', folder: user.path('shop') }],
      notices: [],
    });
    assert.ok(fs.existsSync(user.storage()));
    assert.deepEqual(readTree(user.path('.')), { 'shop/src/cart.ts': 'cart' });
  });

  it("puts the CLI's store under the home folder, where a later window follows it", async () => {
    const store = await storeOf(user.around('shop'));
    assert.ok(store.startsWith(user.home + path.sep));
    assert.equal(await storeOf(user.window('shop')), store);
  });

  it('leads a second tab and the CLI to the store of the first', async () => {
    const store = await storeOf(user.window('shop'));
    assert.equal(await storeOf(user.window('shop', 'second')), store);
    assert.equal(await storeOf(user.at('shop')), store);
  });

  it('leads several processes that open a new workspace at once to one store', async () => {
    const queries = [user.window('shop', 'a'), user.window('shop', 'b'), user.at('shop'), user.around('shop')];
    const children = queries.map(() => fork(path.join(__dirname, 'locator.ts')));
    await Promise.all(children.map((child) => once(child, 'message')));
    const answers = children.map((child) => once(child, 'message'));
    children.forEach((child, index) => child.send(queries[index]!));
    const expected = await locateWorkspace(user.at('shop'));
    for (const [answer] of await Promise.all(answers)) assert.deepEqual(answer, expected);
  });

  it('writes nothing when a known folder is opened again', async () => {
    await work(user.at('shop'));
    await storeOf(user.at('shop'));
    const before = fs.statSync(path.join(user.home, 'registry.json'), { bigint: true });
    await storeOf(user.around('shop/src'));
    assert.equal(fs.statSync(path.join(user.home, 'registry.json'), { bigint: true }).mtimeNs, before.mtimeNs);
  });

  it('takes a path through a symlink for the same workspace', async () => {
    fs.symlinkSync(user.path('shop'), user.path('link'), 'junction');
    assert.deepEqual(await locateWorkspace(user.window('link')), await locateWorkspace(user.at('shop')));
  });

  it('takes a differently cased path for the same workspace exactly where the file system does', async () => {
    const foldsCase = fs.existsSync(user.path('SHOP'));
    user.make('SHOP');
    assert.equal((await storeOf(user.at('SHOP'))) === (await storeOf(user.at('shop'))), foldsCase);
  });

  it('follows a folder that was renamed, moved, or whose parent was renamed', async () => {
    const store = await storeOf(user.window('shop'));
    for (const [from, to, now] of [
      ['shop', 'store', 'store'],
      ['store', 'a/b/c/store', 'a/b/c/store'],
      ['a', 'z', 'z/b/c/store'],
    ] as const) {
      user.move(from, to);
      const roots = [{ name: '', folder: user.path(now) }];
      assert.deepEqual(await locateWorkspace(user.around(`${now}/src`)), { store, roots, notices: [] });
    }
  });

  it('follows two folders that swapped names', async () => {
    user.make('other');
    const stores = [await storeOf(user.at('shop')), await storeOf(user.at('other'))];
    user.move('shop', 'between');
    user.move('other', 'shop');
    user.move('between', 'other');
    assert.deepEqual([await storeOf(user.at('other')), await storeOf(user.at('shop'))], stores);
  });

  it('does not take a copy for a move, even once the original is gone', async () => {
    const store = await work(user.at('shop'));
    user.copy('shop', 'copy');
    user.copy('shop', 'elsewhere/shop');
    assert.notEqual(await storeOf(user.at('copy')), store);
    user.remove('shop');
    const moved = await locateWorkspace(user.at('elsewhere/shop'));
    assert.notEqual(moved.store, store);
    assert.ok(moved.notices.join().includes(`relink "${store}"`));
  });

  it("does not take a folder that reuses a deleted one's inode for a move", async () => {
    user.make('gone');
    const store = await storeOf(user.at('gone'));
    user.remove('gone');
    for (const name of ['a', 'b', 'c', 'd']) {
      user.make(name);
      assert.notEqual(await storeOf(user.at(name)), store);
    }
  });

  it('keeps the history of a folder that was deleted and cloned again', async () => {
    await work(user.at('shop'));
    user.remove('shop');
    user.make('shop');
    assert.deepEqual(await sessionsOf(user.at('shop')), ['first']);
    user.move('shop', 'store');
    assert.deepEqual(await sessionsOf(user.at('store')), ['first']);
  });

  for (const order of [
    ['shop', 'store'],
    ['store', 'shop'],
  ]) {
    it(`gives a new folder at the old name none of the moved history, when ${order[0]} is opened first`, async () => {
      await work(user.window('shop'));
      user.move('shop', 'store');
      user.make('shop');
      for (const name of [...order, ...order]) {
        const query = user.window(name, name === 'shop' ? 'first' : 'second');
        assert.deepEqual(await sessionsOf(query), name === 'store' ? ['first'] : []);
      }
    });
  }

  it('gives a folder that moved out of sight its history back from an idle newcomer', async () => {
    await work(user.at('shop'));
    user.move('shop', 'far/far/away');
    user.make('shop');
    await sessionsOf(user.at('shop'));
    assert.deepEqual(await sessionsOf(user.at('far/far/away')), ['first']);
    assert.deepEqual(await sessionsOf(user.at('shop')), []);
  });

  it('leaves the history with a newcomer that has added to it, and says so', async () => {
    const store = await work(user.at('shop'));
    user.move('shop', 'far/far/away');
    user.waitForTick();
    user.make('shop');
    await work(user.at('shop'), 'second');
    const { notices } = await locateWorkspace(user.at('far/far/away'));
    assert.ok(notices.join().includes(`relink "${store}"`));
    assert.deepEqual(await sessionsOf(user.at('shop')), ['first', 'second']);
  });

  it('keeps findable the history of a folder that another was moved over', async () => {
    user.make('other');
    const replaced = await work(user.at('shop'));
    await work(user.at('other'), 'second');
    user.remove('shop');
    user.move('other', 'shop');
    assert.deepEqual(await sessionsOf(user.at('shop')), ['second']);
    assert.deepEqual(await lostWorkspaces(user.at('shop')), [{ was: user.path('shop'), store: replaced }]);
  });

  it('refuses what is not a workspace', async () => {
    await assert.rejects(storeOf(user.at('nowhere')), { code: 'not-found' });
    await assert.rejects(storeOf(user.at('shop/src/cart.ts')), { code: 'invalid' });
    await assert.rejects(storeOf({ kind: 'window', folders: [], storage: user.storage(), home: user.home }), {
      code: 'invalid',
    });
  });

  it('says what to do when the home folder cannot be made', async () => {
    fs.writeFileSync(user.home, '');
    await assert.rejects(storeOf(user.at('shop')), { code: 'io' });
  });

  it("has its home in GREENROOM_HOME, else in the platform's data folder", () => {
    assert.equal(defaultHome({ GREENROOM_HOME: user.home, XDG_DATA_HOME: user.editor }, 'linux'), user.home);
    assert.equal(defaultHome({ XDG_DATA_HOME: user.editor }, 'linux'), path.join(user.editor, 'greenroom'));
    assert.equal(defaultHome({ LOCALAPPDATA: user.editor }, 'win32'), path.join(user.editor, 'Greenroom'));
    assert.match(defaultHome({ GREENROOM_HOME: '' }, 'darwin'), /Application Support.Greenroom$/);
  });
});
