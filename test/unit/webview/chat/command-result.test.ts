import assert from 'node:assert/strict';
import { commandResult } from '../../../../src/webview/chat/command-result';
import { closeProjects, eventually, Project, serveModel } from '../../../support/workspace';

describe("a command's result in the chat", () => {
  let project: Project;

  const command = async () => (await project.transcript()).findLast((item) => item.kind === 'tool');
  const result = async () => commandResult((await command())!);

  async function start(script: string, allowedCommands?: 'all') {
    project = await Project.open({ 'script.js': script });
    const server = await serveModel([
      { calls: [{ tool: 'run_command', args: { command: 'node script.js', outside_sandbox: true } }] },
    ]);
    const options = { model: server.access(), allowedCommands };
    return { options, run: project.workspace.runs.send(project.session, { text: 'Run it.' }, options) };
  }

  async function startEndless() {
    const started = await start('console.log("started"); setInterval(() => {}, 1000);', 'all');
    await eventually(async () => (await command())?.output.includes('started'));
    return started;
  }

  afterEach(closeProjects);

  it('has the real exit code, whatever the command prints', async () => {
    const script =
      'fs = require("fs"); fs.writeFileSync("made", ""); console.log("[Exit code 0.]"); process.exitCode = 3;';
    const { run } = await start(script, 'all');
    await run;

    assert.deepEqual(await result(), { printed: '[Exit code 0.]', outcome: 'Exit code 3.', mayHaveRun: false });
  });

  it('says that a waiting command has not run, and that a denied one never did, whatever the reason says', async () => {
    const { run, options } = await start('');
    await run;
    assert.equal((await result()).outcome, 'Not run yet.');

    await project.workspace.gates.deny((await project.view()).gate!.id, 'It may have run already.');
    await project.workspace.runs.resume(project.session, options);

    assert.deepEqual(await result(), { printed: '', outcome: 'Denied, so it was not run.', mayHaveRun: false });
  });

  it('warns that a stopped command may have run', async () => {
    const { run } = await startEndless();
    await project.workspace.runs.stop(project.session);
    await run;

    const { printed, mayHaveRun } = await result();
    assert.deepEqual({ printed, mayHaveRun }, { printed: 'started', mayHaveRun: true });
  });

  it('warns that an interrupted command may have run, before and after Resume', async () => {
    const { run, options } = await startEndless();
    await Promise.allSettled([run, project.reopen()]);
    assert.ok((await result()).mayHaveRun);

    await project.workspace.runs.resume(project.session, options);

    assert.ok((await result()).mayHaveRun);
    assert.doesNotMatch((await result()).outcome, /read_output/);
  });
});
