import assert from 'node:assert/strict';
import { ask, plan } from '../support/asking';
import { write } from '../support/workspace';
import { cleanUp, Project } from './project';

describe('plans and questions, in the CLI', () => {
  let project: Project;
  beforeEach(() => (project = new Project()));
  afterEach(cleanUp);

  it('stages nothing with --plan, shows the checklist, and says how to carry it out', async () => {
    const change = write('b.txt', 'new\n');
    const { options } = await project.model([
      { calls: [plan({ Look: 'done', 'Write \x1b[2Jb.txt': 'pending' }), change] },
      { text: 'That is the plan.' },
      { calls: [change] },
    ]);
    const checklist = /\[x\] Look\n +\[ \] Write \\u001b\[2Jb\.txt/;

    const { stdout } = await project.run(['run', '--plan', 'Add b.txt', ...options]);

    assert.match(stdout, checklist);
    assert.match(stdout, /Next:[^]*run .*Carry out the plan/);
    assert.match((await project.run(['status'])).stdout, checklist);
    assert.match((await project.run(['show'])).stdout, checklist);
    const status = await project.json(['status']);
    assert.deepEqual([status.planning, status.plan[0], status.files], [true, { text: 'Look', state: 'done' }, []]);
    assert.deepEqual((await project.json(['show'])).items[1].steps, status.plan);

    const done = await project.json(['--session', status.session, 'run', 'Carry out the plan.']);
    assert.deepEqual([done.planning, done.stagedFiles], [undefined, 1]);
  });

  it('exits with 3 at a question, which `answer` answers', async () => {
    const { server, options } = await project.model([{ calls: [ask('How to round?', 'Up', 'Down')] }]);
    const [gate] = (await project.json(['run', 'Go', ...options], 3)).gates;
    assert.deepEqual([gate.kind, gate.subject, gate.options], ['question', 'How to round?', ['Up', 'Down']]);
    assert.match((await project.run(['gates'])).stdout, /How to round\?\n {2}- Up\n {2}- Down[^]*answer \S+ TEXT/);
    await project.run(['answer', gate.id, ' '], 2);
    assert.match((await project.run(['approve', gate.id], 2)).stderr, /greenroom answer/);

    assert.deepEqual(await project.json(['answer', gate.id, 'To even']), gate);
    await project.run(['resume']);

    assert.equal(server.requests.at(-1)!.messages.at(-1)!.text, 'The user answered: To even');
    assert.match((await project.run(['show'])).stdout, /How to round\?\n +> To even/);
  });

  it('gives the model an answer that is followed by a message instead of by `resume`', async () => {
    const { server, options } = await project.model([{ calls: [ask('How to round?'), write('b.txt', 'new\n')] }]);
    const [gate] = (await project.json(['run', 'Go', ...options], 3)).gates;
    await project.run(['answer', gate.id, 'To even']);

    await project.run(['run', '--continue', 'And add a test']);

    assert.deepEqual(
      server.requests
        .at(-1)!
        .messages.slice(-3)
        .map(({ text }) => text),
      [
        'The user answered: To even',
        'The call was not run, because the user sent a new message first.',
        'And add a test',
      ],
    );
  });

  it('asks in place on a terminal, where a number picks an option unless the options are numbers', async () => {
    const { server, options } = await project.model([
      { calls: [ask('How to round?', 'Up', 'Down'), ask('Digits?', '0', '4')] },
    ]);
    const running = project.start(['run', 'Go', ...options], { terminal: true });
    await running.answer('Your answer, or its number', '2');
    await running.answer('Your answer (', '2');

    assert.equal((await running.ended).code, 0);
    const results = server.requests.at(-1)!.messages.slice(-2);
    assert.deepEqual(
      results.map(({ text }) => text),
      ['The user answered: Down', 'The user answered: 2'],
    );
  });
});
