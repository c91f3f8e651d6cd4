import assert from 'node:assert/strict';
import { cleanUp, lines, never } from '../cli/project';
import { bundledCli } from '../cli/running';
import { until } from '../editor/harness/until';
import { knownAgents } from '../../src/extension/modules/chat/backend/agents/hosting/known-agents';
import { AgentProject, processes, processesSince } from './agent-project';
import { KEY, realAgents } from './agents';

interface Item {
  kind: string;
  text?: string;
  name?: string;
  subject?: string;
  state?: string;
  output?: string;
  changed?: string[];
}

const ownProcess = { process: true };

/** Claude Code puts its own warnings before its model's words. */
function lastLine({ text = '' }: Item) {
  return text.split('\n').at(-1);
}

async function transcript(project: AgentProject): Promise<Item[]> {
  return (await project.json(['show'])).items;
}

describe('the real agents', () => {
  before(bundledCli);
  afterEach(cleanUp);

  it('are all the known ones, and are listed as installed', async () => {
    const project = await AgentProject.signedOut(realAgents[0]!);
    const listed: { name: string; installed: boolean }[] = await project.json(['agents'], 0, ownProcess);
    assert.deepEqual(
      listed.filter(({ installed }) => installed).map(({ name }) => name),
      ['greenroom', ...realAgents.map(({ name }) => name)],
    );
    assert.equal(knownAgents.length, realAgents.length);
  });

  for (const agent of realAgents) {
    const { title, signIn } = knownAgents.find(({ name }) => name === agent.name)!;
    const hosted = ['--agent', agent.name, '--allow-commands'];

    describe(title, () => {
      it('edits, runs a command, hears of a rejection and a save, is killed, resumes, and writes no real file until the flush', async () => {
        const project = await AgentProject.signedIn(agent);
        const { turns } = project;
        const file = project.at('a.txt');
        const count = 'grep -c line a.txt > count.txt && cat count.txt';
        turns.will(
          { reasoning: 'Both ends need names.', text: 'I will read it first.', calls: [agent.read(file)] },
          agent.edit(file, 'line 3', 'third'),
          agent.edit(file, 'line 20', 'last'),
          agent.shell(count),
          { text: 'Both ends are named.' },
        );
        const { session } = await project.json(['run', 'Name the ends', ...hosted], 0, ownProcess);
        assert.deepEqual(project.tree(), { 'a.txt': lines });
        const first = await transcript(project);
        const calls = first.filter(({ kind }) => kind === 'tool');
        assert.deepEqual(
          calls.map(({ name, subject }) => `${name} ${subject}`),
          ['read_file a.txt', 'edit_file a.txt', 'edit_file a.txt', `run_command ${count}`],
        );
        // The agent does not wait, so the second edit may be staged with the first.
        assert.deepEqual([calls[1]!.changed, calls[3]!.changed], [['a.txt'], ['count.txt']]);
        assert.match(calls[3]!.output!, /^18$/m);
        assert.equal(lastLine(first.at(-1)!), 'Both ends are named.');

        const [{ hunks }] = await project.json(['diff', 'a.txt']);
        await project.run(['reject', '--hunk', hunks[1].id, '--reason', 'The end keeps its number.']);
        const saved = { 'a.txt': lines.replace('line 10\n', 'saved by the user\n') };
        const merged = saved['a.txt'].replace('line 3\n', 'third\n');
        project.write(saved);

        const earlier = processes();
        turns.will(agent.shell('cat a.txt'), agent.write(project.at('new.txt'), 'new\n'), { hold: never });
        const running = await project.spawn(['run', 'Add a file', '--session', session, '--allow-commands']);
        await until('the model to be left hanging', () => turns.isSpent);
        await until('the new file to be staged', async () => (await project.staged()).includes('new.txt'));
        const told = turns.heard('user').join('\n');
        assert.match(told, /The end keeps its number\./);
        assert.match(told, /The user has changed these files.*a\.txt/);
        assert.ok(turns.heard('tool').some((text) => text.replaceAll('\\n', '\n').includes(merged.trimEnd())));

        running.child.kill('SIGKILL');
        await until('the agent to end with Greenroom', () => processesSince(earlier).length === 0);
        assert.equal((await project.json(['status'])).status, 'interrupted');
        assert.deepEqual(project.tree(), saved);

        turns.will(agent.shell('echo resumed >> new.txt'), { text: 'All done.' });
        await project.run(['resume', '--allow-commands'], 0, ownProcess);
        const remembered = turns.requests.at(-1)!.messages.filter(({ role }) => role === 'assistant');
        assert.ok(
          remembered.some(({ text }) => text === 'Both ends are named.'),
          'It carries on its own session.',
        );
        assert.deepEqual((await transcript(project)).filter(({ kind }) => kind === 'assistant').map(lastLine), [
          'I will read it first.',
          'Both ends are named.',
          'All done.',
        ]);
        assert.deepEqual(project.tree(), saved);

        await project.run(['flush', '--all']);
        assert.deepEqual(project.tree(), { 'a.txt': merged, 'count.txt': '18\n', 'new.txt': 'new\nresumed\n' });
        assert.equal((await project.json(['why', 'a.txt:3'])).prompt, 'Name the ends');
        assert.ok(!JSON.stringify(await transcript(project)).includes(KEY));
      });

      it('leaves no process when it is stopped in a command, keeps what it had edited, and resumes', async () => {
        const project = await AgentProject.signedIn(agent);
        const earlier = processes();
        project.turns.will(
          agent.write(project.at('new.txt'), 'new\n'),
          agent.shell('setsid tail -f a.txt >/dev/null 2>&1 & tail -f new.txt'),
          { hold: never },
        );
        const running = await project.spawn(['run', 'Watch the files', ...hosted]);
        await until('both commands', () => processesSince(earlier).filter((each) => /^tail /.test(each)).length === 2);
        running.child.kill('SIGINT');
        assert.equal((await running.ended).code, 3);
        assert.deepEqual(processesSince(earlier), []);
        assert.deepEqual(await project.staged(), ['new.txt']);

        project.turns.will({ text: 'I have stopped watching.' });
        await project.run(['resume'], 0, ownProcess);
        assert.equal(lastLine((await transcript(project)).at(-1)!), 'I have stopped watching.');
        assert.deepEqual(processesSince(earlier), []);
        assert.deepEqual(project.tree(), { 'a.txt': lines });
      });

      it('plans first, then works in the same conversation, and cannot undo a save by rewriting the file', async () => {
        const project = await AgentProject.signedIn(agent);
        const { turns } = project;
        const file = project.at('a.txt');
        turns.will(agent.read(file), agent.write(project.at('early.txt'), 'early\n'), {
          text: 'I would name the end.',
        });
        const { session } = await project.json(['run', '--plan', 'Name the end', ...hosted], 0, ownProcess);
        assert.deepEqual(await project.staged(), []);

        turns.will(agent.read(file));
        await project.run(['run', 'Look again', '--session', session], 0, ownProcess);
        assert.match(JSON.stringify(turns.requests.at(-1)!.messages), /I would name the end\./);

        project.write({ 'a.txt': lines.replace('line 10\n', 'saved by the user\n') });
        turns.will(agent.write(file, lines.replace('line 20', 'last')), agent.write(project.at('new.txt'), 'new\n'));
        await project.run(['run', 'Go on', '--session', session], 0, ownProcess);
        await project.run(['flush', '--all']);
        assert.deepEqual(Object.keys(project.tree()), ['a.txt', 'new.txt']);
        assert.match(project.tree()['a.txt'] as string, /saved by the user/);
      });

      it('has only its real changes staged, whatever its commands look like and while one is left running', async () => {
        const project = await AgentProject.signedIn(agent);
        const earlier = processes();
        project.turns.will(
          agent.shell('grep -c line a.txt | tee count.txt'),
          agent.background('tail -f a.txt'),
          {
            calls: [agent.write(project.at('new.txt'), 'new\n'), agent.shell('touch .keep'), agent.shell('cat a.txt')],
          },
          agent.write(project.at('last.txt'), 'last\n'),
        );
        await project.run(['run', 'Count', ...hosted], 0, ownProcess);
        assert.deepEqual(await project.staged(), ['.keep', 'count.txt', 'last.txt', 'new.txt']);
        const calls = (await transcript(project)).filter(({ kind }) => kind === 'tool');
        assert.deepEqual(calls[0]!.changed, ['count.txt']);
        assert.deepEqual(calls.flatMap(({ changed }) => changed).sort(), await project.staged());
        assert.deepEqual(processesSince(earlier), []);
      });

      it('waits at a gate for a command that it asks about, and goes on after a denial and after an approval', async () => {
        const project = await AgentProject.signedIn(agent);
        const { turns } = project;
        const { files = {}, mode, shell: asking = agent.shell } = agent.asking;
        project.write(files);
        const ended = async (args: string[], code: number) => (await project.json(args, code, ownProcess)).gates;
        turns.will(asking('rm a.txt'));
        const [first] = await ended(
          ['run', 'Tidy up', '--agent', agent.name, ...(mode ? ['--agent-mode', mode] : [])],
          3,
        );
        assert.deepEqual([first.kind, first.subject], ['command', 'rm a.txt']);

        await project.run(['deny', first.id, '--comment', 'Move it instead.']);
        turns.will(asking('mv a.txt b.txt'));
        const [second] = await ended(['resume'], 3);
        assert.match(turns.heard('user').join('\n'), /Move it instead\./);
        assert.deepEqual(await project.staged(), []);

        await project.run(['approve', second.id]);
        turns.will(asking('mv a.txt b.txt'));
        assert.deepEqual(await ended(['resume'], 0), []);
        assert.ok((await project.staged()).includes('b.txt'));
        assert.equal(project.tree()['a.txt'], lines);
      });

      it('calls the tools that Greenroom offers it, unasked', async () => {
        const project = await AgentProject.signedIn(agent);
        const decision = { title: 'Line ends', choice: 'Keep LF', reasoning: 'The rest has it.', alternatives: [] };
        // Gemini CLI connects to no MCP server in a folder that its user has not trusted.
        const env = { GEMINI_CLI_TRUST_WORKSPACE: 'true' };
        project.turns.will(agent.mcp('record_decision', decision));
        await project.run(['run', 'Decide', '--agent', agent.name], 0, { ...ownProcess, env });
        assert.equal((await project.json(['decisions']))[0]?.choice, 'Keep LF', project.turns.heard('tool').join());
      });

      it('says in one sentence that it is not signed in, and how to sign in', async () => {
        const project = await AgentProject.signedOut(agent);
        const { status, reason } = await project.json(['run', 'Hello', ...hosted], 1, ownProcess);
        assert.equal(status, 'failed');
        assert.match(reason, new RegExp(`^${title} is not signed in[^\n]*$`));
        assert.ok(reason.endsWith(signIn), reason);
      });

      it('says the same when its key is refused', async () => {
        const project = await AgentProject.signedIn(agent);
        project.turns.last = {
          error: { status: 401, message: `Invalid API key: ${KEY}`, code: 'authentication_error' },
        };
        const { reason } = await project.json(['run', 'Hello', ...hosted], 1, ownProcess);
        assert.match(reason, new RegExp(`^${title} is not signed in[^\n]*$`));
        assert.ok(reason.endsWith(signIn), reason);
      });
    });
  }
});
