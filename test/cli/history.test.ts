import assert from 'node:assert/strict';
import { call, cleanUp, lines, Project } from './project';

describe('the CLI, on history', () => {
  const decision = { title: 'Rounding', choice: 'Half to even', reasoning: 'No drift', alternatives: ['Half up'] };
  let project: Project;
  let session: string;
  beforeEach(async () => {
    project = new Project();
    session = await project.stage({ tool: 'record_decision', args: decision }, call.write('b.txt', 'first\n'));
  });
  afterEach(cleanUp);

  /** Has the agent make b.txt hold `text`, in a further turn of a session. */
  const rewrite = async (id: string, text: string) => {
    const steps = [{ calls: [call.read('b.txt'), call.write('b.txt', text)] }];
    const { options } = await project.model(() => steps.shift() ?? { text: 'Done.' });
    await project.run(['run', 'Rewrite it', '--session', id, ...options]);
  };

  it('forks a session, and compares the two', async () => {
    const { session: fork } = await project.json(['fork', '--title', 'Another way']);
    await rewrite(fork, 'second\n');
    assert.deepEqual(await project.json(['compare', session.slice(0, -1), fork]), [
      { path: 'b.txt', change: 'modified' },
    ]);
    assert.match((await project.run(['compare', session, fork])).stdout, /^-first\n\+second\n/m);
    assert.equal((await project.json(['fork', 'nowhere-1'], 1)).error.code, 'not-found');
  });

  it('names places, to fork from and to see the request of', async () => {
    const { stdout } = await project.run(['show', '--places']);
    const [prompt, response] = [...stdout.matchAll(/^\[(\S+)\]$/gm)].map(([, place]) => place!);
    assert.match((await project.run(['request', response!])).stdout, /\[system\][^]*\[user\]\nMake the changes\n$/);
    assert.deepEqual((await project.json(['request', response!])).messages, [
      { kind: 'user', text: 'Make the changes' },
    ]);
    assert.deepEqual((await project.json(['show'])).items[0], {
      kind: 'user',
      place: prompt,
      text: 'Make the changes',
    });
    await project.run(['fork', prompt!]);
    assert.deepEqual(await project.staged(), []);
  });

  it('previews a restore, says what was flushed since, and stages the reversal when asked', async () => {
    const { id } = await project.json(['checkpoint']);
    await rewrite(session, 'second\n');
    assert.match((await project.run(['restore', id, '--preview'])).stdout, /would drop 3 messages[^]*changed +b\.txt/);
    await project.run(['flush', '--all']);
    assert.match((await project.run(['restore', id])).stderr, /stays in your files[^]*b\.txt[^]*--revert-flushes/);
    assert.deepEqual((await project.json(['restore', id, '--revert-flushes'])).conflicts, []);
    assert.equal(project.tree()['b.txt'], 'second\n');
    await project.run(['flush', '--all']);
    assert.notEqual(project.tree()['b.txt'], 'second\n');
  });

  it('says why a restore stages no reversal, and offers no review of it', async () => {
    const { id } = await project.json(['checkpoint']);
    const revert = async (code = 0) => (await project.run(['restore', id, '--revert-flushes'], code)).stdout;
    assert.match(await revert(), /nothing to reverse: nothing was flushed since/);

    await project.run(['flush', '--all']);
    const said = await revert();
    assert.match(said, /nothing to reverse: the flushed files are as the session saw them[^]*greenroom undo/);
    assert.doesNotMatch(said, /Staged|diff/);

    project.write({ 'b.txt': 'mine\n' });
    assert.match(await revert(3), /No reversal was staged\.\n$/);
  });

  it('leads from a search to the place in the conversation', async () => {
    const [hit] = await project.json(['search', 'DRIFT']);
    assert.deepEqual([hit.session, /drift/.test(hit.snippet)], [session, true]);
    const [, next] = /greenroom (.*?) +#/.exec((await project.run(['search', 'drift'])).stdout)!;
    assert.match((await project.run(next!.split(' '))).stdout, /◀ here\n.*record_decision Rounding/);
    assert.deepEqual(await project.json(['search', '"unheard', 'of*']), []);
    await project.run(['show', `${session}-9999`], 1);
  });

  it('lists, prints, compares and re-stages flushed versions', async () => {
    await project.run(['flush', '--all']);
    await rewrite(session, 'second\n');
    await project.run(['flush', '--all']);
    const [second, first] = await project.json(['artifacts', 'b.txt']);
    assert.match((await project.run(['artifacts'])).stdout, /b\.txt +v2.*\n.*b\.txt +v1/);
    assert.equal((await project.run(['artifact', first.id])).stdout, 'first\n');
    assert.match((await project.run(['artifact', second.id, '--diff'])).stdout, /-first\n\+second/);
    assert.match((await project.run(['artifact', first.id, '--diff', second.id])).stdout, /-second\n\+first/);
    assert.deepEqual(await project.json(['artifact', first.id, '--restage']), { session, staged: true });
    assert.deepEqual([await project.staged(), project.tree()['b.txt']], [['b.txt'], 'second\n']);
  });

  it('lists and filters decisions, also as Markdown', async () => {
    await project.run(['reject', '--all', '--reason', 'Not needed']);
    const kinds = async (...args: string[]) =>
      (await project.json(['decisions', ...args])).map(({ kind }: { kind: string }) => kind);
    assert.deepEqual(await kinds(), ['rejection', 'decision']);
    assert.deepEqual(await kinds('--kind', 'rejection'), ['rejection']);
    assert.deepEqual(await kinds('rounding'), ['decision']);
    assert.deepEqual([await kinds('--path', 'a.txt'), await kinds('--since', '2999-01-01')], [[], []]);
    assert.match((await project.run(['decisions'])).stdout, /Not needed[^]*Chose: Half to even[^]*Instead of: Half up/);
    assert.match((await project.run(['decisions', '--markdown'])).stdout, /^#[^]*Half to even/);
  });

  it('tells why a line is there after it has moved, and that no agent wrote another', async () => {
    await project.run(['flush', '--all']);
    project.write({ 'b.txt': `${lines}first\n` });
    assert.match(
      (await project.run(['why', 'b.txt:21'])).stdout,
      RegExp(`${session}[^]*> Make the changes[^]*Rounding`),
    );
    assert.equal((await project.json(['why', 'b.txt:21'])).decisions[0].choice, 'Half to even');
    assert.equal((await project.json(['why', 'b.txt:1'])).author, 'none');
  });
});
