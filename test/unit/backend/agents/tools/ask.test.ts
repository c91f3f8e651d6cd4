import assert from 'node:assert/strict';
import path from 'node:path';
import type { RunOptions } from '../../../../../src/extension/modules/chat/backend';
import { limits } from '../../../../../src/shared/limits';
import { ask } from '../../../../support/asking';
import { makeFolder } from '../../../../support/folders';
import { imagesIn, png } from '../../../../support/images';
import type { Script } from '../../../../support/model-server';
import { agentsScript, delegate } from '../../../../support/tasks';
import { closeProjects, command, Project, remove, serveModel, write } from '../../../../support/workspace';

describe('ask_user', () => {
  afterEach(closeProjects);
  const rounding = { calls: [ask('How to round?', 'Up', 'Down', 'Up', '')] };

  /** A project whose first turn has ended. */
  async function asked(script: Script, more: Partial<RunOptions> = {}) {
    const project = await Project.open({ 'a.txt': 'one\n' });
    const server = await serveModel(script);
    const options = { model: server.access(), ...more };
    await project.workspace.runs.send(project.session, { text: 'Go' }, options);
    return {
      project,
      server,
      options,
      gate: async () => (await project.view()).gate!,
      resume: async () => (await project.workspace.runs.resume(project.session, options)).status,
      lastTexts: (count: number) =>
        server.requests
          .at(-1)!
          .messages.slice(-count)
          .map(({ text }) => text),
    };
  }

  it('waits at one gate over restarts and resumes, without a request, until it is answered', async () => {
    const { project, server, gate, resume, lastTexts } = await asked([rounding]);
    const { id, kind, subject, options } = await gate();
    assert.deepEqual([kind, subject, options], ['question', 'How to round?', ['Up', 'Down']]);

    await project.reopen();
    assert.equal(await resume(), 'waiting');
    assert.equal((await gate()).id, id);
    await project.workspace.gates.answer(id, 'Down');
    await project.reopen();
    assert.equal(server.requests.length, 1);

    assert.equal(await resume(), 'completed');
    assert.deepEqual(lastTexts(1), ['The user answered: Down']);
    assert.ok((await project.transcript()).some((item) => item.kind === 'tool' && item.answer === 'Down'));
    const [decision] = await project.workspace.history.decisions();
    assert.ok(decision?.kind === 'decision');
    assert.deepEqual([decision.choice, decision.alternatives, decision.agent], ['Down', ['Up'], undefined]);
  });

  it('takes a message for the answer, and passes on what is attached to it', async () => {
    const { project, options, lastTexts } = await asked([rounding]);
    await project.workspace.runs.send(project.session, { text: 'As here', attachments: [{ path: 'a.txt' }] }, options);
    assert.match(lastTexts(2).join('|'), /^The user answered: As here\|As here\s+<attachment path="a.txt">\none/);
  });

  it('takes a pasted image for the answer', async () => {
    const { project, server, options } = await asked([rounding]);
    const files = [{ name: 'sketch.png', bytes: png() }];
    await project.workspace.runs.send(project.session, { text: 'Like this', files }, options);
    assert.equal(imagesIn(server.requests.at(-1)!).length, 1);
  });

  it('takes only one answer, no approval and no empty or endless text', async () => {
    const { project, gate } = await asked([rounding]);
    const [{ gates }, { id }] = [project.workspace, await gate()];
    await assert.rejects(gates.approve(id, { always: true }), /is a question/);
    await assert.rejects(gates.answer(id, ' '), /empty/);
    await assert.rejects(gates.answer(id, 'x'.repeat(limits.promptCharacters + 1)), /is over/);
    await gates.answer(id, 'Up');
    await assert.rejects(gates.answer(id, 'Down'), { code: 'stale' });
  });

  it('does not let an answer approve a command', async () => {
    const { project, gate } = await asked([{ calls: [command('echo hi')] }], { askBeforeCommands: true });
    await assert.rejects(project.workspace.gates.answer((await gate()).id, 'No!'), /is no question/);
  });

  it('leaves the choice to the agent when it is denied', async () => {
    const { project, gate, resume, lastTexts } = await asked([rounding]);
    await project.workspace.gates.deny((await gate()).id, 'No idea');
    await resume();
    assert.match(lastTexts(1).join(), /Decide for yourself.*No idea/);
  });

  it("asks a response's questions one by one, and runs no call that was made before their answers", async () => {
    const { project, gate, resume, lastTexts } = await asked([
      { calls: [ask('Delete?'), remove('a.txt'), ask('Delete?')] },
    ]);
    for (const answer of ['No', 'Really not']) {
      await project.workspace.gates.answer((await gate()).id, answer);
      await resume();
    }
    assert.match(lastTexts(3).join('|'), /: No\|.*before you had the answer.*\|.*: Really not$/);
    assert.deepEqual(await project.changes(), []);
  });

  it('does not hold back a message that the user sent while the question was being written', async () => {
    const project = await Project.open();
    const { runs } = project.workspace;
    const server = await serveModel(async (_, index) =>
      index === 0 && (await runs.steer(project.session, { text: 'Round up' })) ? rounding : { text: 'Done.' },
    );
    assert.equal((await runs.send(project.session, { text: 'Go' }, { model: server.access() })).status, 'completed');
    assert.equal(server.requests.at(-1)!.messages.at(-1)!.text, 'Round up');
  });

  it('refuses a blank question, and too many options', async () => {
    const project = await Project.open();
    await project.refusal(ask(' '));
    await project.refusal(
      ask('Which?', ...Array.from({ length: limits.question.options + 1 }, (_, index) => `${index}`)),
    );
  });

  it('keeps the answer word for word through compactions', async () => {
    let step = 0;
    const answer = 'Round half to even, as the bank does, and never touch the figures under db/, whatever happens.';
    const { project, server, gate, resume } = await asked(
      ({ tools }) => {
        if (tools.length === 0 || step === 20) return { text: 'Done.' };
        return step++ === 0 ? rounding : { text: 'Thinking aloud. '.repeat(200), calls: [write(`f${step}`, 'x')] };
      },
      { contextTokens: 12_000 },
    );
    await project.workspace.gates.answer((await gate()).id, answer);
    await resume();
    assert.ok(server.requests.at(-1)!.messages[0]!.text.includes(`How to round?\nThe user answered: ${answer}`));
  });

  it('can be answered where its session was imported', async () => {
    const { project, options, lastTexts } = await asked([rounding]);
    const [archive, other] = [path.join(makeFolder(), 'archive'), await Project.open()];
    await project.workspace.upkeep.exportArchive('job', archive);
    await other.workspace.upkeep.importArchive('job', archive);
    await other.workspace.runs.send(project.session, { text: 'Up' }, options);
    assert.deepEqual(lastTexts(1), ['The user answered: Up']);
  });

  it("brings a worker's question to the top, while the other tasks go on, and gives that worker the answer", async () => {
    const { project, server, options, gate } = await asked(
      agentsScript({ architect: [delegate('Round', 'Other')], workers: { 1: [rounding], 2: [write('b.txt', 'x')] } }),
    );
    const { tasks, runs } = project.workspace;
    assert.equal((await gate()).task?.owner, 'worker-1');
    assert.deepEqual(
      (await tasks.list(project.session)).map(({ detail }) => detail),
      ['asking: How to round?', 'waiting for approval'],
    );
    assert.match(await tasks.card(project.session, '1'), /the worker asks:\s+`+text\nHow to round/);

    await runs.send(project.session, { text: 'Up' }, options);

    const told = server.requests.filter(({ messages }) => messages.at(-1)!.text === 'The user answered: Up');
    assert.deepEqual(
      told.map(({ tools }) => tools.includes('submit_report')),
      [true],
    );
    assert.equal((await gate()).kind, 'task');
  });
});
