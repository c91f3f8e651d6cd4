import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  locateWorkspace,
  lostWorkspaces,
  relinkWorkspace,
} from '../../../../src/extension/modules/chat/backend/registry/registry';
import { sharingOf } from '../../../../src/extension/modules/chat/backend/registry/store-folders';
import { sessionsOf, storeOf, User, work } from './user';

describe('the registry, after damage', () => {
  let user: User;
  let registry: string;
  let store: string;
  beforeEach(async () => {
    user = new User({ 'shop/a': '', 'blog/a': '' });
    registry = path.join(user.home, 'registry.json');
    store = await work(user.window('shop'), 'in shop');
    await work(user.at('blog'), 'in blog');
  });

  const identityOf = (store: string) => path.join(path.dirname(store), 'workspace.json');
  const remove = (file: string) => fs.rmSync(file, { recursive: true });

  for (const [name, text] of [
    ['empty', ''],
    ['cut short', '{"version": 1, "workspaces": [{"sto'],
    ['of the wrong shape', '{"version": 1, "workspaces": [{"store": 7}]}'],
  ] as const) {
    it(`keeps aside a registry that is ${name}, and finds every store again`, async () => {
      fs.writeFileSync(registry, text);
      user.move('shop', 'store');
      assert.match((await locateWorkspace(user.at('blog'))).notices.join(), /damaged/);
      assert.deepEqual(await sessionsOf(user.at('blog')), ['in blog']);
      assert.deepEqual(await sessionsOf(user.at('store')), ['in shop']);
      const kept = fs.readdirSync(user.home).filter((name) => name.startsWith('registry.json.damaged'));
      assert.deepEqual(
        kept.map((name) => fs.readFileSync(path.join(user.home, name), 'utf8')),
        [text],
      );
    });
  }

  it('finds every store when the registry is deleted, or lists nothing', async () => {
    remove(registry);
    assert.deepEqual(await sessionsOf(user.at('shop')), ['in shop']);
    fs.writeFileSync(registry, '{"version": 1, "workspaces": []}');
    assert.deepEqual(await sessionsOf(user.at('blog')), ['in blog']);
  });

  it('finds a store by where it lies when every record of it is damaged', async () => {
    const pointers = fs
      .readdirSync(path.join(user.home, 'pointers'))
      .map((name) => path.join(user.home, 'pointers', name));
    const identities = [identityOf(store), identityOf(await storeOf(user.at('blog')))];
    for (const file of [registry, ...pointers, ...identities]) fs.writeFileSync(file, '\0\0');
    assert.deepEqual(await sessionsOf(user.at('blog')), ['in blog']);
    assert.deepEqual(await sessionsOf(user.window('shop')), ['in shop']);
  });

  for (const tab of ['first', 'second']) {
    it(`lets the ${tab} tab find its store when the whole home folder is gone`, async () => {
      remove(user.home);
      assert.equal(await storeOf(user.window('shop', tab)), store);
      assert.equal(await storeOf(user.at('shop')), store);
    });
  }

  it('offers a window its earlier history when the CLI has since started another', async () => {
    remove(user.home);
    await work(user.at('shop'), 'later');
    assert.match((await locateWorkspace(user.window('shop'))).notices.join(), /earlier history/);
    assert.deepEqual(await lostWorkspaces(user.at('shop')), [{ was: user.path('shop'), store }]);
  });

  it("follows a store when the editor's data folder has moved", async () => {
    fs.renameSync(path.dirname(user.storage()), path.dirname(user.storage('moved')));
    assert.deepEqual((await locateWorkspace(user.window('shop', 'moved'))).notices, []);
    assert.deepEqual(await sessionsOf(user.at('shop')), ['in shop']);
  });

  it("opens a new workspace beside a newer release's store, but never takes that store's place", async () => {
    user.make('other');
    const storage = user.storage('newer');
    fs.mkdirSync(storage, { recursive: true });
    fs.writeFileSync(path.join(storage, 'workspace.json'), '{"version": 2}');
    await assert.rejects(storeOf(user.window('other', 'newer')), { code: 'too-new' });
    assert.equal(path.dirname(await storeOf(user.window('other', 'second'))), user.storage('second'));
  });

  it('refuses a registry from a newer release, and leaves it as it is', async () => {
    const text = '{"version": 2, "shape": "unknown"}';
    fs.writeFileSync(registry, text);
    await assert.rejects(storeOf(user.at('shop')), { code: 'too-new' });
    await assert.rejects(relinkWorkspace(user.at('shop'), store), { code: 'too-new' });
    assert.equal(fs.readFileSync(registry, 'utf8'), text);
  });

  for (const [what, lose] of [
    ['database', () => remove(store)],
    ['folder', () => remove(path.dirname(store))],
  ] as const) {
    it(`says that the store's ${what} has vanished, until there is a new one`, async () => {
      lose();
      assert.ok((await locateWorkspace(user.window('shop'))).notices.join().includes(`${store}, which is gone`));
      assert.deepEqual(await sessionsOf(user.window('shop')), []);
      assert.deepEqual((await locateWorkspace(user.window('shop'))).notices, []);
    });
  }

  it('makes no folder where a disk is not mounted, and offers its store when it is back', async () => {
    fs.renameSync(user.editor, `${user.editor}.away`);
    assert.match((await locateWorkspace(user.at('shop'))).notices.join(), /is gone/);
    assert.ok(!fs.existsSync(user.editor));
    fs.renameSync(`${user.editor}.away`, user.editor);
    assert.deepEqual(await lostWorkspaces(user.at('shop')), [{ was: user.path('shop'), store }]);
  });
});

describe('the registry, on a shared folder', () => {
  it('warns of a store in a synced folder, but not of a project there', async () => {
    const user = new User({ 'Dropbox/shop/a': '' });
    assert.deepEqual((await locateWorkspace(user.at('Dropbox/shop'))).notices, []);
    const { notices } = await locateWorkspace({ ...user.at('Dropbox/shop'), home: user.path('Dropbox/data') });
    assert.match(notices.join(), /synced folder/);
  });

  it('knows a network folder by its nearest mount, or by its UNC path', () => {
    const linux = '/dev/sda / ext4 rw 0 0\nnas:/h /my\\040home nfs4 rw 0 0\n/dev/sdb /my\\040home/ssd xfs rw 0 0\n';
    const macos = '/dev/disk3s1 on / (apfs, local)\n//me@nas/share on /Volumes/my share (smbfs, nodev, nosuid)\n';
    assert.equal(sharingOf('/my home/me/s', linux), 'network');
    assert.equal(sharingOf('/my home/ssd/s', linux), undefined);
    assert.equal(sharingOf('/my home 2/s', linux), undefined);
    assert.equal(sharingOf('/Volumes/my share/s', macos), 'network');
    assert.equal(sharingOf('/Users/me/s', macos), undefined);
    assert.equal(sharingOf('\\\\nas\\share\\s', ''), 'network');
    assert.equal(sharingOf('C:\\Users\\me\\OneDrive - Shop\\s', ''), 'synced');
  });
});
