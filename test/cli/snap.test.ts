import assert from 'node:assert/strict';
import path from 'node:path';
import { call, cleanUp, Project } from './project';

(process.platform === 'linux' ? describe : describe.skip)("inside and outside VS Code's snap", () => {
  let project: Project;
  let outside: NodeJS.ProcessEnv;
  let inside: NodeJS.ProcessEnv;

  beforeEach(() => {
    project = new Project();
    outside = { GREENROOM_HOME: '', HOME: project.top, XDG_DATA_HOME: '' };
    const data = path.join(project.top, 'snap/code/227/.local/share');
    inside = { ...outside, XDG_DATA_HOME: data, XDG_DATA_HOME_VSCODE_SNAP_ORIG: '' };
  });
  afterEach(cleanUp);

  async function run(env: NodeJS.ProcessEnv): Promise<string> {
    const { options } = await project.model([{ calls: [call.write('b.txt', 'b\n')] }]);
    return (await project.json(['run', 'Write', ...options], 0, { env, process: true })).session;
  }
  const sessions = async (env: NodeJS.ProcessEnv) =>
    (await project.json(['sessions'], 0, { env, process: true })).map(({ id }: { id: string }) => id);

  it('there is one history', async () => {
    const session = await run(outside);
    assert.deepEqual(await sessions(inside), [session]);
  });

  it('there is one history for a user who has set XDG_DATA_HOME', async () => {
    const own = path.join(project.top, 'data');
    const session = await run({ ...inside, XDG_DATA_HOME_VSCODE_SNAP_ORIG: own });
    assert.deepEqual(await sessions({ ...outside, XDG_DATA_HOME: own }), [session]);
  });

  it("a history that lies in the snap's own folder is found from both", async () => {
    const session = await run({ ...inside, GREENROOM_HOME: path.join(inside.XDG_DATA_HOME!, 'greenroom') });
    assert.deepEqual(await sessions(inside), [session]);
    assert.deepEqual(await sessions(outside), [session]);
  });
});
