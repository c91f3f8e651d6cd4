import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { limits } from '../../src/shared/limits';
import type { ModelServer } from '../support/model-server';
import { cleanUp, Project } from './project';
import { bundledCli } from './running';

describe('where run takes its prompt and its session from', () => {
  let project: Project;
  let server: ModelServer;
  let options: string[];
  const sent = () => server.requests.map(({ messages }) => messages.at(-1)!.text);

  beforeEach(async () => {
    project = new Project();
    ({ server, options } = await project.model([]));
  });
  afterEach(cleanUp);

  it('replies with --continue in the session last worked on, with its model, as the hints say', async () => {
    await project.run(['run', '--continue', 'Hello', ...options], 1);
    await project.run(['run', 'First', ...(await project.model([])).options]);
    const { stdout } = await project.run(['run', 'Second', ...options]);
    assert.match(stdout, /Next:\n {2}greenroom run --continue TEXT +# reply\n {2}greenroom chat --continue/);

    const { session } = await project.json(['run', '--continue', 'More']);

    assert.deepEqual(sent(), ['Second', 'More']);
    assert.equal((await project.json(['sessions'])).length, 2);
    assert.match((await project.run(['status', '--session', session])).stdout, /--session \S+ run TEXT +# reply/);
  });

  it('reads a prompt from standard input, or sends that beside a prompt', async () => {
    await project.run(['run', ...options], 0, { input: '\ufeffTwo\nlines\n', process: true });
    await project.run(['run', '-', ...options], 0, { input: 'Dash' });
    await project.run(['run', 'Review this', ...options], 0, { input: '+added\n', process: true });
    await project.run(['run', 'Alone', '--no-stdin', ...options], 0, { input: 'unread' });
    await project.run(['run', 'Nothing came', ...options], 0, { input: '' });

    const [alone, dash, beside, ...others] = sent();
    assert.deepEqual([alone, dash, ...others], ['Two\nlines', 'Dash', 'Alone', 'Nothing came']);
    for (const part of ['Review this', 'standard input', '+added']) assert.ok(beside!.includes(part), beside);
  });

  it('refuses input that is missing, no text or too long, and starts no session', async () => {
    const refusal = async (args: string[], input?: string, terminal?: boolean) =>
      (await project.run(['run', ...args, ...options], 2, { input, terminal })).stderr;
    assert.match(await refusal([], ' \n'), /The prompt is missing/);
    assert.match(await refusal([], undefined, true), /The prompt is missing/);
    assert.match(await refusal([], 'a\0b'), /not UTF-8 text/);
    assert.match(await refusal([], 'x'.repeat(limits.promptCharacters + 1)), /is over/);
    assert.match(await refusal(['Go'], 'x\n'.repeat(100_000)), /standard input has 200,000 characters/);
    assert.match(await refusal(['Go'], 'x'.repeat(limits.image.fileBytes + 1)), /Standard input is over 32 MB/);
    assert.deepEqual(await project.json(['sessions']), []);
  });

  it('ends under a parent that leaves standard input open, whether or not it writes', async () => {
    assert.equal((await project.run(['run', 'Go', ...options], 0, { process: true })).stderr, '');
    await project.run(['run', ...options], 2, { process: true });

    const running = await project.spawn(['run', 'Go', ...options]);
    running.stdin.write('Some words');
    const { code, stderr } = await running.ended;
    assert.equal(code, 0);
    assert.match(stderr, /Standard input was silent/);
    assert.match(sent().at(-1)!, /Some words/);
  });

  (process.platform === 'win32' ? it.skip : it)("takes a shell's pipe, and leaves a loop its file", async () => {
    project.write({ 'jobs.txt': 'one\ntwo\n' });
    const script = `
      echo piped | "$@" Review
      "$@" Read --stdin < jobs.txt
      while read job; do "$@" "$job"; done < jobs.txt
      mkfifo ../silent; "$@" Open 0<> ../silent`;
    const { stderr } = await promisify(execFile)(
      'sh',
      ['-ec', script, 'sh', process.execPath, await bundledCli(), 'run', ...options],
      { cwd: project.folder, env: project.environment() },
    );

    const [piped, read, ...others] = sent();
    assert.match(piped!, /piped/);
    assert.match(read!, /one\ntwo/);
    assert.deepEqual(others, ['one', 'two', 'Open']);
    assert.match(stderr, /file on standard input is not read[^]*was silent/);
  });
});
