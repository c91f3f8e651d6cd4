import assert from 'node:assert/strict';
import {
  demoModel,
  demoPrompt,
  httpProviders,
  writeSampleProject,
} from '../../../../../src/extension/modules/chat/backend';
import {
  closeProjects,
  edit,
  eventually,
  lines,
  Project,
  read,
  serveModel,
  write,
} from '../../../../support/workspace';

const never = new Promise(() => undefined);
const go = { text: 'Fix the cart.' };

describe('the loop', () => {
  afterEach(closeProjects);

  for (const provider of httpProviders) {
    it(`runs tools until the model is done, over ${provider}`, async () => {
      const project = await Project.open({ a: 'old\n' });
      const usage = { inputTokens: 100, outputTokens: 10 };
      const server = await serveModel([
        { text: 'Looking.', reasoning: 'Hmm.', calls: [read('a'), edit('a', 'old', 'new')], usage },
        { text: 'All done.', usage },
      ]);
      assert.equal(
        (await project.workspace.runs.send(project.session, go, { model: server.access(provider) })).status,
        'completed',
      );
      await project.reopen();

      const shown = (await project.transcript()).map((item) =>
        item.kind === 'tool' ? [item.name, item.subject, item.state, item.changed] : item.text,
      );
      assert.deepEqual(shown, [
        go.text,
        'Looking.',
        ['read_file', 'a', 'done', []],
        ['edit_file', 'a', 'done', ['a']],
        'All done.',
      ]);
      const { title, status, stagedFiles, usage: total } = await project.view();
      assert.deepEqual(
        [title, status, stagedFiles, total],
        [go.text, 'completed', 1, { inputTokens: 200, outputTokens: 20 }],
      );
      assert.deepEqual(project.tree(), { a: 'old\n' });
    });
  }

  /** A Chat Completions stream that ends with the reason "stop", whatever it holds. */
  function stopping(delta: object) {
    const chunk = { choices: [{ index: 0, delta, finish_reason: 'stop' }] };
    return { raw: { body: `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n` } };
  }

  it('runs a complete call whatever the finish reason, and ends at a text with an empty list of calls', async () => {
    const project = await Project.open();
    const call = {
      index: 0,
      id: 'c',
      type: 'function',
      function: { name: 'write_file', arguments: '{"path":"a","content":"x"}' },
    };
    const server = await serveModel([
      stopping({ tool_calls: [call] }),
      stopping({ content: 'That is all.', tool_calls: [] }),
    ]);
    const { status } = await project.workspace.runs.send(project.session, go, { model: server.access() });
    assert.deepEqual([status, server.requests.length, await project.staged('a')], ['completed', 2, 'x']);
    assert.match(JSON.stringify((await project.transcript()).at(-1)), /That is all/);
  });

  it('goes on with another provider in the middle of a session', async () => {
    const project = await Project.open({ a: 'x' });
    const server = await serveModel([1, 2, 3].map((step) => ({ reasoning: 'Hmm.', calls: [write('a', `${step}`)] })));
    await project.workspace.runs.send(project.session, go, { model: server.access(), budget: { steps: 1 } });
    await project.workspace.runs.resume(project.session, { model: server.access('anthropic'), budget: { steps: 1 } });
    const { status } = await project.workspace.runs.resume(project.session, { model: server.access('openai') });
    assert.deepEqual([status, await project.staged('a')], ['completed', '3']);
  });

  it('sends unknown tools and bad arguments back to the model as errors', async () => {
    const project = await Project.open({ a: 'x' });
    const results = await project.attempt([
      { tool: 'flush', args: {} },
      { tool: 'write_file', args: '{"path": "a", "content": "cut o' },
      { tool: 'write_file', args: { path: 3 } },
      { tool: 'read_file', args: { path: 'a', offset: null } },
    ]);
    assert.match(
      results.join('\n'),
      /^Error: There is no tool flush.*\nError: The call was not run[^]*\nError: The arguments of write_file[^]*\nx$/,
    );
    assert.deepEqual(await project.changes(), []);
  });

  it('streams a response, stops at once, and resumes by asking again', async () => {
    const project = await Project.open();
    const server = await serveModel((_, index) =>
      index === 0 ? { text: 'Half a th', hold: never } : { text: 'Whole.' },
    );
    const { runs } = project.workspace;
    const running = runs.send(project.session, go, { model: server.access() });
    await eventually(() =>
      project.events.some(
        (event) => event.type === 'streamed' && 'text' in event.item && event.item.text === 'Half a th',
      ),
    );
    await runs.stop(project.session);
    assert.equal((await running).status, 'paused');
    await server.requests[0]!.closed;
    assert.equal((await project.view()).resumable, true);

    assert.equal((await runs.resume(project.session, { model: server.access() })).status, 'completed');
    assert.deepEqual(server.requests[1]!.messages, server.requests[0]!.messages);
    const responses = (await project.transcript()).flatMap((item) =>
      item.kind === 'assistant' ? [[item.text, item.state]] : [],
    );
    assert.deepEqual(responses, [
      ['Half a th', 'cut'],
      ['Whole.', 'complete'],
    ]);
    await runs.resume(project.session, { model: server.access() });
    assert.equal(server.requests.length, 2);
  });

  it('is run by one window, and watched, steered and stopped from another', async () => {
    const project = await Project.open();
    let release!: (value?: unknown) => void;
    const hold = new Promise((resolve) => (release = resolve));
    const server = await serveModel([
      { text: 'First.', hold },
      { text: 'Second', hold: never },
    ]);
    const [other, options] = [await project.secondWindow(), { model: server.access() }];
    const running = project.workspace.runs.send(project.session, go, options);
    await eventually(async () =>
      (await other.sessions.transcript(project.session)).items.some((item) => item.kind === 'assistant'),
    );

    assert.equal((await other.sessions.get(project.session)).status, 'running');
    await assert.rejects(other.runs.resume(project.session, options), { code: 'busy' });
    await assert.rejects(other.sessions.delete(project.session), { code: 'busy' });
    assert.equal(await other.runs.steer(project.session, { text: 'Also tax.' }), true);
    release();
    assert.deepEqual(
      (await server.received(2)).messages.map(({ text }) => text),
      [go.text, 'First.', 'Also tax.'],
    );
    await other.runs.stop(project.session);
    assert.equal((await running).status, 'paused');
    assert.equal(await other.runs.steer(project.session, { text: 'Too late.' }), false);
  });

  it('leaves a run interrupted when its window closes', async () => {
    const project = await Project.open();
    const server = await serveModel([{ calls: [write('a', 'x')] }, { hold: never }]);
    const running = project.workspace.runs.send(project.session, go, { model: server.access() });
    await server.received(2);
    await project.reopen();
    await running;
    const { status, resumable, stagedFiles } = await project.view();
    assert.deepEqual([status, resumable, stagedFiles], ['interrupted', true, 1]);
  });

  it('fails with the reason, makes a checkpoint, and can be resumed', async () => {
    const project = await Project.open();
    const server = await serveModel((_, index) =>
      index === 0 ? { error: { status: 401, message: 'Bad key.' } } : { text: 'Fine.' },
    );
    const { runs, checkpoints } = project.workspace;
    const { status, reason } = await runs.send(project.session, go, { model: server.access() });
    assert.deepEqual([status, /key/.test(reason!)], ['failed', true]);
    assert.equal((await runs.resume(project.session, { model: server.access() })).status, 'completed');
    assert.deepEqual(
      (await checkpoints.list(project.session)).map(({ reason }) => reason),
      ['turn', 'error', 'turn'],
    );
  });

  it('carries on a response that the output limit cut off', async () => {
    const project = await Project.open();
    const server = await serveModel([{ text: 'The first ha', finish: 'length' }, { text: 'lf.' }]);
    await project.workspace.runs.send(project.session, go, { model: server.access() });
    assert.match(server.requests[1]!.messages.at(-1)!.text, /cut off/);
  });

  it('tells the model, once, what the user rejected and changed in review', async () => {
    const project = await Project.open({ a: lines(20) });
    await project.agent(edit('a', 'line 2\n', 'unwanted\n'), edit('a', 'line 12', 'nearly'));
    const { review } = project.workspace;
    await review.reject(project.session, { hunks: [(await project.hunks())[0]!.id] }, 'Keep the old name.');
    const { text, revision } = (await review.read(project.session, 'a', 'staged'))!;
    await review.edit(project.session, 'a', text.replace('nearly', 'exactly'), revision);
    await project.agent();
    await project.agent();
    const told = project.lastRequest.messages
      .filter(({ role }) => role === 'user')
      .map(({ text }) => text)
      .join('\n');
    assert.match(
      told,
      /rejected[^]*Keep the old name\.[^]*a, line 2:\n- line 2\n\+ unwanted[^]*edited[^]*- nearly\n\+ exactly/,
    );
    assert.equal(told.match(/Keep the old name/g)!.length, 1);
  });

  it("sends a selection from the user's own text, and a file as it is staged", async () => {
    const project = await Project.open({ a: lines(5) });
    await project.agent(edit('a', 'line 1\n', ''));
    const server = await serveModel([]);
    const attachments = [{ path: 'a', lines: { from: 2, to: 3 } }, { path: 'a' }];
    await project.workspace.runs.send(project.session, { ...go, attachments }, { model: server.access() });
    assert.match(
      server.requests[0]!.messages.at(-1)!.text,
      /lines="2-3">\nline 2\nline 3\n[^]*path="a">\nline 2\nline 3\nline 4/,
    );
  });

  it('refuses an empty message before anything is stored', async () => {
    const project = await Project.open();
    await assert.rejects(
      project.workspace.runs.send(project.session, { text: ' \n' }, { model: demoModel }),
      /message is empty/,
    );
    assert.deepEqual(await project.transcript(), []);
  });

  it('plays the demo through the real tools, on the sample and in any other project', async () => {
    const [sample, other] = [
      await Project.open(),
      await Project.open({ 'web/mine': 'x', 'api/mine': 'x' }, ['web', 'api']),
    ];
    await writeSampleProject(sample.folder);
    await Promise.all(
      [sample, other].map(({ workspace, session }) =>
        workspace.runs.send(session, { text: demoPrompt }, { model: demoModel }),
      ),
    );
    assert.ok((await sample.transcript()).every((item) => item.kind !== 'tool' || item.state === 'done'));
    assert.equal((await sample.changes()).length, 3);
    assert.match((await other.changes()).join('\n'), /^(added web\/greenroom-demo\/.*\n?)+$/);
  });
});
