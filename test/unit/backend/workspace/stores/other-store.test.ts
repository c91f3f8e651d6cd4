import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkspace, relinkWorkspace, type WorkspaceEvent } from '../../../../../src/extension/modules/chat/backend';
import { makeFolder } from '../../../../support/folders';
import { eventually } from '../../../../support/workspace';
import { User } from '../../registry/user';

describe('a workspace that is relinked while a window is open', () => {
  it('has the window open it again, so that it saves nothing more to the history that was set aside', async () => {
    const user = new User({ 'shop/a.txt': 'a' });
    const events: WorkspaceEvent[] = [];
    const workspace = await openWorkspace(
      { query: user.window('shop') },
      { onEvent: (event) => void events.push(event) },
    );
    const keepAlive = setInterval(() => undefined, 1000);
    try {
      const backup = path.join(makeFolder(), 'backup.sqlite');
      await workspace.backup(backup);
      await relinkWorkspace(user.at('shop'), backup);
      assert.ok(await eventually(() => events.some(({ type }) => type === 'store-changed')));
    } finally {
      clearInterval(keepAlive);
      await workspace.close();
    }
  });
});

// Windows does not remove a file that is open.
(process.platform === 'win32' ? describe.skip : describe)('a store that is removed while a window is open', () => {
  const removed = { code: 'io', message: /was removed while it was in use/ };

  for (const [what, name] of Object.entries({ 'its storage': '.', 'only its file': 'greenroom.sqlite' })) {
    it(`has the window open again, and say so, when ${what} is gone`, async () => {
      const user = new User({ 'shop/a.txt': 'a' });
      const options = { query: user.window('shop') };
      const events: WorkspaceEvent[] = [];
      const first = await openWorkspace(options, { onEvent: (event) => void events.push(event) });
      const keepAlive = setInterval(() => undefined, 1000);
      try {
        await first.sessions.create();
        fs.rmSync(path.join(user.storage(), name), { recursive: true, maxRetries: 3 });
        await assert.rejects(first.sessions.list(), removed);
        await eventually(() => events.some(({ type }) => type === 'store-changed'));
      } finally {
        clearInterval(keepAlive);
        await first.close();
      }

      const second = await openWorkspace(options);
      const { notices } = await second.info().finally(() => second.close());
      assert.match(notices.join(), /history was in .*greenroom\.sqlite, which is gone.*relink/);
    });
  }

  it('is not started afresh when it is a folder of JSON files', async () => {
    const folder = path.join(makeFolder(), 'history');
    const query = new User({ 'shop/a.txt': 'a' }).window('shop');
    const workspace = await openWorkspace({ query, store: `json:${folder}` });
    try {
      await workspace.sessions.create();
      fs.rmSync(folder, { recursive: true, maxRetries: 3 });
      await assert.rejects(workspace.sessions.create(), removed);
      assert.equal(fs.existsSync(path.join(folder, 'greenroom.json')), false);
    } finally {
      await workspace.close();
    }
  });
});
