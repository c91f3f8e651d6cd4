import assert from 'node:assert/strict';
import { httpProviders, type RunOptions } from '../../../../../src/extension/modules/chat/backend';
import type { Step } from '../../../../support/model-server';
import { closeProjects, command, edit, node, Project, read, serveModel, write } from '../../../../support/workspace';

type Provider = (typeof httpProviders)[number];
const files = Object.fromEntries(Array.from({ length: 7 }, (_, index) => [`f${index}`, `text ${index}`]));

/** Runs a model that takes the step `script` gives it, and is done after `most` of them. */
async function run(
  script: (step: number, project: Project) => Step,
  most: number,
  provider?: Provider,
  options?: Partial<RunOptions>,
) {
  const project = await Project.open(files);
  const server = await serveModel((_, step) => (step < most ? script(step, project) : { text: 'Done.' }));
  const resume = () => project.workspace.runs.resume(project.session, { model: server.access(provider), ...options });
  const outcome = await project.workspace.runs.send(
    project.session,
    { text: 'Go.' },
    { model: server.access(provider), ...options },
  );
  return { ...outcome, steps: server.requests.length, project, resume };
}

describe('a run', () => {
  afterEach(closeProjects);

  for (const provider of httpProviders) {
    for (const length of [1, 2]) {
      it(`pauses in a cycle of ${length} reads, over ${provider}`, async () => {
        const { status, reason, project } = await run(
          (step) => ({ text: `Try ${step}.`, calls: [read(`f${step % length}`)] }),
          12,
          provider,
        );
        assert.deepEqual(
          [status, /repeats the same calls/.test(reason!), (await project.view()).resumable],
          ['paused', true, true],
        );
      });
    }

    it(`goes on polling while the output changes, over ${provider}`, async () => {
      const poll = (step: number, project: Project) => (project.save({ f0: `${step}%` }), { calls: [read('f0')] });
      assert.equal((await run(poll, 12, provider)).status, 'completed');
    });
  }

  it('pauses in a longer cycle, and can be resumed', async () => {
    const { reason, resume } = await run((step) => ({ calls: [read(`f${step % 7}`)] }), 25);
    assert.match(reason!, /repeats the same calls/);
    assert.equal((await resume()).status, 'completed');
  });

  it('pauses when edits flip back and forth, whatever happens in between', async () => {
    const flip = (step: number, project: Project) => {
      project.save({ f1: `${step}` });
      return {
        calls: [
          step % 2 === 0 ? read('f1') : step % 4 === 1 ? edit('f0', 'text', 'other') : edit('f0', 'other', 'text'),
        ],
      };
    };
    assert.match((await run(flip, 20)).reason!, /flip back and forth/);
  });

  it('pauses after repeated failures, even different ones', async () => {
    assert.match((await run((step) => ({ calls: [read(`missing${step}`)] }), 15)).reason!, /all failed/);
  });

  it('pauses for a command that prints the same long output, but not for one that fails in new ways', async () => {
    const running = (script: string) =>
      run(() => ({ calls: [command(node(script))] }), 11, undefined, { allowedCommands: 'all' });
    assert.match((await running("console.log('x'.repeat(60000))")).reason!, /repeats the same calls/);
    assert.equal((await running('console.log(Math.random()); process.exit(1)')).status, 'completed');
  });

  it('does not pause for reading one file again between real edits', async () => {
    assert.equal(
      (await run((step) => ({ calls: [step % 2 ? read('f0') : write('n', `${step}`)] }), 40)).status,
      'completed',
    );
  });

  const working = (step: number) => ({ calls: [write(`n${step}`, '')], usage: { inputTokens: 90, outputTokens: 10 } });
  for (const [budget, unit] of [
    [{ steps: 3 }, '3 steps'],
    [{ tokens: 250 }, '250 tokens'],
  ] as const) {
    it(`pauses at a budget of ${unit}, which Resume starts afresh`, async () => {
      const { status, reason, steps, project, resume } = await run(working, 5, undefined, { budget });
      assert.deepEqual(
        [status, reason, steps, (await project.changes()).length],
        ['paused', `The budget of ${unit} is used up. Resume to go on.`, 3, 3],
      );
      assert.equal((await resume()).status, 'completed');
    });
  }

  it('pauses at a budget of time, even in the middle of a response', async () => {
    const { reason } = await run(() => ({ hold: new Promise(() => undefined) }), 1, undefined, {
      budget: { minutes: 0.005 },
    });
    assert.match(reason!, /0.005 minutes/);
  });

  it('shows that it is retrying, and drops the text of the failed attempt', async () => {
    const attempts = [
      { error: { status: 429, message: 'Slow down.', headers: { 'retry-after': '0' } } },
      { text: 'Half', cut: true as const },
    ];
    const { status, project } = await run((step) => attempts[step]!, 2);
    const shown = (await project.transcript()).map((item) =>
      'text' in item ? item.text.replace(/.*(Trying again).*/, '$1') : '',
    );
    assert.deepEqual([status, shown], ['completed', ['Go.', 'Trying again', 'Trying again', 'Done.']]);
  });
});
