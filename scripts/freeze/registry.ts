import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { locateWorkspace } from '../../src/extension/modules/chat/backend/registry/registry';
import { Checkout } from '../../src/extension/modules/chat/backend/vfs/flush/checkout';
import { ChosenStore } from '../../src/extension/modules/chat/backend/workspace/stores/chosen-store';
import { makeFolder } from '../../test/support/folders';
import { FOLDER, withFolder } from '../../test/support/frozen';

/** Writes the registry of one multi-root workspace, the files beside its store, and a mark that its key made. */
export async function freezeRegistry(folder: string): Promise<void> {
  const top = makeFolder({ web: { folder: true }, api: { folder: true }, 'shop.code-workspace': '{}' });
  const location = await locateWorkspace({
    kind: 'window',
    folders: [
      { name: 'front', path: join(top, 'web') },
      { name: 'back', path: join(top, 'api') },
    ],
    workspaceFile: join(top, 'shop.code-workspace'),
    storage: join(top, 'storage'),
    home: join(top, 'home'),
  });
  await ChosenStore.write(location, { kind: 'json' });
  const mark = await new Checkout(location.store, 'elsewhere').mark('sample');

  const beside = ['workspace.json', 'store.json', 'checkout.json'].map((name) => join(dirname(location.store), name));
  fs.mkdirSync(join(folder, 'registry'));
  fs.writeFileSync(join(folder, 'registry', 'mark'), mark);
  for (const file of [join(top, 'home', 'registry.json'), ...beside])
    fs.writeFileSync(join(folder, 'registry', basename(file)), withFolder(fs.readFileSync(file, 'utf8'), top, FOLDER));
}
