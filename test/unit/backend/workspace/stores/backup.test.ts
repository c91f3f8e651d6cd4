import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkspace, type Workspace } from '../../../../../src/extension/modules/chat/backend';
import { makeFolder } from '../../../../support/folders';

describe('a backup to a file that exists', () => {
  let workspace: Workspace;

  async function open(store: string) {
    workspace = await openWorkspace({ query: { kind: 'at', path: makeFolder(), home: makeFolder() }, store });
    await workspace.sessions.create('Kept');
  }

  afterEach(() => workspace.close());

  for (const store of ['sqlite', 'json']) {
    it(`replaces it only when told to, from a ${store} store`, async () => {
      await open(store);
      const folder = makeFolder({ backup: 'older' });
      const file = path.join(folder, 'backup');

      await assert.rejects(workspace.backup(file), { code: 'refused' });
      assert.equal(fs.readFileSync(file, 'utf8'), 'older');
      await workspace.backup(file, { replace: true });

      assert.match(fs.readFileSync(file, 'latin1'), /^SQLite format 3[^]*Kept/);
      assert.deepEqual(fs.readdirSync(folder), ['backup']);
    });
  }

  it('never replaces the store itself', async () => {
    await open('sqlite');

    await assert.rejects(workspace.backup((await workspace.info()).store, { replace: true }), { code: 'refused' });
  });
});
