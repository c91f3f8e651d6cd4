import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { bundle } from '../../../../support/bundle';
import { ScriptedAgent } from '../../../../support/hosted-agent';
import { closeProjects, eventually, Project } from '../../../../support/workspace';

describe("What is told of a hosted agent's work", () => {
  afterEach(closeProjects);

  it('names the agent and the call behind a line, in a session that has changed hands', async () => {
    const project = await Project.open();
    const { runs, history } = project.workspace;
    for (const name of ['one', 'two']) {
      const agent = new ScriptedAgent({ turns: [[{ write: `${name}.txt`, text: 'a\n' }]] }, name);
      await runs.send(project.session, { text: 'Go.' }, { agent: agent.choice });
    }
    await project.flushAll();
    for (const name of ['one', 'two']) {
      const why = await history.why(`${name}.txt`, 1);
      assert.deepEqual(why.author === 'agent' && why.call, { agent: name, name: 'edit_file', subject: `${name}.txt` });
    }
  });

  it('has what it changed outside of a call in the review, as its own, while it waits at a gate', async () => {
    const { workspace, session, changes, flushAll } = await Project.open();
    const agent = new ScriptedAgent({
      turns: [
        [
          { put: 'a.txt', text: 'a\n' },
          { run: 'echo', asks: true },
        ],
      ],
    });
    const options = { agent: agent.choice };
    assert.equal((await workspace.runs.send(session, { text: 'Go.' }, options)).status, 'waiting');
    assert.deepEqual(await changes(), ['added a.txt']);
    await workspace.gates.approve((await workspace.sessions.get(session)).gate!.id);
    assert.equal((await workspace.runs.resume(session, options)).status, 'completed');
    await flushAll();
    assert.equal((await workspace.history.why('a.txt', 1)).author, 'agent');
  });

  it('has it carry on, with the credit for its changes, after Greenroom was killed between two calls', async () => {
    const project = await Project.open();
    const agent = new ScriptedAgent({ turns: [[{ put: 'a.txt', text: 'a\n' }, { mark: 'put' }, { hang: true }]] });
    const { query, session } = project;
    const options = { agent: agent.choice };
    await project.workspace.runs.send(session, { text: 'Go.' }, { ...options, budget: { steps: 0 } });
    const script = await bundle(path.join(__dirname, '../resuming-process.ts'));
    const child = fork(script, [JSON.stringify({ query, session, options })], { execArgv: [] });
    await eventually(() => agent.hasMarked('put'));
    child.kill('SIGKILL');
    await once(child, 'exit');
    await project.reopen();
    assert.equal((await project.workspace.runs.resume(session, options)).status, 'completed');
    assert.match(agent.prompts()[1]!, /Go\.[^]*Carry on from where you were/);
    await project.flushAll();
    const why = await project.workspace.history.why('a.txt', 1);
    assert.deepEqual(why.author === 'agent' && [why.call?.agent, why.prompt], ['small', 'Go.']);
  });

  it('shows an edit that could not be staged as failed, with the reason', async () => {
    const { workspace, session, transcript } = await Project.open({ '.env': 'A=made-up-secret\n' });
    const agent = new ScriptedAgent({ turns: [[{ write: 'copy.txt', text: 'A=made-up-secret\n' }]] });
    await workspace.runs.send(session, { text: 'Go.' }, { agent: agent.choice });
    const [call] = (await transcript()).filter((item) => item.kind === 'tool');
    assert.equal(call?.state, 'failed');
    assert.match(call.output, /copy\.txt were undone/);
  });

  it("does not call a worker's turn cut off when its reviewer asks for changes", async () => {
    const { workspace, session } = await Project.open();
    const delegating = [
      { tool: 'delegate', input: { tasks: [{ goal: 'Add a.' }] }, asks: true },
      { say: 'Delegated.' },
    ];
    const agent = new ScriptedAgent({
      turns: [
        delegating,
        [{ write: 'a.txt', text: 'a\n' }, { say: 'I made a.' }],
        [{ say: 'Name it better.\nVerdict: request_changes' }],
        [{ say: 'It is fine.' }],
        [{ say: 'Verdict: approve' }],
      ],
    });
    await workspace.runs.send(session, { text: 'Go.' }, { agent: agent.choice });
    assert.match(agent.prompts()[3]!, /Name it better\./);
    assert.doesNotMatch(agent.prompts()[3]!, /cut off|<transcript>/);
  });
});
