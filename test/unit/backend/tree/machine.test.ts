import assert from 'node:assert/strict';
import { findOnPath } from '../../../../scripts/programs.mjs';
import { probeMachine } from '../../../../src/extension/modules/chat/backend/tree/sandbox/machine';
import { makeFolder } from '../../../support/folders';
import { closeStages, Stage } from './stage';

const withProgram = (name: string, script: string) => ({
  PATH: `${makeFolder({ [name]: { text: `#!/bin/sh\n${script}`, mode: '755' } })}:${process.env.PATH!}`,
});
const adviceFor = async (env: NodeJS.ProcessEnv) => {
  const { sandbox, openSandbox } = await probeMachine(makeFolder(), env);
  assert.equal(openSandbox, undefined);
  return sandbox.works ? assert.fail('The sandbox passed.') : sandbox.advice;
};

describe('what a machine offers', () => {
  afterEach(closeStages);

  (process.platform === 'linux' ? describe : describe.skip)('on Linux', () => {
    it('is no sandbox where bubblewrap is missing or fails, with the way to get one', async () => {
      assert.match(await adviceFor({ PATH: makeFolder() }), /not on the PATH\. Install bubblewrap 0\.8/);
      const denied = withProgram('bwrap', 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1');
      assert.match(await adviceFor(denied), /uid map: Permission denied.*AppArmor/);
    });

    it('is no sandbox where one starts but does not confine', async () => {
      const leaky = withProgram(
        'bwrap',
        `for word; do shift; [ "$word" = --unshare-net ] || set -- "$@" "$word"; done; exec ${findOnPath('bwrap')!} "$@"`,
      );
      assert.match(await adviceFor(leaky), /failed its self-test/);
    });
  });

  it('is no sandbox with GREENROOM_SANDBOX=off', async () => {
    assert.match(await adviceFor({ GREENROOM_SANDBOX: 'off' }), /Unset it/);
  });

  it('is refused for overlays that do not work, or for a value that means nothing', async () => {
    await assert.rejects(
      probeMachine(makeFolder(), { PATH: makeFolder(), GREENROOM_STAGED_TREE: 'overlay' }),
      /do not work here.* Unset the variable/,
    );
    await assert.rejects(probeMachine(makeFolder(), { GREENROOM_STAGED_TREE: 'copy' }), /Set it to mirror or overlay/);
    await assert.rejects(probeMachine(makeFolder(), { GREENROOM_SANDBOX: 'no' }), /Set it to off, or unset it/);
  });

  it('is no tree for a workspace that holds the trees themselves', async () => {
    const folder = makeFolder();
    await assert.rejects((await Stage.open({}, {}, { folder, home: folder })).tree(), /holds Greenroom's own data/);
  });

  it('is no launch for an empty command, or in a folder outside the workspace', async () => {
    const tree = await (await Stage.open({})).tree();
    await assert.rejects(tree.launch([]), /no command/);
    await assert.rejects(tree.launch(['ls'], { cwd: '../other' }), /not a path in the workspace/);
  });
});
