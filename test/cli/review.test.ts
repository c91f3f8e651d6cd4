import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { shellCommand } from '../../src/cli/invocation';
import { call, cleanUp, lines, patienceMs, Project, type Launch } from './project';
import { keys } from './pseudo-terminal';
import { Reviewer } from './reviewer';

/** Three hunks in a file that holds `lines`. */
const threeHunks = (file: string) => [2, 10, 19].map((line) => call.edit(file, `line ${line}\n`, `new ${line}\n`));

describe('the summaries of a change', function () {
  this.timeout(patienceMs);
  afterEach(cleanUp);

  it('count the lines of each file, and list the ids of many hunks only on request', async () => {
    const names = ['a.txt', 'b.txt', 'c.txt', 'd.txt'];
    const project = new Project(Object.fromEntries(names.map((name) => [name, lines])));
    await project.stage(...names.flatMap(threeHunks), call.write('big.txt', 'x\n'.repeat(1000)));

    const { stdout: stat } = await project.run(['diff', '--stat']);
    assert.match(stat, /^ a\.txt {3}\| {4}6 \+-\n/);
    assert.match(stat, /big\.txt \| 1000 \+{30}\n[^]* 5 files changed, 1012 insertions\(\+\), 12 deletions\(-\)\n$/);
    assert.match((await project.run(['diff', '--stat', 'b.txt'])).stdout, /^ b\.txt \| 6 \+{3}-{3}\n 1 file changed/);
    assert.deepEqual(await project.json(['diff', '--stat']), await project.json(['diff']));

    const { files } = await project.json(['status']);
    const { stdout: status } = await project.run(['status']);
    assert.match(status, /M d\.txt[^]*greenroom status --hunks[^]*greenroom review/);
    assert.ok(!status.includes(files[0].hunks[0].id));
    const { stdout: withIds } = await project.run(['status', '--hunks']);
    assert.match(withIds, RegExp(`M d\\.txt[^]*${files[0].hunks[0].id} +pending +a\\.txt:2`));
  });

  it('place each hunk at its line in the staged text, which is what comment takes', async () => {
    const project = new Project();
    await project.stage(call.edit('a.txt', 'line 2\n', 'two\nmore\nlines\n'), call.edit('a.txt', 'line 19', 'last'));

    assert.match((await project.run(['status'])).stdout, /a\.txt:2 [^]*a\.txt:21 /);
  });

  it('are what review names where there is no terminal', async () => {
    const project = new Project();
    assert.match((await project.run(['review'], 2)).stderr, /needs a terminal.*greenroom diff.*"accept"/);
    assert.equal((await project.json(['review'], 2, { terminal: true })).error.code, 'invalid');
    assert.match((await project.run(['review'], 0, { terminal: true })).stdout, /Nothing is staged/);
  });
});

// The pseudo-terminal is made by util-linux's `script`.
(process.platform === 'linux' ? describe : describe.skip)('greenroom review', function () {
  this.timeout(patienceMs);
  afterEach(cleanUp);

  async function review(project: Project, first: string | RegExp, launch: Launch & { shell?: string } = {}) {
    const person = new Reviewer(await project.open(['review'], launch));
    return { person, screen: await person.sees(first) };
  }

  async function states(project: Project): Promise<string[]> {
    const files: { path: string; hunks: { state: string; line: number }[] }[] = await project.json(['diff']);
    return files.flatMap(({ path, hunks }) => hunks.map(({ state, line }) => `${path}:${line} ${state}`));
  }

  it('accepts, rejects, comments, skips, goes back and undoes, and has stored it all when the terminal is lost', async () => {
    const project = new Project({ 'a.txt': lines, 'b.txt': lines, 'c.txt': lines });
    await project.stage(...['a.txt', 'b.txt', 'c.txt'].flatMap(threeHunks));
    const { person, screen } = await review(project, '9 left, 3 in this file');
    assert.match(screen, /a\.txt:2 +turn 1\n +1 +line 1\n +2 - line 2\n +2 \+ new 2\n +3 +line 3\n/);

    await person.says('?', 'see the rest of this file');
    await person.says('k', 'You have left nothing for later');
    await person.says('y', 'a.txt:10');
    await person.says('u', /Undid accepting[^]*a\.txt:2/);
    await person.says('y', 'a.txt:10');
    await person.says('n', 'Why?');
    await person.backsOut('a.txt:10');
    await person.says('n', 'Why?');
    await person.says('Ten is right', /Rejected[^]*a\.txt:19/);

    await person.says('c5 Not printed', 'Name lines by the numbers printed above');
    await person.says('c A slip', 'Comment 1, on a.txt:19');
    await person.says('u', 'Undid comment 1');
    await person.says('c-19 Keep this', 'Comment 2');
    await person.says('c18-19', 'Your comment on a.txt:18-19');
    await person.says(`Two${keys.altEnter}lines`, 'Comment 3');
    await person.says('s', 'b.txt:2');
    await person.says('d', 'c.txt:2');
    await person.says('k', 'b.txt:2');
    await person.says('k', /19 - line 19\n +│ Comment 2, not sent: Keep this\n +19 \+ new 19\n +│ Comment 3/);
    await person.says('s', 'b.txt:2');
    await person.says('d', 'c.txt:2');

    await person.says('a', /\+ new 10[^]*\+ new 19[^]*Accept these 3 hunks\?/);
    await person.says('y', /send +give the agent 2 comments\n +all +go through the 4[^]*flush +write 4 accepted/);
    await person.says('y', 'Nothing is left to decide');
    await person.terminal.close();

    assert.deepEqual(await states(project), [
      ...['a.txt:2 accepted', 'a.txt:19 pending'],
      ...[2, 10, 19].map((line) => `b.txt:${line} pending`),
      ...[2, 10, 19].map((line) => `c.txt:${line} accepted`),
    ]);
    const comments: { text: string; quote: string }[] = await project.json(['comments']);
    assert.deepEqual(
      comments.map(({ quote, text }) => [quote, text]),
      [
        ['line 19', 'Keep this'],
        ['line 18\nnew 19', 'Two\nlines'],
      ],
    );
    assert.match((await project.run(['decisions'])).stdout, /Ten is right/);
    assert.equal(project.tree()['a.txt'], lines);
  });

  it('accepts nothing that it has not shown, and lets no file drive the terminal', async () => {
    const long = (word: string) => `${'left '.repeat(200)}${word}${' right'.repeat(200)}\n`;
    const project = new Project({ 'a.txt': lines, 'd.txt': long('old'), 'e.txt': lines, 'package-lock.json': '{}\n' });
    const session = await project.stage(
      call.edit('a.txt', 'line 2\n', 'shown\n'),
      call.write('b.txt', 'one\x1b[2J\x1b]0;title\x07\rtwo\u202e\u200b\x9b2J\n'),
      call.write('c.txt', 'x\n'.repeat(450)),
      call.edit('d.txt', 'old', 'new'),
      { tool: 'move_file', args: { from: 'e.txt', to: 'f.txt' } },
      call.edit('package-lock.json', '{}', '{"left-pad": 1}'),
    );
    // The review starts only once a line has been typed, so the two lines after that one are waiting for it.
    const terminal = await project.open(['review'], { shell: 'echo Ready; read -r; exec "$@"' });
    await terminal.shows('Ready');
    terminal.type('\ry\ry\r');
    const person = new Reviewer(terminal);
    await person.sees(/typed ahead was not used[^]*\+ shown/);
    terminal.paste('y\ny\ny');
    await person.says('', 'none of the choices');
    await person.says('y\ry', 'none of the choices');
    assert.equal((await project.json(['status'])).accepted, 0);

    const { options } = await project.model([{}, {}, { calls: [call.edit('a.txt', 'shown', 'swapped')] }]);
    await project.run(['run', 'Again', '--session', session, ...options]);
    await person.says('y', /Nothing was decided[^]*\+ swapped/);
    assert.equal((await project.json(['status'])).accepted, 0);

    assert.match(await person.says('y', 'b.txt:1'), /one\\u001b\[2J[^]*two\\u202e\\u200b\\u009b2J\n +! Invisible/);
    assert.match(terminal.text, /^Ready/);
    await person.says('s', '50 more changed lines of it not shown');
    await person.says('y', 'Accept the whole hunk, with 50 lines not shown?');
    await person.says('p', '450 + x');
    await person.says('y', /\[940 unchanged characters\][a-z ]+left new right[a-z ]+\[1140 unchanged/);
    assert.doesNotMatch(await person.says('y', 'f.txt  moved from e.txt'), /- line 1/);
    assert.doesNotMatch(await person.says('y', /lockfile[^]*p unfolds/), /left-pad/);
    await person.says('p', 'left-pad');
    await person.says('y', 'That is all');
    await person.says('flush', /Wrote \d files/);
    assert.equal(await person.quits(), 0);
    assert.equal(terminal.emulator.modes.bracketedPasteMode, false);
    assert.deepEqual(await states(project), ['b.txt:1 pending']);
  });

  it("stages an edit from the person's editor, keeps what it can't stage, and ends a conflict", async () => {
    const project = new Project({ 'a.txt': lines, 'b.txt': lines });
    const session = await project.stage(...['a.txt', 'b.txt'].map((file) => call.edit(file, 'line 2\n', 'staged\n')));
    project.write({ 'b.txt': lines.replace('line 2\n', 'by hand\n') });
    // This editor reads the terminal: it replaces the second line with the first word, and exits with the second.
    const editor = path.join(project.top, 'an editor.sh');
    fs.writeFileSync(editor, 'echo "Editing with $1"; read -r text code; sed -i "2s/.*/$text/" "$2"; exit "$code"');
    const env = { VISUAL: shellCommand(['sh', editor, '--wait']), EDITOR: 'false', TMPDIR: project.top };
    const { person } = await review(project, '+ staged', { env, columns: 200 });
    const edit = async (times: number) => {
      person.terminal.say('e');
      await person.terminal.shows(RegExp(`(Editing with --wait[^]*){${times}}`));
    };
    const kept = (screen: string) => fs.readFileSync(/is kept in (.*)/.exec(screen)![1]!, 'utf8');

    await edit(1);
    await person.says('first 0', /Your edit is staged[^]*\+ first/);
    await edit(2);
    assert.match(kept(await person.says('aborted 1', /ended with 1[^]*\+ first/)), /aborted/);
    await edit(3);
    const { options } = await project.model([{}, {}, { calls: [call.edit('a.txt', 'first', 'theirs')] }]);
    await project.run(['run', 'Again', '--session', session, ...options]);
    assert.match(kept(await person.says('late 0', /Can't save a\.txt[^]*\+ theirs/)), /late\n/);
    assert.equal(fs.readdirSync(project.top).filter((name) => name.startsWith('greenroom-edit-')).length, 2);

    await person.says('y', /conflict[^]*by hand[^]*staged[^]*Whose lines stay\?/);
    await person.says('y', 'That does not apply here');
    await person.says('agent', /- by hand\n +2 \+ staged/);
    person.terminal.type(keys.ctrlD);
    assert.equal(await person.terminal.ended, 0);
    assert.match(person.terminal.text, /Now 1 hunk pending, 1 accepted/);
  });

  it('says what a decision reaches in a later round or a deleted folder, and shows the hunk that a check lacks', async () => {
    const project = new Project({ 'a.txt': lines, 'gone/x.txt': 'x\n', 'z.txt': lines });
    const { options } = await project.model([
      {
        calls: [
          call.edit('a.txt', 'line 2\n', 'needless\n'),
          call.write('big.txt', lines + lines.replaceAll('line', 'row')),
          { tool: 'delete_file', args: { path: 'gone' } },
          call.edit('z.txt', 'line 2\n', 'needed\n'),
        ],
      },
      { text: 'Done.' },
      { calls: [call.edit('a.txt', 'needless', 'line 2'), call.edit('big.txt', 'row 7\n', 'seven\n')] },
      { text: 'I did what you asked.' },
    ]);
    await project.run(['run', 'Go', ...options]);
    const { person } = await review(project, '+ needless');
    await person.says('c Why?', 'Comment 1');
    await person.says('send', /taken back since[^]*- needless[^]*nothing to decide/);
    await person.says('s', /its lines have changed[^]*Agent: I did what you asked\./);
    assert.doesNotMatch(await person.says('y', /\+ seven[^]*39 more changed lines/), /line 1/);
    await person.says('y', 'Accept the whole hunk, with 39 lines not shown?');
    await person.says('y', /all +go on with 3 older hunks/);

    await person.says('all', 'gone/x.txt:1  deleted file');
    await person.says('s', 'also accepts the changes in it: gone/x.txt');
    await person.says('s', 'z.txt:2');
    await person.says('s', 'That is all');
    await person.says(
      'bisect test ! -e big.txt || grep -q needed z.txt',
      'passes once this pending change is accepted',
    );
    await person.says('see', '+ needed');
    await person.says('y', 'gone/x.txt');
    await person.says('verify', 'Verification passed');
  });

  it('merges a conflict by hand, and gives the agent the hunk that breaks the check', async () => {
    const project = new Project();
    const { server, options } = await project.model([
      { calls: [call.edit('a.txt', 'line 2\n', 'staged\n')] },
      { text: 'Done.' },
      { calls: [call.read('a.txt'), call.edit('a.txt', 'broken', 'mended')] },
      { text: 'Mended.' },
    ]);
    await project.run(['run', 'Go', ...options]);
    project.write({ 'a.txt': lines.replace('line 2\n', 'by hand\n') });
    const editor = path.join(project.top, 'editor.sh');
    const env = { VISUAL: shellCommand(['sh', editor]), TMPDIR: project.top };
    const { person } = await review(project, 'Whose lines stay?', { env, columns: 200 });

    fs.writeFileSync(editor, 'sed -i "s/^staged/broken/" "$1"');
    await person.says('e', /marker[^]*is kept in[^]*Whose lines stay\?/);
    fs.writeFileSync(editor, 'sed -i "/^<<<<<<</,/^>>>>>>>/cbroken" "$1"');
    await person.says('e', /Your edit is staged[^]*- by hand\n +2 \+ broken/);
    await person.says('y', 'That is all');
    await person.says('bisect ! grep -q broken a.txt', 'passes without this change');
    await person.says('send', /Mended\.[^]*\+ mended/);
    assert.match(server.requests[2]!.messages.at(-1)!.text, /grep -q broken a\.txt[^]*a\.txt:2/);
    await person.says('y', 'That is all');
    await person.says('verify', 'Verification passed');
  });

  it('is reached from a chat, whose agent gets the comments and none of the keys', async () => {
    const project = new Project();
    const { server, options } = await project.model([
      { calls: [call.write('b.txt', 'new\n')] },
      { text: 'Wrote it.' },
      { calls: [call.edit('b.txt', 'new', 'newer')] },
      { text: 'Comment 1: It is newer now.' },
    ]);
    const terminal = await project.open(['chat', 'Add b.txt', ...options]);
    await terminal.rests('/review');
    const person = new Reviewer(terminal);
    await person.says('/review', '+ new');
    await person.says('c Newer, please', 'Comment 1');
    await person.says('send', /New since your last review:\n +1 - new\n +1 \+ newer/);
    await person.says('y', /Agent: +It is newer now\.\nResolve this comment\?/);
    await person.says('c Thanks', 'send ');
    await person.says('u', 'Resolve this comment?');
    terminal.type(keys.ctrlD);
    await terminal.rests('1 file staged');
    terminal.say('/flush');
    await terminal.shows(/Wrote 1 file[^]*Next:/);
    assert.equal(server.requests.length, 4);
    assert.equal(project.tree()['b.txt'], 'newer\n');
  });
});
