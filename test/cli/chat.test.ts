import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { ask, plan } from '../support/asking';
import type { ModelServer, Script } from '../support/model-server';
import { closeSites, serveSite } from '../support/site';
import { delegate } from '../support/tasks';
import { mcp, mcpJson, UnrulyServer } from '../support/tool-servers';
import { call, cleanUp, never, Project, type Launch } from './project';
import { keys } from './pseudo-terminal';

/** A model's step waits for `hold` until the test calls `release`. */
function held() {
  let release!: () => void;
  const hold = new Promise<void>((resolve) => (release = resolve));
  return { hold, release };
}

/** What the person has said, as the model last got it. */
const heard = ({ requests }: ModelServer) =>
  requests.at(-1)!.messages.flatMap(({ role, text }) => (role === 'user' ? text : []));

describe('greenroom chat without a terminal', () => {
  afterEach(cleanUp);

  it('says to use run', async () => {
    const project = new Project();
    assert.match((await project.run(['chat'], 2)).stderr, /needs a terminal.*greenroom run PROMPT/);
    assert.equal((await project.json(['chat'], 2, { terminal: true })).error.code, 'invalid');
  });
});

// The pseudo-terminal is made by util-linux's `script`.
(process.platform === 'linux' ? describe : describe.skip)('greenroom chat', () => {
  let project: Project;
  beforeEach(() => (project = new Project()));
  afterEach(async () => {
    await cleanUp();
    await closeSites();
  });

  async function chat(script: Script, args: string[] = [], launch: Launch & { shell?: string } = {}) {
    const { server, options } = await project.model(script);
    const terminal = await project.open(['chat', ...args, ...options], launch);
    await terminal.shows(launch.env?.TERM === 'dumb' ? 'Ctrl+D leaves' : /^[>?]/m);
    return { server, terminal };
  }

  it('talks, reviews and flushes, leaves with how to come back, and comes back with its model and history', async () => {
    const { server, terminal } = await chat([{ calls: [call.write('b.txt', 'new\n')] }, { text: 'Wrote it.' }]);
    terminal.say('Add b.txt');
    await terminal.rests('1 file staged. See /diff');
    terminal.say('/diff');
    await terminal.shows('+new');
    terminal.say('/accept --all');
    await terminal.shows(/Next:\n {2}\/flush +# write/);
    terminal.say('/flush');
    await terminal.shows('Wrote 1 file');
    terminal.type(keys.ctrlD);

    assert.equal(await terminal.ended, 0);
    assert.equal(project.tree()['b.txt'], 'new\n');
    assert.equal(terminal.emulator.modes.bracketedPasteMode, false);
    const [{ id }] = await project.json(['sessions']);
    assert.match(terminal.text, new RegExp(`greenroom --session ${id} chat +# come back`));

    const again = await project.open(['chat', '--continue']);
    await again.rests('Wrote it.');
    again.type(keys.up);
    await again.shows(/> Add b\.txt$/);
    again.say(' again');
    await again.rests('Done.');
    assert.equal(heard(server)[0], 'Add b.txt');
    assert.match(heard(server).at(-1)!, /Add b\.txt again$/);
  });

  it('leaves no session behind if nothing was said, or if the first message was refused', async () => {
    project.write({ '.greenroom/prompts/greet.md': 'Greet {{name}}.' });
    const { terminal } = await chat([]);
    terminal.say('/greet');
    await terminal.shows('greenroom:');
    terminal.type(keys.ctrlC);
    assert.equal(await terminal.ended, 0);
    assert.deepEqual(await project.json(['sessions']), []);
  });

  it('keeps what is being typed whole under streamed output, and steers with it', async () => {
    const [first, second] = [held(), held()];
    const long = Array.from({ length: 400 }, (_, index) => `語${index}`).join('-');
    const story = `${long}\n\tsecond line\nunfinished`;
    const { server, terminal } = await chat(
      async (_, index) => {
        if (index > 0) return { text: 'Steered.' };
        await first.hold;
        return { text: story, hold: second.hold, calls: [call.read('a.txt')] };
      },
      ['Go'],
      { columns: 40 },
    );
    await terminal.shows('Type to steer');
    terminal.type(`use 日本語 and tabs, in a line that is wider than the screen${keys.left.repeat(6)}`);
    await terminal.shows('screen');
    first.release();
    await terminal.shows(/unfinished\nWorking….*\n> use 日本語/);
    terminal.say('whole ');
    const said = 'use 日本語 and tabs, in a line that is wider than the whole screen';
    await terminal.shows(`> ${said}\n`);
    second.release();
    await terminal.rests('Steered.');

    assert.ok(heard(server).at(-1)!.endsWith(said));
    assert.ok(terminal.text.replaceAll(' ', '').includes(`>Go\n${long}\nsecondline\nunfinished\n>use`), terminal.text);
    assert.doesNotMatch(terminal.text, /Working/);
    assert.equal(terminal.text.split('use 日本語').length, 2);
  });

  it('takes a paste as one message, marked or not, and more lines from Alt+Enter and a backslash', async () => {
    const { server, terminal } = await chat((_, index) => ({ text: `Reply ${index}.` }));
    const pasted = Array.from({ length: 3000 }, (_, index) => `\tline ${index} \x1b[2J`).join('\n');
    terminal.paste(`${pasted}\n`);
    await terminal.shows('line 2999');
    assert.equal(server.requests.length, 0);
    terminal.say('Why?');
    await terminal.rests('Reply 0.');
    terminal.type('one\r\n\ttwo\r');
    await terminal.rests('Reply 1.');
    terminal.type(`a${keys.altEnter}b\\${keys.enter}`);
    await terminal.shows(/> a\nb$/);
    terminal.say('c');
    await terminal.rests('Reply 2.');
    terminal.type(keys.up + keys.up + keys.enter);
    await terminal.rests('Reply 3.');

    assert.deepEqual(heard(server), [`${pasted}\nWhy?`, 'one\n\ttwo', 'a\nb\nc', 'one\n\ttwo']);
    assert.equal(terminal.text.split('line 2999').length, 2);
  });

  it('draws the line again when the terminal narrows, and erases no output', async () => {
    const { terminal } = await chat([], [], { shell: 'tty > ../tty; exec "$@"' });
    terminal.type('x'.repeat(190));
    await terminal.shows(/\nx{93}$/);
    terminal.emulator.resize(50, 20);
    execSync('stty -F "$(cat ../tty)" cols 50', { cwd: project.folder });
    await terminal.shows(/\nx{45}$/);
    assert.match(terminal.text, /Ctrl\+D leaves\.\n\n> x{47}\nx{49}\nx{49}\nx{45}$/);
  });

  it("shows a model's control characters, and obeys none", async () => {
    const { terminal } = await chat([{ text: 'A\x1b[2J\x1b[?2004l\rB\x1b]0;title\x07' }], ['Go']);
    await terminal.rests('A\\u001b[2J\\u001b[?2004l\\u000dB\\u001b]0;title\\u0007');
    assert.ok(terminal.emulator.modes.bracketedPasteMode);
  });

  it('asks in place about a command, an MCP call, a page and a question', async () => {
    const site = await serveSite({ '/': '<p>Page' });
    project.write({ 'servers.json': mcpJson({ s: new UnrulyServer().entry() }) });
    const calls = [
      call.command('echo ran'),
      mcp('s', 'write', { path: 'b.txt', content: 'new\n' }),
      { tool: 'fetch_url', args: { url: site.url() } },
      ask('How to round?', 'Up', 'Down'),
    ];
    const { server, terminal } = await chat(
      calls.map((each) => ({ calls: [each] })),
      ['Go', '--ask-before-commands', '--mcp-config', 'servers.json'],
    );
    const answers = { 'Run it': 'o', 'Call it': 'd', 'Why not': 'Not now', 'Fetch it': 'o', 'Your answer': '2' };
    for (const [question, answer] of Object.entries(answers)) {
      await terminal.shows(new RegExp(`${question}.*\\n\\?$`));
      terminal.say(answer);
    }
    await terminal.rests('Done.');
    const results = server.requests.at(-1)!.messages.flatMap(({ role, text }) => (role === 'tool' ? text : []));
    assert.match(results.join('|'), /^ran[^|]*\|[^|]*Not now[^|]*\|Page\|The user answered: Down$/);
  });

  it('never takes a message that was being typed for the answer to a gate', async () => {
    const { hold, release } = held();
    const { server, terminal } = await chat(
      [{ hold, calls: [call.command('echo ran')] }],
      ['Go', '--ask-before-commands'],
    );
    await terminal.shows('Type to steer');
    terminal.type('alw');
    await terminal.shows('> alw');
    release();
    await terminal.shows(/Run it\?[^]*Send or delete this message first.*\n> alw$/);
    terminal.say('ays');
    await terminal.shows(/> always\n\?$/);
    assert.equal((await project.json(['gates'])).length, 1);
    terminal.say('o');
    await terminal.rests('Done.');
    assert.match(heard(server).at(-1)!, /always$/);
    assert.deepEqual(await project.json(['allowed']), []);
  });

  it('obeys its commands at a question or an approval, and takes none for the answer', async () => {
    const { server, terminal } = await chat(
      [{ calls: [call.write('b.txt', 'new\n'), ask('Which route?')] }, { calls: [call.command('echo ran')] }],
      ['Go', '--ask-before-commands'],
    );
    await terminal.shows(/\n\?$/);
    terminal.say('/diff');
    await terminal.shows(/\+new\n[^]*still waits for your answer.*\n\?$/);
    terminal.say('/flush');
    await terminal.shows(/\/flush can't be used while a question waits/);
    terminal.say(' /status');
    await terminal.shows(/Run it\?.*\n\?$/);
    terminal.say('/exit');

    assert.equal(await terminal.ended, 0);
    assert.equal(server.requests.at(-1)!.messages.at(-1)!.text, 'The user answered: /status');
    assert.equal((await project.json(['gates'])).length, 1);
  });

  it("refuses plan mode while tasks are open, and still takes a message for a worker's answer", async () => {
    const steps = [{ calls: [delegate('Round the taxes')] }, { calls: [ask('Which rate?')] }];
    const { server, terminal } = await chat(() => steps.shift() ?? { hold: never }, ['Go']);
    await terminal.shows(/Which rate\?\n.*\n\?$/);
    terminal.say('');
    await terminal.rests('/resume asks again');
    terminal.say('/plan Think again');
    await terminal.shows("Can't plan while tasks are open");
    terminal.say('The net rate');

    assert.equal((await server.received(3)).messages.at(-1)!.text, 'The user answered: The net rate');
  });

  it('leaves a gate for later, and asks again at /resume and on coming back', async () => {
    const { terminal } = await chat([{ calls: [ask('Which?')] }], ['Go']);
    await terminal.shows(/\n\?$/);
    terminal.type(keys.ctrlC);
    await terminal.rests('/resume asks again');
    terminal.say('/resume');
    await terminal.shows(/\n\?$/);
    terminal.type(keys.ctrlD);
    assert.equal(await terminal.ended, 0);

    const again = await project.open(['chat', '--continue']);
    await again.shows(/Which\?\n.*\n\?$/);
    again.say('This');
    await again.rests('Done.');
  });

  it('stops the run at Ctrl+C and keeps the line, then clears the line, then leaves', async () => {
    const { terminal } = await chat([{ text: 'Thinking', hold: never }], ['Go']);
    await terminal.shows('Thinking');
    terminal.type(`half${keys.ctrlC}`);
    await terminal.shows(/\/resume continues the run.*\n\n> half$/);
    terminal.type(keys.ctrlC);
    await terminal.shows(/\n>$/);
    terminal.type(keys.ctrlC);
    assert.equal(await terminal.ended, 0);
    assert.equal((await project.json(['status'])).status, 'paused');
  });

  it('pauses the run when Ctrl+D leaves in the middle of it', async () => {
    const { terminal } = await chat([{ text: 'Thinking', hold: never }], ['Go']);
    await terminal.shows('Thinking');
    terminal.say('/flush');
    await terminal.shows("/flush can't be used while the agent works");
    terminal.type(keys.ctrlD);
    assert.equal(await terminal.ended, 0);
    assert.equal((await project.json(['status'])).status, 'paused');
  });

  it('leaves at once at a second Ctrl+C, and gives the terminal back as it was', async () => {
    const shell = 'before=$(stty -g); "$@"; echo "exit $?"; [ "$before" = "$(stty -g)" ] && echo restored';
    const { terminal } = await chat([{ text: 'Thinking', hold: never }], ['Go'], { shell });
    await terminal.shows('Thinking');
    terminal.type(keys.ctrlC + keys.ctrlC);
    await terminal.shows(/chat +# come back.*\nexit 3\nrestored$/);
    assert.equal(terminal.emulator.modes.bracketedPasteMode, false);
  });

  it('is suspended by Ctrl+Z, and has its line again after fg', async () => {
    const { terminal } = await chat([], [], { shell: 'set -m; "$@"; echo away; read line; fg >/dev/null' });
    terminal.type(`half${keys.ctrlZ}`);
    await terminal.shows('away');
    assert.equal(terminal.emulator.modes.bracketedPasteMode, false);
    terminal.say('');
    await terminal.shows(/> half$/);
    terminal.say(' more');
    await terminal.shows('> half more\nDone.');
  });

  it('plans until /go carries the plan out', async () => {
    const change = call.write('b.txt', 'new\n');
    const { terminal } = await chat([
      { calls: [plan({ 'Write b.txt': 'pending' }), change] },
      { text: 'That is the plan.' },
      { calls: [change] },
    ]);
    terminal.say('/go');
    await terminal.shows('There is no finished plan');
    terminal.say('/plan Add b.txt');
    await terminal.rests('/go carries out the plan');
    assert.match(terminal.text, /\[ \] Write b\.txt[^]*Plan mode\.\n>$/);
    assert.deepEqual(await project.staged(), []);
    terminal.say('/go');
    await terminal.rests('1 file staged');
  });

  it('completes and sends templates with attached files, and sends no mistyped command', async () => {
    project.write({ '.greenroom/prompts/explain.md': 'Explain {{file}}.', '../my notes.txt': 'From outside' });
    const { server, terminal } = await chat([]);
    terminal.say('/help');
    await terminal.shows(/\/diff[^]*\/explain[^]*Ctrl\+D/);
    terminal.say('/dif');
    await terminal.shows('There is no /dif');
    terminal.say('/attach gone.txt');
    await terminal.shows(/greenroom: .*gone\.txt/);
    terminal.say('/attach a.txt ../my\\ notes.txt');
    await terminal.shows('2 files attached');
    terminal.type('/exp');
    await terminal.shows(/\/explain\n> \/exp$/);
    terminal.type('\t');
    await terminal.shows(/> \/explain$/);
    terminal.say('');
    await terminal.rests('Done.');
    assert.equal(server.requests.length, 1);
    for (const part of ['Explain a.txt.', 'line 20', 'From outside'])
      assert.ok(heard(server).join().includes(part), part);
  });

  it('goes on after the model has failed, and in another session after /new', async () => {
    const { terminal } = await chat(
      (_, index) => (index === 0 ? { error: { status: 400, message: 'No way' } } : { text: `Reply ${index}.` }),
      ['Go'],
    );
    await terminal.rests('No way');
    terminal.say('/resume');
    await terminal.rests('Reply 1.');
    terminal.say('/new');
    await terminal.shows('starts a new session');
    terminal.say('Another');
    await terminal.rests('Reply 2.');
    terminal.say('/exit');
    assert.equal(await terminal.ended, 0);
    assert.equal((await project.json(['sessions'])).length, 2);
  });

  it('works line by line on a dumb terminal', async () => {
    const { terminal } = await chat([{ calls: [ask('Which?')] }], [], { env: { TERM: 'dumb' } });
    terminal.say('Go');
    await terminal.shows('Your answer');
    terminal.say('This');
    await terminal.shows(/Which\?[^]*\nThis\n[^]*Done\./);
    assert.equal(terminal.emulator.modes.bracketedPasteMode, false);
    terminal.type(keys.ctrlD);
    assert.equal(await terminal.ended, 0);
  });

  it('shares its line with the questions of run, where Ctrl+C pauses again after an answer', async () => {
    const { options } = await project.model([{ calls: [ask('Which?')] }, { text: 'Thinking', hold: never }]);
    const terminal = await project.open(['run', 'Go', ...options]);
    await terminal.shows(/\n\?$/);
    terminal.say(`Ts${keys.left}hi`);
    await terminal.shows(/\? This\n[^]*Thinking/);
    terminal.type(keys.ctrlC);
    assert.equal(await terminal.ended, 3);
  });
});
