/*
 * The history in the frozen samples. It has every type of event, each stored by its real use case where a few lines can
 * bring that about. Tests look for "Sample", "Fork" and "Hive" in every version, so those must stay as they are.
 */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Prompt, RunOptions } from '../../src/extension/modules/chat/backend';
import { SessionLog } from '../../src/extension/modules/chat/backend/storage/session-log';
import { copyHistory } from '../../src/extension/modules/chat/backend/workspace/stores/copy-history';
import { makeFolder } from '../../test/support/folders';
import { copyOf } from '../../test/support/frozen';
import { TestRepository } from '../../test/support/git';
import { ScriptedAgent } from '../../test/support/hosted-agent';
import { binary, png } from '../../test/support/images';
import type { Step } from '../../test/support/model-server';
import { agentsScript, approveAll, delegate, report } from '../../test/support/tasks';
import { mcp, mcpConfig, UnrulyServer } from '../../test/support/tool-servers';
import { command, edit, eventually, lines, mkdir, move, Project, read, remove } from '../../test/support/workspace';
import { serveModel, write, type Call } from '../../test/support/workspace';
import { withStore } from '../../test/unit/backend/storage/sqlite/workload';

const files = {
  'AGENTS.md': 'Keep it short.\n',
  // Just large enough for its versions to be stored as deltas.
  'large.txt': lines(1100),
  'notes.txt': lines(30),
  'old-name.txt': lines(12),
  'unused.txt': 'unused\n',
  'logo.png': binary(png(0, 4, 3)),
  '.greenroom/workflows/build.json': JSON.stringify({
    phases: [{ name: 'build', prompt: 'Build.', deliverables: ['built.txt'], retries: 1 }],
  }),
};

/** A project with that history, and with the sessions of the library's store `library`. */
export async function writeHistory(library: string): Promise<Project> {
  const project = await Project.open(files);
  const repository = TestRepository.init(project.folder);
  await addSample(project);
  await addHive(project);
  const sessions = {
    Review: addReview,
    Commit: () => addCommit(project, repository),
    Plan: addPlan,
    Programs: addPrograms,
    Hosted: addHosted,
    Deleted: addDeleted,
    Locks: addLocks,
    Mishaps: addMishaps,
  };
  for (const [title, add] of Object.entries(sessions)) {
    project.session = await project.workspace.sessions.create(title);
    await add(project);
  }
  await addWorkflow(project);
  await withStore((await project.workspace.info()).store, (store) =>
    withStore(copyOf(library), (source) => copyHistory(source, store, join(makeFolder(), 'spool'))),
  );
  return project;
}

/** Sends a message to a model that takes these steps. The options that it returns resume the run with the rest. */
async function send(project: Project, prompt: Prompt, steps: Step[], more: RunOptions = {}): Promise<RunOptions> {
  const server = await serveModel(() => steps.shift() ?? { text: 'Done.' });
  const options = { model: server.access(), ...more };
  const outcome = await project.workspace.runs.send(project.session, prompt, options);
  assert.notEqual(outcome.status, 'failed', outcome.reason);
  return options;
}

const calling = (...calls: Call[]): Step => ({ calls });
const openGate = async (project: Project) => (await project.view()).gate?.id ?? '';

/** A flush, a restore, decided hunks, a fork, and a command that waits at its gate. */
async function addSample(project: Project): Promise<void> {
  const { sessions, checkpoints, history, review } = project.workspace;
  const { session } = project;
  const decision = { title: 'Name', choice: 'lighthouse', reasoning: 'It is short.', alternatives: ['beacon'] };
  await sessions.rename(session, 'Sample');
  await project.agent(write('flushed.txt', 'flushed\n'), { tool: 'record_decision', args: decision });
  await project.flushAll();
  const flushed = await checkpoints.create(session, 'Flushed');
  await project.agent(write('abandoned.txt', 'abandoned\n'));
  await checkpoints.restore(flushed);
  await project.agent(command('echo printed'));
  await project.agent(...['accepted', 'pending', 'rejected'].map((name) => write(`${name}.txt`, `${name}\n`)));
  const hunks = (await project.hunks()).map(({ id }) => id);
  await review.accept(session, { hunks: hunks.slice(0, 1) });
  await review.reject(session, { hunks: hunks.slice(2) }, 'Not needed.');
  await sessions.pin(await history.fork(session, 'Fork'), true);
  await send(project, { text: 'Test it.' }, [calling(command('npm test'))], { askBeforeCommands: true });
}

/** One task merged, and one that holds a lock at its gate. */
async function addHive({ workspace: { sessions, runs, gates, tasks } }: Project): Promise<void> {
  const session = await sessions.create('Hive');
  const server = await serveModel(
    agentsScript({
      architect: [delegate('Write the first', 'Write the second')],
      workers: ({ task }) => [write(`task-${task}.txt`, `task ${task}\n`), report({ decisions: 'Plain text.' })],
    }),
  );
  const options = { model: server.access() };
  await runs.send(session, { text: 'Split the job.' }, options);
  await gates.approve((await tasks.list(session))[0]?.gate ?? '', { comment: 'Good.' });
  await runs.resume(session, options);
}

/** Images, deltas, a move, an undone step, comments in each state, a guest's call, a held change and a snapshot. */
async function addReview(project: Project): Promise<void> {
  const { review, comments, guests, flushes, checkpoints } = project.workspace;
  const { session } = project;
  const change = (path: string, line: number) => edit(path, `line ${line}\n`, `changed ${line}\n`);
  const prompt: Prompt = {
    text: 'Make it look like this.',
    attachments: [
      { path: 'notes.txt', lines: { from: 1, to: 2 } },
      { kind: 'folder', path: '.greenroom' },
    ],
    files: [
      { name: 'sketch.png', bytes: png(1, 4, 3) },
      { name: 'brief.txt', bytes: Buffer.from('Be plain.\n') },
    ],
  };
  await send(project, prompt, [
    { reasoning: 'Look first.', calls: [read('logo.png')] },
    calling(...[10, 200, 400, 600, 800].map((line) => change('large.txt', line))),
    calling(move('old-name.txt', 'new-name.txt'), change('new-name.txt', 6), remove('unused.txt'), mkdir('empty')),
    calling(change('notes.txt', 20), change('notes.txt', 28)),
  ]);
  project.save({ 'notes.txt': lines(30, { 20: 'changed 20' }) });
  const large = (await project.review()).files.find(({ path }) => path === 'large.txt')?.hunks ?? [];
  await project.accept(large[0]?.id ?? '');
  await review.reject(session, { hunks: [large[1]?.id ?? ''] }, 'On second thoughts, no.');
  await review.undo(session);
  await flushes.verify(session, 'echo checked');

  const answered = await comments.add(session, { path: 'large.txt', line: 200 }, 'Why this line?');
  const resolved = await comments.add(session, { path: 'large.txt', line: 400, removed: true }, 'Keep this.');
  await comments.delete(session, await comments.add(session, { path: 'new-name.txt' }, 'Never mind.'));
  const answers = { text: `Comment ${answered}: It was wrong.\n\nComment ${resolved}: It is not used.` };
  await send(project, await comments.prompt(session), [calling(change('notes.txt', 2)), answers]);
  await comments.resolve(session, resolved);
  await comments.reply(session, answered, 'Add a test for it.');

  await guests.call(session, { guest: 'Ada', tool: 'write_file', input: { path: 'guest.txt', content: 'guest\n' } });
  // A restore carries the whole working state. The last steps take the log past its first snapshot.
  await checkpoints.restore(await checkpoints.create(session, 'Reviewed'));
  for (const line of [900, 950, 1000, 1050]) await project.agent(change('large.txt', line));
}

/** An undone flush, and a commit that fails at first because a hook reformats the file. */
async function addCommit(project: Project, repository: TestRepository): Promise<void> {
  const { commits } = project.workspace;
  await project.agent(write('committed.txt', 'ugly\n'));
  await project.flushAll();
  await project.undo();
  await project.flushAll();
  repository.hook('pre-commit', 'grep -q ugly committed.txt || exit 0; echo neat > committed.txt; exit 1');
  await commits.commit(project.session, { message: 'Add a file' });
  assert.equal((await commits.commit(project.session)).commits.length, 1);
}

/** A retried request, an answered question and a checklist, in plan mode. */
async function addPlan(project: Project): Promise<void> {
  const steps = [
    { text: 'Choose a colour', state: 'done' },
    { text: 'Paint it', state: 'pending' },
  ];
  const options = await send(project, { text: 'Plan the painting.', plan: true }, [
    { error: { status: 503, message: 'Busy.', headers: { 'retry-after': '0' } } },
    calling({ tool: 'ask_user', args: { question: 'Which colour?', options: ['Green', 'Red'] } }),
    calling({ tool: 'update_plan', args: { steps } }),
  ]);
  await project.workspace.gates.answer(await openGate(project), 'Green');
  await project.workspace.runs.resume(project.session, options);
}

/** An MCP server's tool, a denied fetch, a command in the background, and a stop from another window. */
async function addPrograms(project: Project): Promise<void> {
  const { runs, gates } = project.workspace;
  const { session } = project;
  const options = await send(
    project,
    { text: 'Use your tools.' },
    [calling(mcp('sample', 'count')), calling({ tool: 'fetch_url', args: { url: 'http://127.0.0.1:9/page' } })],
    { mcpConfigs: [mcpConfig({ sample: new UnrulyServer().entry() })] },
  );
  await gates.approve(await openGate(project));
  await runs.resume(session, options);
  await gates.deny(await openGate(project), 'Stay offline.');
  await runs.resume(session, options);

  const steps = [
    calling(command('echo made > made.txt; echo serving; sleep 600', { background: true })),
    { text: 'It is up, and', hold: new Promise(() => undefined) },
  ];
  const run = send(project, { text: 'Serve it.' }, steps);
  const stored = (type: string) => eventually(() => isStored(project, type));
  await Promise.all([stored('background-printed'), stored('response-streamed')]);
  await runs.stopCommand((await project.view()).background?.[0]?.id ?? '');
  await stored('background-ended');
  await (await project.secondWindow()).runs.stop(session);
  await run;
}

async function isStored({ workspace, session }: Project, type: string): Promise<boolean> {
  const { store } = await workspace.info();
  return (await withStore(store, (opened) => opened.read(session, { types: [type] }))).length > 0;
}

/** A hosted agent with modes and commands, which asks twice. Then our own agent asks to give it a task. */
async function addHosted(project: Project): Promise<void> {
  const toolCall = { toolCallId: 'other', kind: 'other', title: 'Deploy' };
  const choices = ['allow_once', 'reject_once'].map((kind) => ({ optionId: kind, name: kind, kind }));
  const agent = new ScriptedAgent({
    modes: ['ask', 'code'],
    commands: [{ name: 'tidy', description: 'Tidies a file.', input: { hint: 'path' } }],
    turns: [
      [
        { think: 'Hmm.' },
        { update: { sessionUpdate: 'plan', entries: [{ content: 'Edit', priority: 'high', status: 'in_progress' }] } },
        { write: 'hosted.txt', text: 'hosted\n' },
        { run: 'echo asked', asks: true },
        { request: 'session/request_permission', params: { toolCall, options: choices } },
        { update: { sessionUpdate: 'usage_update', used: 50, size: 1000, cost: { amount: 0.25, currency: 'USD' } } },
        { say: 'Written.' },
      ],
    ],
  });
  const options = { agent: agent.choice, agentMode: 'code', askBeforeCommands: true };
  await project.workspace.runs.send(project.session, { text: 'Write it.' }, options);
  assert.equal((await approveAll(project.workspace, project.session, options)).status, 'completed');

  const handing = calling(delegate({ goal: 'Tidy it', agent: agent.choice.name }));
  await send(project, { text: 'Hand it over.' }, [handing], { agents: [agent.choice] });
}

/** A deleted session that its fork still needs. */
async function addDeleted(project: Project): Promise<void> {
  await project.agent(write('kept.txt', 'kept\n'));
  await project.workspace.history.fork(project.session, 'Orphan');
  await project.workspace.sessions.delete(project.session);
}

/** Two checked tasks that want one file, whose lock a person releases. */
async function addLocks({ workspace, session }: Project): Promise<void> {
  const play = agentsScript({
    architect: [delegate('Write it', 'Write it too')],
    workers: () => [write('shared.txt', 'shared\n')],
  });
  const options = { model: (await serveModel(play)).access(), verify: 'echo checked' };
  await workspace.runs.send(session, { text: 'Share the job.' }, options);
  await workspace.tasks.release(session, 'shared.txt');
  await workspace.tasks.callOff(session);
  await workspace.runs.resume(session, options);
}

/** A workflow whose worker is restarted and misses its deliverable twice, which blocks it. */
async function addWorkflow({ workspace: { workflows, runs } }: Project): Promise<void> {
  const server = await serveModel(agentsScript({ workers: { 1: [{ text: 'Thinking.' }, { text: 'Still.' }] } }));
  await runs.resume(await workflows.start('build', 'Workflow'), { model: server.access() });
}

/** The events that take a full context, a command outside the sandbox, a failing disk or damage. They are appended as they are. */
async function addMishaps(project: Project): Promise<void> {
  const { session } = project;
  await project.agent(read('unused.txt'));
  const usage = { inputTokens: 10, outputTokens: 1 };
  await withStore((await project.workspace.info()).store, async (store) => {
    const log = new SessionLog(store);
    const { position } = await log.state(session);
    const from = { session, position };
    const summary = { summary: 'A file was read.', instructions: ['Go on.'], decisions: [], stagedFiles: [] };
    await log.append(
      session,
      { type: 'response-discarded', step: position, reason: 'The server dropped messages.', usage },
      { type: 'output-dropped', from },
      { type: 'context-summarised', from, ...summary, plan: [{ text: 'Read', state: 'done' }], usage },
      { type: 'real-files-changed', id: 'aside', paths: ['notes.txt'], lost: ['logo.png'] },
      { type: 'real-files-restored', id: 'aside' },
      { type: 'flush-started', id: randomBytes(6).toString('hex'), undo: false, steps: [], entries: [] },
      { type: 'flush-rolled-back', leftAlone: [] },
      { type: 'lost' },
    );
  });
}
