import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from '../support/folders';
import { ScriptedAgent, type AgentScript } from '../support/hosted-agent';
import { cleanUp, Project } from './project';
import { keys } from './pseudo-terminal';

interface Listed {
  name: string;
  installed: boolean;
  advice?: string;
  command?: string[];
  default: boolean;
}

const writer = (file: string, more?: Partial<AgentScript>) =>
  new ScriptedAgent({ turns: [[{ write: file, text: 'new\n' }, { say: `Wrote ${file}.` }]], ...more });
const starts = (agent: ScriptedAgent) => agent.paramsOf('started').length;
const config = (settings: object) => ({ '.greenroom/config.json': JSON.stringify({ settings }) });
const workflow = (phase: object) => ({
  '.greenroom/workflows/pair.json': JSON.stringify({ phases: [{ name: 'build', prompt: 'Build', ...phase }] }),
});

describe('choosing an agent in the CLI', () => {
  let project: Project;
  beforeEach(() => (project = new Project()));
  afterEach(cleanUp);

  const add = (name: string, agent: ScriptedAgent) => project.run(['agents', 'add', name, agent.commandLine]);

  it('lists its own and the known ones, says which are installed and how to get the rest, and starts none', async () => {
    const bin = makeFolder();
    const program = path.join(bin, process.platform === 'win32' ? 'opencode.cmd' : 'opencode');
    fs.writeFileSync(program, `#!/bin/sh\n: > "${bin}/started"\n`, { mode: 0o755 });
    const launch = { env: { PATH: bin } };

    const listed: Listed[] = await project.json(['agents'], 0, launch);

    assert.deepEqual(
      listed.map(({ name, installed, advice }) => [name, installed, advice?.includes('npm install -g')]),
      [
        ['greenroom', true, undefined],
        ['claude', false, true],
        ['codex', false, true],
        ['gemini', false, true],
        ['opencode', true, undefined],
      ],
    );
    assert.match(
      (await project.run(['agents'], 0, launch)).stdout,
      /Codex, not installed\n.*npm install.*\n.*[Ss]ign in/,
    );
    assert.match(
      (await project.run(['doctor'], 0, { ...launch, process: true })).stdout,
      /can be hosted here: opencode\./,
    );
    assert.equal(fs.readdirSync(bin).length, 1);
  });

  it('offers hosting to a user with no model, and makes no session for an agent that is missing', async () => {
    const launch = { env: { PATH: makeFolder() } };
    assert.match((await project.run(['run', 'Go'], 2)).stderr, /--agent claude/);
    assert.match(
      (await project.run(['run', 'Go', '--agent', 'codex'], 1, launch)).stderr,
      /Codex is not installed.*npm/,
    );
    assert.match((await project.run(['run', 'Go', '--agent', 'cdex'], 2)).stderr, /no agent "cdex".*codex/);
    assert.match((await project.run(['run', 'Go', '--agent-command', ' '], 2)).stderr, /command is empty/);
    assert.match((await project.run(['run', 'Go', '--agent-command', 'no-such-agent'], 2)).stderr, /no program/);
    assert.match((await project.run(['agents', 'add', 'a b', 'node'], 2)).stderr, /one word/);
    assert.match((await project.run(['agents', 'add', 'greenroom', 'node'], 2)).stderr, /own agent/);
    assert.match((await project.run(['run', 'Go', '--agent', 'codex', '--model', 'x'], 2)).stderr, /its own settings/);
    assert.deepEqual(await project.json(['sessions']), []);
  });

  it('hosts any command without a model, and goes on with it after an approval and in later sessions', async () => {
    const agent = new ScriptedAgent({
      turns: [
        [
          { write: 'b.txt', text: 'new\n', asks: true },
          { run: 'echo tested', asks: true },
        ],
        [{ run: 'echo tested', asks: true }, { say: 'All done.' }],
      ],
    });
    const first = await project.run(['run', 'Add b', '--agent-command', agent.commandLine], 3);
    assert.match(first.stdout, /now your agent "acp-agent"[^]*edit_file b\.txt[^]*run this command.*\n +echo tested/);
    const [gate] = await project.json(['gates']);
    await project.run(['approve', gate.id]);

    assert.match((await project.run(['resume'])).stdout, /\$ echo tested\ntested[^]*All done/);
    assert.match((await project.run(['status'])).stdout, /Its agent is acp-agent/);
    assert.deepEqual(await project.staged(), ['b.txt']);
    assert.equal(project.tree()['b.txt'], undefined);
    assert.match((await project.run(['run', 'More'])).stdout, /Asking your default agent, acp-agent/);
  });

  it("keeps a session's agent when the default changes, and hands it to another and to a model when told to", async () => {
    const [one, two] = [writer('one.txt'), writer('two.txt')];
    await project.run(['run', 'First', '--agent-command', one.commandLine]);
    await add('two', two);
    await project.run(['agents', 'default', 'two']);

    await project.run(['run', '--continue', 'Second']);
    assert.deepEqual([one.prompts().length, starts(two)], [2, 0]);
    await project.run(['run', '--continue', 'Third', '--agent', 'two']);
    assert.match(two.prompts()[0]!, /First[^]*Third/);

    const { server, options } = await project.model([{ text: 'Mine now.' }, { text: 'Still mine.' }]);
    await project.run(['run', '--continue', 'Fourth', ...options]);
    await project.run(['run', '--continue', 'Fifth']);
    assert.deepEqual([server.requests.length, two.prompts().length], [2, 1]);
    assert.deepEqual(await project.staged(), ['one.txt', 'two.txt']);
  });

  it('gives two commands of one program two names, and ties a relative path to the folder that it was typed in', async () => {
    const [one, two] = [writer('one.txt'), writer('two.txt')];
    fs.copyFileSync(two.command[1]!, path.join(project.folder, 'acp-agent.mjs'));
    await project.run(['run', 'Go', '--agent-command', one.commandLine]);
    await project.run(['run', 'Go', '--agent-command', `node acp-agent.mjs "${two.folder}"`]);
    await project.run(['run', 'Go', '--agent-command', one.commandLine]);

    const given: Listed[] = (await project.json(['agents'])).slice(5);
    assert.deepEqual(Object.fromEntries(given.map(({ name, command }) => [name, command?.[1]])), {
      'acp-agent': one.command[1],
      'acp-agent-2': path.join(project.folder, 'acp-agent.mjs'),
    });
    assert.equal(
      (await project.json(['agents', 'forget', 'acp-agent'])).find((each: Listed) => each.default).name,
      'greenroom',
    );
  });

  it('runs no command for a session that another user exported', async () => {
    const agent = writer('b.txt');
    const archive = path.join(project.top, 'history.greenroom');
    await project.run(['run', 'Go', '--agent-command', agent.commandLine]);
    await project.run(['export', archive]);
    const other = new Project();
    await other.run(['import', archive]);

    assert.match((await other.run(['run', '--continue', 'More'], 2)).stderr, /no agent "acp-agent"/);
    assert.equal(starts(agent), 1);
  });

  it("starts a project's agent only with consent, which a changed command voids", async () => {
    const [agent, swapped] = [writer('b.txt'), writer('c.txt')];
    project.write(config({ agent: 'ours', agents: { ours: agent.commandLine } }));
    assert.match((await project.run(['run', 'Go'], 2)).stderr, /without the project's agent, agents/);
    await project.run(['run', 'Go', '--agent', 'ours'], 2);
    assert.equal(starts(agent), 0);

    const { hash, settings } = await project.json(['config', 'consent'], 3);
    assert.equal(settings.agents.ours, agent.commandLine);
    await project.run(['config', 'consent', hash]);
    await project.run(['run', 'Go']);
    assert.deepEqual(await project.staged(), ['b.txt']);

    project.write(config({ agent: 'ours', agents: { ours: swapped.commandLine } }));
    await project.run(['run', '--continue', 'More'], 2);
    assert.equal(starts(swapped), 0);
  });

  it("does not let the user's default agent stand in for a server that the project names", async () => {
    const agent = writer('b.txt');
    await add('mine', agent);
    await project.run(['agents', 'default', 'mine']);
    project.write(config({ baseUrl: (await project.model([])).server.url, model: 'scripted' }));

    await project.run(['run', 'Go'], 2);
    assert.equal(starts(agent), 0);
  });

  it('has one agent implement a phase and another review it', async () => {
    const [builder, lead] = [writer('b.txt'), writer('never.txt')];
    const critic = new ScriptedAgent({
      turns: [[{ tool: 'submit_review', input: { verdict: 'approve', comments: 'Sound.' } }]],
    });
    for (const [name, agent] of Object.entries({ builder, critic, lead })) await add(name, agent);
    project.write(workflow({ agent: 'builder', review_agent: 'critic', gate: 'reviewer' }));

    const run = ['workflow', 'run', 'pair', 'A file', '--agent', 'lead', '--allow-tool', 'delegate builder'];
    assert.match((await project.run(run, 1)).stderr, /would start the agent critic.*--allow-tool "delegate critic"/);
    assert.deepEqual([await project.json(['sessions']), starts(builder)], [[], 0]);

    await project.run([...run, '--allow-tool', 'delegate critic']);

    assert.match(critic.prompts()[0]!, /Wrote b\.txt[^]*\+new/);
    assert.deepEqual([await project.staged(), starts(lead)], [['b.txt'], 0]);
    const [task] = await project.json(['tasks']);
    assert.deepEqual([task.agent, task.reviewAgent, task.status], ['builder', 'critic', 'completed']);
    assert.match((await project.run(['tasks', '1'])).stdout, /Reviewing agent.*critic/);
  });

  it("refuses a workflow whose agent is a command, unknown, a project's without consent, or Greenroom's without a model", async () => {
    const agent = writer('b.txt');
    await add('lead', writer('never.txt'));
    project.write(config({ agents: { ours: agent.commandLine } }));
    const refusal = async (phase: object, code: number) => {
      project.write(workflow(phase));
      return (await project.run(['workflow', 'run', 'pair', 'A file', '--agent', 'lead'], code)).stderr;
    };

    assert.match(await refusal({ agent: agent.commandLine }, 1), /line 1: agent must be an agent's name/);
    assert.match(await refusal({ review_agent: 'nobody' }, 2), /no agent "nobody".*lead/);
    assert.match(await refusal({ agent: 'ours' }, 2), /no agent "ours"/);
    assert.match(await refusal({ agent: 'greenroom' }, 2), /needs a model/);
    assert.deepEqual([await project.json(['sessions']), starts(agent)], [[], 0]);
  });

  it('lets a model delegate to an agent by its name once the user approves, and never by a command', async () => {
    const [builder, smuggled] = [writer('b.txt'), writer('never.txt')];
    await add('builder', builder);
    const delegate = (agent: string) => ({
      calls: [{ tool: 'delegate', args: { tasks: [{ goal: 'Build', agent, review_agent: '' }] } }],
    });
    const { server, options } = await project.model([
      delegate(smuggled.commandLine),
      delegate('node'),
      delegate('builder'),
      { calls: [{ tool: 'submit_review', args: { verdict: 'approve' } }] },
    ]);

    const asked = await project.run(['run', 'Have builder do it', ...options], 3);
    assert.match(asked.stdout, /start this agent[^]*builder/);
    assert.deepEqual([await project.json(['tasks']), starts(builder)], [[], 0]);
    await project.run(['approve', (await project.json(['gates']))[0].id]);
    await project.run(['resume', ...options], 3);

    assert.match(server.requests[2]!.messages.at(-1)!.text, /no agent "node".*builder/);
    const tasks = await project.json(['tasks']);
    assert.deepEqual([tasks.length, tasks[0].changed, starts(smuggled)], [1, ['b.txt'], 0]);
  });

  // The pseudo-terminal is made by util-linux's `script`.
  (process.platform === 'linux' ? it : it.skip)(
    'names the agent in a chat, offers its modes and commands, asks for it, and changes it',
    async () => {
      const agent = new ScriptedAgent({
        turns: [[{ run: 'echo tested', asks: true }, { say: 'Tested.' }], [{ say: 'Compacted.' }]],
        modes: ['ask', 'auto', 'bold'],
        commands: [{ name: 'compact', description: 'Shorten the context', input: { hint: 'FOCUS' } }],
      });
      await add('small', agent);
      await add('other', writer('b.txt'));
      const terminal = await project.open(['chat', 'Test it', '--agent', 'small', '--agent-mode', 'auto']);
      await terminal.shows('New session, with small');
      await terminal.shows('Run it? [o]nce');
      terminal.say('o');
      await terminal.rests('Tested.');
      terminal.say('/help');
      await terminal.shows(/\/compact FOCUS +small: Shorten the context/);
      terminal.say('/mode');
      await terminal.shows(/\/mode auto +auto \(in use\)/);
      terminal.say('/mode bold');
      await terminal.shows('small goes on, in the mode bold.');
      terminal.say('/compact tests');
      await terminal.rests('Compacted.');
      terminal.say('/agent nobody');
      await terminal.shows('no agent "nobody"');
      terminal.say('/agent other');
      await terminal.shows('Your next message goes to other.');
      terminal.say('Write b');
      await terminal.rests('1 file staged');
      terminal.type(keys.ctrlD);

      assert.equal(await terminal.ended, 0);
      assert.match(agent.prompts()[1]!, /^\/compact tests/);
      assert.deepEqual(
        agent.paramsOf('session/set_mode').map(({ modeId }) => modeId),
        ['auto', 'bold'],
      );
    },
  );

  (process.platform === 'linux' ? it : it.skip)(
    'hands a chat that was started with --model to a hosted agent',
    async () => {
      await add('small', writer('b.txt'));
      await project.run(['model', ...(await project.model([])).options]);
      const terminal = await project.open(['chat', '--model', 'another']);
      await terminal.shows(/^>/m);
      terminal.say('/agent small');
      await terminal.shows('Your next message goes to small.');
      terminal.say('/agent greenroom');
      await terminal.shows('Your next message goes to another at');
    },
  );
});
