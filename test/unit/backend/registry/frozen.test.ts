import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { Checkout } from '../../../../src/extension/modules/chat/backend/vfs/flush/checkout';
import { ChosenStore } from '../../../../src/extension/modules/chat/backend/workspace/stores/chosen-store';
import { makeFolder, writeTree } from '../../../support/folders';
import { FOLDER, frozen, frozenVersions, withFolder } from '../../../support/frozen';

const beside = ['workspace.json', 'store.json', 'checkout.json'];

/** The files of `version`, laid out in a new folder. */
function thaw(version: string) {
  const top = makeFolder({ web: { folder: true }, api: { folder: true }, 'shop.code-workspace': '{}' });
  const read = (name: string) =>
    withFolder(fs.readFileSync(join(frozen, version, 'registry', name), 'utf8'), FOLDER, top).replaceAll(
      '/',
      process.platform === 'win32' ? '\\\\' : '/',
    );
  writeTree(top, { 'home/registry.json': read('registry.json') });
  for (const name of beside) writeTree(top, { [`storage/${name}`]: read(name) });
  const open = async () => {
    const location = await locateWorkspace({ kind: 'at', path: join(top, 'api'), home: join(top, 'home') });
    const { choice } = await ChosenStore.read(location);
    return { location, choice, isOwn: await new Checkout(location.store, 'elsewhere').made('sample', read('mark')) };
  };
  return { top, open };
}

describe('the frozen registries', () => {
  for (const version of frozenVersions()) {
    it(`lead in ${version} to the store, the roots' names, the chosen back end and the checkout's key`, async () => {
      const { top, open } = thaw(version);
      const roots = [
        { name: 'front', folder: join(top, 'web') },
        { name: 'back', folder: join(top, 'api') },
      ];
      assert.deepEqual(await open(), {
        location: { store: join(top, 'storage', 'greenroom.sqlite'), roots, notices: [] },
        choice: { kind: 'json' },
        isOwn: true,
      });
      // One that could not be read would have been kept aside.
      assert.deepEqual(fs.readdirSync(join(top, 'storage')).sort(), beside.toSorted());
    });
  }

  for (const name of beside) {
    it(`are refused with a ${name} from a newer release, which is left as it is`, async () => {
      const { top, open } = thaw('v1');
      const [file, text] = [join(top, 'storage', name), '{"version": 999}'];
      fs.writeFileSync(file, text);
      await assert.rejects(open(), { code: 'too-new' });
      assert.equal(fs.readFileSync(file, 'utf8'), text);
    });
  }
});
