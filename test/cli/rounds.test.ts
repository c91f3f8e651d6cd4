import assert from 'node:assert/strict';
import { call, cleanUp, patienceMs, Project } from './project';

describe('the CLI, in a second round of review', function () {
  this.timeout(patienceMs);
  afterEach(cleanUp);

  it('prints only what is new since the comments, with the ids that decide it', async () => {
    const project = new Project();
    const changes = [call.edit('a.txt', 'line 2\n', 'two\n'), call.edit('a.txt', 'line 5', 'five')];
    await project.stage(call.read('a.txt'), ...changes, call.write('b.txt', 'b\n'));
    const first = await project.run(['diff', '--since-review']);
    assert.match(first.stdout, /^\+two$[^]*^\+b$/m);
    assert.match(first.stderr, /not sent comments or flushed in this session yet/);

    await project.run(['comment', 'a.txt:5', 'Louder']);
    const steps = [{ calls: [call.edit('a.txt', 'two', 'line 2'), call.edit('a.txt', 'five', 'FIVE')] }];
    const { options } = await project.model(() => steps.shift() ?? { text: 'Done.' });
    await project.run(['comments', 'send', ...options]);

    const { stdout, stderr } = await project.run(['diff', '--since-review']);
    assert.deepEqual(stdout.match(/^[-+](?![-+]).*/gm), ['-two', '+line 2', '-five', '+FIVE']);
    assert.match(stderr, /1 file changed since you sent comments[^]*Pending from before: 1 hunk/);
    const [file, ...others] = await project.json(['diff', '--since-review']);
    assert.deepEqual([file.path, file.takenBack, others], ['a.txt', [{ line: 2, added: 1, removed: 1 }], []]);
    assert.equal((await project.json(['accept', '--hunk', file.hunks[0].id])).pending, 1);
  });
});
