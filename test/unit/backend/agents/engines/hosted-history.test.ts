import assert from 'node:assert/strict';
import { ScriptedAgent } from '../../../../support/hosted-agent';
import { closeProjects, Project } from '../../../../support/workspace';

describe("What is told of a hosted agent's work", function () {
  this.timeout(30_000);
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
