import assert from 'node:assert/strict';
import { closeProjects, Project, serveModel } from '../../../../support/workspace';
import { decide, nextSession, play, turn } from '../../workspace/history/turns';

describe('the recall tool', () => {
  let project: Project;
  const recall = async (query: string) => (await project.agent({ tool: 'recall', args: { query } }))[0]!;
  beforeEach(async () => (project = await Project.open()));
  afterEach(closeProjects);

  it('answers a question with the whole decision, its date and its session', async () => {
    const decision = { choice: 'Integer cents', reasoning: 'Floats round badly', alternatives: ['Decimals'] };
    await turn(project, 'Build the cart', decide('Storing prices', decision));
    await turn(project, 'What did we do about the thing?');
    await turn(project, '价格用整数保存');
    await nextSession(project);
    const [, best] = (await recall('What did we decide about the prices?')).split('\n\n');
    assert.match(best!, /^\[\d{4}-\d\d-\d\d, session "Build the cart"\]\nDecision: Storing prices: Integer cents\n/);
    assert.match(best!, /Floats round badly\nAlternatives: Decimals$/);
    assert.match(await recall('我们的价格是怎么存的？'), /The user: 价格用整数保存/);
  });

  it('leaves out what the model can already read, and what was deleted', async () => {
    await turn(project, 'A deleted otter');
    await project.workspace.sessions.delete(await nextSession(project));
    await turn(project, 'A present otter');
    assert.match(await recall('otter'), /^Nothing in earlier sessions/);
  });

  it("finds its own session's words once a summary stands for them", async () => {
    const server = await serveModel(({ tools }) => ({
      text: tools.length === 0 ? 'A summary.' : 'word '.repeat(1000),
    }));
    for (const text of ['An early otter', 'Two', 'Three', 'Four', 'Five', 'A late otter']) {
      await project.workspace.runs.send(project.session, { text }, { model: server.access(), contextTokens: 6000 });
    }
    assert.deepEqual((await recall('otter')).match(/^The user: .*/gm), ['The user: An early otter']);
  });

  it('stays short however much matches', async () => {
    for (let count = 0; count < 6; count++) await play(project, 'otter', [{ text: 'otter '.repeat(3000) }]);
    await nextSession(project);
    const answer = await recall('otter');
    assert.equal(answer.match(/^\[/gm)!.length, 8);
    assert.ok(answer.length < 5000);
  });
});
