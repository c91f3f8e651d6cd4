/* A project in which a real agent has a new home, an empty environment, a made-up key, and only loopback to talk to. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { findNode22 } from '../../scripts/services/find-services.mjs';
import { lines, Project, type Launch } from '../cli/project';
import { installAgents } from '../servers/install.mjs';
import { writeTree, type Node } from '../support/folders';
import type { ModelServer, SeenRequest, Step } from '../support/model-server';
import type { Call, RealAgent, Settings } from './agents';

/** The folders that hold the agents' programs, and the Node that they need. */
async function programFolders(): Promise<string[]> {
  assert.deepEqual(
    Object.keys(os.networkInterfaces()),
    ['lo'],
    'These agents must reach nothing but loopback. Run them with: npm test -- agents',
  );
  const modules = await installAgents();
  // No install script was run, so the two programs that one would link are taken from their platform's package.
  const own = [`opencode-linux-${process.arch}/bin`, `@anthropic-ai/claude-agent-sdk-linux-${process.arch}`, '.bin'];
  return [...own.map((folder) => path.join(modules, folder)), (await findNode22())!];
}

/** Writes an agent's settings into `home`, and gives all of its environment. */
export async function settle(home: string, { home: files = {}, env }: Settings): Promise<Record<string, string>> {
  fs.mkdirSync(home, { recursive: true });
  writeTree(home, files);
  return { HOME: home, PATH: [...(await programFolders()), '/usr/bin', '/bin'].join(':'), ...env };
}

/** A model that takes its steps in turn. An agent also asks for titles and summaries, which take none. */
export class ModelInTurns {
  /** The requests of the conversation itself. */
  readonly requests: SeenRequest[] = [];
  /** What it answers once its steps are spent. */
  last: Step = { text: 'Done.' };
  private steps: Step[] = [];

  get isSpent() {
    return this.steps.length === 0;
  }

  /** Replaces the steps that are left. */
  will(...steps: (Step | Call)[]) {
    this.steps = steps.map((step) => ('tool' in step ? { calls: [step] } : step));
  }

  readonly script = (request: SeenRequest): Step => {
    if (request.tools.length === 0 || request.body.text?.format) return { text: 'A title' };
    this.requests.push(request);
    return this.steps.shift() ?? this.last;
  };

  /** What the last request held from the user, or from tools. */
  heard(role: 'user' | 'tool'): string[] {
    return this.requests.at(-1)!.messages.flatMap((message) => (message.role === role ? [message.text] : []));
  }
}

/** A project whose CLI finds the real agents. */
export class AgentProject extends Project {
  readonly home = path.join(this.top, 'user');
  readonly turns = new ModelInTurns();
  server!: ModelServer;
  private env: Record<string, string> = {};

  static async signedIn(agent: RealAgent, tree: Record<string, Node> = { 'a.txt': lines }) {
    const project = new AgentProject(tree);
    project.server = (await project.model(project.turns.script)).server;
    project.env = await settle(project.home, agent.signedIn(new URL(project.server.url).origin));
    return project;
  }

  static async signedOut(agent: RealAgent) {
    const project = new AgentProject();
    project.env = await settle(project.home, agent.signedOut);
    return project;
  }

  /** An agent reads absolute paths best. */
  at(file: string) {
    return path.join(this.folder, file);
  }

  override environment({ env }: Launch = {}) {
    return { ...this.env, GREENROOM_HOME: path.join(this.top, 'home'), ...env };
  }
}

/** The command lines of the running processes, by their ids. The part has a process space of its own, so all are its own. */
export function processes(): Map<string, string> {
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,stat=,args='], { encoding: 'utf8' });
  const rows = [...table.matchAll(/^\s*(\d+)\s+[^Z\s]\S*\s+(?!ps -A)(\S.*)$/gm)];
  return new Map(rows.map(([, pid, command]) => [pid!, command!]));
}

/** The command lines of the processes that are not among the `earlier` ones. */
export function processesSince(earlier: Map<string, string>): string[] {
  return [...processes()].flatMap(([pid, command]) => (earlier.has(pid) ? [] : [command]));
}
