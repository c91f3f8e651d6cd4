import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder, pathsInUse } from '../support/folders';
import { eventually } from '../support/workspace';
import { call, cleanUp, patienceMs, Project } from './project';

const check = 'node check.js';
const script = `if (require('fs').readFileSync('a.txt', 'utf8').includes('BUG')) process.exit(1);`;

describe('verify --bisect', function () {
  this.timeout(patienceMs);
  afterEach(cleanUp);

  async function staged(text = script) {
    const project = new Project({ 'a.txt': 'old\n', 'b.txt': 'old\n', 'check.js': text });
    await project.stage(call.edit('a.txt', 'old', 'BUG'), call.edit('b.txt', 'old', 'new'));
    const [{ hunks }] = await project.json(['diff']);
    return { project, culprit: hunks[0].id as string };
  }

  it('is offered wherever a check has failed, names the hunk, and says what to type next', async () => {
    const { project, culprit } = await staged();
    const flush = await project.run(['flush', '--all', '--verify', check], 1);
    assert.match(flush.stderr, /greenroom verify --bisect --all -- .node check\.js./);
    const json = await project.json(['verify', '--bisect', '--', check], 1);
    assert.deepEqual([json.state, json.outcome, json.breaking, json.missing], ['failed', 'breaking', [culprit], []]);

    await project.run(['accept', '--all']);
    for (const { stdout } of [await project.run(['verify', check], 1), await project.run(['status'])])
      assert.match(stdout, /greenroom verify --bisect -- .node check\.js./);
    const { stdout } = await project.run(['verify', '--bisect', check], 1);
    assert.match(stdout, RegExp(`Run 10 of about 10[^]*passes without this change\\.\n +${culprit} +a\\.txt:1 `));
    assert.match(stdout, RegExp(`greenroom reject --hunk ${culprit}[^]* run .My check .* at a\\.txt:1`));

    await project.run(['reject', '--hunk', culprit]);
    assert.equal((await project.json(['verify', '--bisect', check])).outcome, 'passes');
    await project.run(['verify', '--all', check], 2);
  });

  it('blames no hunk for a check that always fails, or for a flaky one', async () => {
    const count = JSON.stringify(path.join(makeFolder(), 'count'));
    const { project } = await staged(
      `const fs = require('fs'); fs.appendFileSync(${count}, '.'); process.exit(fs.statSync(${count}).size % 2);`,
    );
    await project.run(['accept', '--all']);
    assert.match((await project.run(['verify', '--bisect', 'exit 1'], 1)).stdout, /fails with none of the changes too/);
    const { outcome, breaking, missing } = await project.json(['verify', '--bisect', check], 1);
    assert.deepEqual([outcome, breaking, missing], ['flaky', [], []]);
  });

  const onPosix = process.platform === 'win32' ? it.skip : it;

  onPosix('leaves the review as it was after Ctrl+C and after a kill, and no tree behind (needs signals)', async () => {
    const { project } = await staged(`${script} require('fs').writeFileSync('made', ''); setInterval(() => {}, 1000);`);
    await project.run(['accept', '--all']);
    const before = await project.json(['diff']);
    const copies = () => pathsInUse(project.top).filter((name) => /check-\w+$/.test(name) && !name.includes('locks'));
    for (const signal of ['SIGINT', 'SIGKILL'] as const) {
      const running = await project.spawn(['verify', '--bisect', check]);
      await running.printed('Run 3');
      await eventually(() => copies().some((copy) => fs.existsSync(path.join(copy, 'files/shop/made'))));
      running.child.kill(signal);
      await running.ended;
      assert.equal(copies().length, signal === 'SIGINT' ? 0 : 1);
      assert.deepEqual(await project.json(['diff']), before);
    }
    await project.run(['verify', 'exit 0']);
    assert.deepEqual(copies(), []);
  });
});
