import assert from 'node:assert/strict';
import type { SeenRequest } from '../../../../support/model-server';
import { closeProjects, lines, Project, read, serveModel } from '../../../../support/workspace';
import { nextFork, turn } from './turns';

describe('the request behind a response', () => {
  afterEach(closeProjects);

  it('is what the server was sent, through a fork, retries and compactions', async () => {
    const project = await Project.open({ 'a.txt': lines(300) });
    await turn(project, 'Hello');
    await nextFork(project);
    const answered: SeenRequest[] = [];
    const server = await serveModel((request, index) => {
      if (request.tools.length === 0) return { text: 'A summary.' };
      if (index === 1) return { error: { status: 429, message: 'Slow down', headers: { 'retry-after': '0' } } };
      const step = answered.push(request);
      return { text: `Step ${step}. ${'word '.repeat(300)}`, calls: step % 3 === 0 ? [] : [read('a.txt')] };
    });
    for (const text of ['One', 'Two', 'Three', 'Four']) {
      await project.workspace.runs.send(project.session, { text }, { model: server.access(), contextTokens: 6000 });
    }
    assert.match(JSON.stringify(answered.at(-1)!.messages), /A summary\./);

    const responses = (await project.transcript()).filter(({ kind }) => kind === 'assistant').slice(1);
    assert.equal(responses.length, answered.length);
    for (const [index, { place }] of responses.entries()) {
      const { system, tools, messages } = await project.workspace.history.request(place!);
      const seen = answered[index]!;
      assert.equal(system, seen.system);
      assert.deepEqual(
        tools.map(({ name, description, inputSchema }) => ({ name, description, parameters: inputSchema })),
        seen.body.tools.map((tool: { function: object }) => tool.function),
      );
      const texts = messages.map((message) => {
        if (message.role === 'assistant')
          return message.parts.map((part) => ('text' in part ? part.text : '')).join('');
        return message.role === 'tool' ? message.output : message.text;
      });
      assert.deepEqual(
        texts,
        seen.messages.map(({ text }) => text),
      );
    }
  });

  it('is refused for what is no response', async () => {
    const project = await Project.open();
    await turn(project, 'Hello');
    await assert.rejects(project.workspace.history.request((await project.transcript())[0]!.place!), /not a response/);
  });
});
