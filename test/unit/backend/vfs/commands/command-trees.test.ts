import assert from 'node:assert/strict';
import { makeFolder } from '../../../../support/folders';
import { closeStages, Stage } from './stage';

describe('choosing how commands see staged files', () => {
  afterEach(closeStages);
  const oldBubblewrap = () =>
    makeFolder({ bwrap: { text: '#!/bin/sh\necho "bwrap: Unknown option --overlay-src" >&2; exit 1', mode: '755' } });

  it('uses a mirror where bubblewrap is missing or fails', async () => {
    for (const PATH of [makeFolder(), oldBubblewrap()]) {
      assert.equal((await (await Stage.open({ PATH })).tree()).way, 'mirror');
    }
  });

  it('says why a forced overlay does not work', async () => {
    const stage = await Stage.open({ PATH: oldBubblewrap(), GREENROOM_STAGED_TREE: 'overlay' });
    await assert.rejects(stage.tree(), /does not work here\. .*(Unknown option|only on Linux).* Unset the variable/);
  });

  it('refuses a way that does not exist', async () => {
    const stage = await Stage.open({ GREENROOM_STAGED_TREE: 'copy' });
    await assert.rejects(stage.tree(), /Set it to mirror or overlay/);
  });

  it('refuses a workspace that holds the trees themselves', async () => {
    const folder = makeFolder();
    await assert.rejects((await Stage.open({}, {}, { folder, home: folder })).tree(), /holds Greenroom's own data/);
  });

  it('refuses an empty command, and a folder outside the workspace', async () => {
    const tree = await (await Stage.open({ GREENROOM_STAGED_TREE: 'mirror' })).tree();
    assert.throws(() => tree.launch([]), /no command/);
    assert.throws(() => tree.launch(['ls'], '../other'), /not a path in the workspace/);
  });
});
