import assert from 'node:assert/strict';
import type { WorkspaceQuery } from '../../../../src/extension/modules/chat/backend/registry/known-workspace';
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { listing, sessionsOf, storeOf, User, work } from './user';

describe('the registry, for a command in a subfolder', () => {
  let user: User;
  beforeEach(() => {
    user = new User({
      'all/web/.git/HEAD': '',
      'all/web/src/deep/a.ts': '',
      'all/tree/.git': 'gitdir: elsewhere',
      'all/tree/src/a.ts': '',
      'all/plain/src/a.ts': '',
      'both.code-workspace': listing('all/web', 'all/plain'),
      'other.code-workspace': listing('all/web', 'all/tree'),
    });
  });

  async function assertRoot(query: WorkspaceQuery, expected: string) {
    assert.deepEqual((await locateWorkspace(query)).roots, [{ name: '', folder: user.path(expected) }]);
  }

  it("takes an unknown folder's repository or work tree, else the folder itself", async () => {
    await assertRoot(user.around('all/web/src/deep'), 'all/web');
    await assertRoot(user.around('all/tree/src'), 'all/tree');
    await assertRoot(user.around('all/plain/src'), 'all/plain/src');
  });

  it('reaches the nearest known workspace, from a nested repository too', async () => {
    await storeOf(user.window('all'));
    await assertRoot(user.around('all/web/src/deep'), 'all');
    await storeOf(user.window('all/web/src', 'second'));
    await assertRoot(user.around('all/web/src/deep'), 'all/web/src');
  });

  it('takes the folder of -C itself, even inside a known workspace', async () => {
    await assertRoot(user.at('all/web/src'), 'all/web/src');
    await assertRoot(user.at('all'), 'all');
    await assertRoot(user.at('all/web/src'), 'all/web/src');
    await assertRoot(user.at('all/plain/src'), 'all/plain/src');
  });

  it('does not let a stray command in a folder of projects claim them, until work is done there', async () => {
    await storeOf(user.around('all'));
    await assertRoot(user.around('all/web/src'), 'all/web');
    await work(user.around('all'));
    await assertRoot(user.around('all/tree/src'), 'all');
  });

  it('does not let a command that stored nothing keep a folder from the workspace that later holds it', async () => {
    for (const folder of ['all/plain/src', 'all/web', 'all/tree']) await sessionsOf(user.around(folder));
    const both = await work(user.multiRoot('both.code-workspace', ['all/web', 'all/plain']));
    assert.equal(await storeOf(user.around('all/plain/src')), both);
    assert.equal(await storeOf(user.around('all/web')), both);
    assert.equal(await work(user.window('all', 'second')), await storeOf(user.around('all/tree')));
  });

  it('lets a command that stored nothing claim plain subfolders, but not the folder of -C', async () => {
    await sessionsOf(user.around('all/plain'));
    await assertRoot(user.around('all/plain/src'), 'all/plain');
    await assertRoot(user.at('all/plain/src'), 'all/plain/src');
  });

  it("does not let the user's home folder claim what is in it, as a workspace or as a repository", async () => {
    const { env } = process;
    const variable = process.platform === 'win32' ? 'USERPROFILE' : 'HOME';
    const real = env[variable];
    env[variable] = user.path('all');
    try {
      user.make('all/.git');
      await work(user.window('all'));
      await assertRoot(user.around('all/web/src'), 'all/web');
      await assertRoot(user.around('all/plain'), 'all/plain');
      await assertRoot(user.around('all'), 'all');
    } finally {
      if (real === undefined) delete env[variable];
      else env[variable] = real;
    }
  });

  it('reaches the multi-root workspace whose root it is in: the last opened, unless the folder has its own', async () => {
    const both = user.multiRoot('both.code-workspace', ['all/web', 'all/plain']);
    assert.deepEqual(await locateWorkspace(both), await locateWorkspace(user.around('all/web/src')));
    const other = await storeOf(user.multiRoot('other.code-workspace', ['all/web', 'all/tree'], 'second'));
    assert.equal(await storeOf(user.around('all/web/src')), other);
    assert.equal(await storeOf(both), await storeOf(user.around('all/web/src')));
    const own = await storeOf(user.window('all/web', 'third'));
    await storeOf(both);
    assert.equal(await storeOf(user.around('all/web/src')), own);
  });
});
