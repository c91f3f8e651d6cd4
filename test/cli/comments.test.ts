import assert from 'node:assert/strict';
import { eventually } from '../support/workspace';
import { call, cleanUp, never, Project } from './project';

describe('the CLI, with comments', () => {
  afterEach(cleanUp);

  it('takes comments on lines and ranges, sends them, shows the answers and resolves them', async () => {
    const project = new Project();
    await project.stage(call.read('a.txt'), call.edit('a.txt', 'line 5', 'five'));

    assert.equal((await project.json(['comment', 'a.txt:5', 'Use a digit'])).id, '1');
    const { stdout } = await project.run(['comment', 'a.txt:4-5', 'Why\x1b[2J?', '--removed']);
    assert.match(stdout, /a\.txt:4-5 \(removed lines\) +draft\n +> line 4\n +> line 5\n.*Why\\u001b[^]*comments send/);
    assert.match((await project.run(['comment', 'a.txt', 'No line'], 2)).stderr, /Write PATH:LINE/);
    assert.match((await project.run(['comments', 'delete', '1', '7'], 2)).stderr, /no comment 7, so nothing/);

    assert.match((await project.run(['flush'])).stdout, /comments send +# give the agent 2 unsent comments/);

    const { options } = await project.model(() => ({ text: 'Comment 2: It was dull. Comment 1: Done.' }));
    assert.equal((await project.json(['comments', 'send', ...options])).status, 'completed');
    assert.match((await project.run(['comments', 'send', ...options], 1)).stderr, /no unsent comments/);

    assert.match((await project.run(['comments'])).stdout, /answered\n.*five\n +You: +Use a digit\n +Agent: +Done\./);
    await project.run(['comments', 'resolve', '1']);
    const listed: Record<string, unknown>[] = await project.json(['comments']);
    assert.deepEqual(
      listed.map(({ id, path, line, state, answer }) => [id, path, line, state, answer]),
      [
        ['1', 'a.txt', 5, 'resolved', 'Done.'],
        ['2', 'a.txt', 4, 'answered', 'It was dull.'],
      ],
    );
  });

  it('answers comments after a resume, and sends them once, if the process is killed while it sends them', async () => {
    const project = new Project();
    await project.stage(call.read('a.txt'), call.edit('a.txt', 'line 5', 'five'));
    await project.run(['comment', 'a.txt:5', 'Use a digit']);
    const { server, options } = await project.model([{ text: 'Working.', hold: never }, { text: 'Comment 1: Done.' }]);
    const sending = await project.spawn(['comments', 'send', ...options]);
    await eventually(() => server.requests.length > 0);
    sending.child.kill('SIGKILL');
    await sending.ended;

    assert.equal((await project.json(['comments']))[0].state, 'sent');
    assert.match((await project.run(['comments', 'send', ...options], 1)).stderr, /sent already[^]*Resume/);
    await project.run(['resume', ...options]);
    assert.equal(JSON.stringify(server.requests.at(-1)!.messages).match(/Use a digit/g)?.length, 1);
    assert.equal((await project.json(['comments']))[0].answer, 'Done.');
  });
});
