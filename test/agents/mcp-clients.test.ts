/* The set-ups of docs/reference/mcp.md, taken from that page, in each agent's own headless CLI. */
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { cleanUp, lines } from '../cli/project';
import { bundledCli } from '../cli/running';
import { makeFolder, writeTree } from '../support/folders';
import { AgentProject } from './agent-project';
import { claude, codex, gemini, opencode, type RealAgent } from './agents';

const page = fs.readFileSync(path.join(__dirname, '../../docs/reference/mcp.md'), 'utf8');

interface Client {
  agent: RealAgent;
  heading: string;
  /** Puts the section's code blocks where the page says. Gives the command lines to run, the last with a prompt. */
  setUp(project: AgentProject, blocks: string[], section: string): string[];
}

const clients: Client[] = [
  {
    agent: claude,
    heading: 'Claude Code',
    setUp(project, [settings], section) {
      project.write({ '.claude/settings.json': settings! });
      // It trusts the repository around a folder, and takes the empty /tmp/.git that a killed Codex leaves for one.
      execFileSync('git', ['init', '--quiet', project.folder]);
      const projects = { [project.folder]: { hasTrustDialogAccepted: true } };
      writeTree(project.home, { '.claude.json': JSON.stringify({ projects }) });
      return [/`(claude mcp add .*?)`/.exec(section)![1]!, 'claude -p Edit'];
    },
  },
  {
    agent: codex,
    heading: 'Codex',
    setUp({ home }, [config]) {
      fs.appendFileSync(path.join(home, '.codex/config.toml'), config!);
      return ['codex exec --skip-git-repo-check Edit'];
    },
  },
  {
    agent: gemini,
    heading: 'Gemini CLI',
    setUp(project, [settings, policy]) {
      project.write({ '.gemini/settings.json': settings! });
      // With another server's address, `gemini -p` has to be told how it signs in.
      const own = JSON.parse(fs.readFileSync(path.join(project.home, '.gemini/settings.json'), 'utf8'));
      writeTree(project.home, {
        '.gemini/settings.json': JSON.stringify({ ...own, security: { auth: { selectedType: 'gemini-api-key' } } }),
        '.gemini/policies/greenroom.toml': policy!,
        '.gemini/trustedFolders.json': JSON.stringify({ [project.folder]: 'TRUST_FOLDER' }),
      });
      return ['gemini -p Edit'];
    },
  },
  {
    agent: opencode,
    heading: 'opencode',
    setUp(project, [config]) {
      project.write({ 'opencode.json': config! });
      return ['opencode run Edit'];
    },
  },
];

/** The project's environment with a `greenroom` on its PATH. That names the store, since clients pass on few variables. */
async function withGreenroom(project: AgentProject): Promise<NodeJS.ProcessEnv> {
  const env: NodeJS.ProcessEnv = project.environment();
  const text = `#!/bin/sh\nGREENROOM_HOME='${env.GREENROOM_HOME}' exec '${process.execPath}' '${await bundledCli()}' "$@"\n`;
  return { ...env, PATH: `${makeFolder({ greenroom: { text, mode: '755' } })}:${env.PATH}` };
}

describe('the set-up that the manual gives for `greenroom mcp`', () => {
  afterEach(cleanUp);

  for (const { agent, heading, setUp } of clients) {
    it(`has ${heading} stage its edits, and keeps its own tools from writing`, async () => {
      const project = await AgentProject.signedIn(agent);
      const section = page.split(`\n### ${heading}\n`)[1]!.split('\n### ')[0]!;
      const blocks = [...section.matchAll(/^```\w+\n([^]*?)^```/gm)].map(([, block]) => block!);
      const commands = setUp(project, blocks, section);
      const before = Object.keys(project.tree());
      project.turns.will(
        agent.write(project.at('direct.txt'), 'direct\n'),
        agent.mcp('read_file', { path: 'a.txt' }),
        agent.mcp('edit_file', { path: 'a.txt', old_text: 'line 20', new_text: 'last' }),
        agent.mcp('write_file', { path: 'new.txt', content: 'new\n' }),
        agent.shell('echo direct > direct.txt'),
      );
      const options = { cwd: project.folder, env: await withGreenroom(project) };
      for (const command of commands) await promisify(execFile)('/bin/sh', ['-c', `${command} </dev/null`], options);

      assert.ok(project.turns.isSpent);
      assert.deepEqual(await project.staged(), ['a.txt', 'new.txt'], project.turns.heard('tool').join('\n'));
      assert.deepEqual(Object.keys(project.tree()), before);
      assert.equal(project.tree()['a.txt'], lines);
    });
  }
});
