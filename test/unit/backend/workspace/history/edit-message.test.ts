import assert from 'node:assert/strict';
import type { Prompt } from '../../../../../src/extension/modules/chat/backend';
import { decoded, png } from '../../../../support/images';
import type { ModelServer, Step } from '../../../../support/model-server';
import { closeProjects, eventually, Project, serveModel, write } from '../../../../support/workspace';

describe('editing an earlier message', () => {
  let project: Project;
  let server: ModelServer;
  let steps: Step[];

  const send = (prompt: Prompt, session = project.session) =>
    project.workspace.runs.send(session, prompt, { model: server.access() });
  const idOf = async (text: string) =>
    (await project.transcript()).find((item) => 'text' in item && item.text === text)!.id;
  const forkBefore = async (text: string) => project.workspace.history.forkBefore(await idOf(text));
  const said = () =>
    server.requests
      .at(-1)!
      .messages.map(({ text }) => text)
      .join('\n');
  const stagedIn = async (session: string) =>
    (await project.workspace.review.get(session)).files.map(({ path }) => path);

  beforeEach(async () => {
    project = await Project.open({ 'src/a.txt': 'one\n' });
    steps = [];
    server = await serveModel(() => steps.shift() ?? { text: 'Done.' });
  });

  afterEach(closeProjects);

  it('forks with the files of that moment, gives the message back, and keeps the original', async () => {
    const attachments = [
      { path: 'src/a.txt', lines: { from: 1, to: 1 } },
      { kind: 'folder', path: 'src' },
      { kind: 'problems', path: '' },
      { kind: 'review', path: 'first.txt', text: '+1' },
    ] as const;
    steps.push({ calls: [write('first.txt', '1\n')] }, { text: 'Made.' }, { calls: [write('second.txt', '2\n')] });
    await send({ text: 'First' });
    await send({ text: 'Second', attachments });
    const original = await project.transcript();

    const { session, prompt } = await forkBefore('Second');

    assert.deepEqual(prompt, { text: 'Second', attachments });
    assert.equal((await project.workspace.sessions.get(session)).status, 'idle');
    await send({ text: 'Instead' }, session);
    assert.match(said(), /First[^]*Made\.\nInstead$/);
    assert.deepEqual(await stagedIn(session), ['first.txt']);
    assert.deepEqual(await stagedIn(project.session), ['first.txt', 'second.txt']);
    assert.deepEqual(await project.transcript(), original);
  });

  it('gives back the images of the message, and that it asked for a plan', async () => {
    await send({ text: 'First', files: [{ name: 'a.png', bytes: png() }], plan: true });

    const { plan, files } = (await forkBefore('First')).prompt;

    assert.deepEqual([plan, files?.map(({ name, bytes }) => [name, decoded(bytes).width])], [true, [['a.png', 40]]]);
  });

  it('starts from nothing for the first message, also from within a fork', async () => {
    await send({ text: 'First' });
    project.session = await project.workspace.history.fork(project.session);

    await send({ text: 'Instead' }, (await forkBefore('First')).session);

    assert.doesNotMatch(said(), /First|Done/);
  });

  it('still tells the model of a rejection that went with the message', async () => {
    steps.push({ calls: [write('first.txt', '1\n')] });
    await send({ text: 'First' });
    await project.reject();
    await send({ text: 'Second' });

    await send({ text: 'Instead' }, (await forkBefore('Second')).session);

    assert.equal(said().match(/rejected/g)?.length, 1);
  });

  it('keeps the steering messages before it, and drops it and those after it', async () => {
    let release = () => {};
    steps.push({ calls: [write('first.txt', '1\n')], hold: new Promise<void>((resolve) => (release = resolve)) });
    const run = send({ text: 'First' });
    await eventually(() => server.requests.length);
    for (const text of ['Alpha', 'Beta', 'Gamma']) await project.workspace.runs.steer(project.session, { text });
    release();
    await run;

    await send({ text: 'Instead' }, (await forkBefore('Beta')).session);

    assert.deepEqual(said().match(/Alpha|Beta|Gamma|Instead/g), ['Alpha', 'Instead']);
  });

  it("refuses what is not the user's message", async () => {
    await send({ text: 'First' });

    await assert.rejects(forkBefore('Done.'), /no session, checkpoint or message/);
    await assert.rejects(project.workspace.history.forkBefore(project.session), /not one of your messages/);
  });
});
