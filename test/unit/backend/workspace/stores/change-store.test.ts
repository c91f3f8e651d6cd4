import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { locateWorkspace } from '../../../../../src/extension/modules/chat/backend/registry/registry';
import { examine } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import { moveStore, useStore } from '../../../../../src/extension/modules/chat/backend/workspace/stores/change-store';
import { ChosenStore } from '../../../../../src/extension/modules/chat/backend/workspace/stores/chosen-store';
import { makeFolder } from '../../../../support/folders';

describe('choosing a store', () => {
  it('says that a damaged local store must be repaired first, and works once it is', async () => {
    const folder = makeFolder();
    const query = { kind: 'at', path: folder, home: makeFolder() } as const;
    const { store } = await locateWorkspace(query);
    fs.writeFileSync(store, 'no database');
    const choose = () => useStore({ query, store: 'json', folder });
    await assert.rejects(choose(), { code: 'damaged', message: /Check Store.*choose again/ });
    await examine(store);
    assert.equal((await choose()).store, 'json');
  });

  it('does not take a folder that is gone for an empty history, and move that', async () => {
    const folder = makeFolder();
    const query = { kind: 'at', path: folder, home: makeFolder() } as const;
    const location = await locateWorkspace(query);
    const choice = { kind: 'json', path: join(folder, 'unplugged') } as const;
    await ChosenStore.write(location, choice);
    await assert.rejects(moveStore({ query, store: 'sqlite', folder }), { code: 'not-found', message: /is gone/ });
    assert.deepEqual([(await ChosenStore.read(location)).choice, fs.readdirSync(folder)], [choice, []]);
  });
});
