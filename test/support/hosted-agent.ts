import fs from 'node:fs';
import path from 'node:path';
import type { AgentChoice } from '../../src/extension/modules/chat/backend';
import { makeFolder } from './folders';

/** A tool call. It `asks` for permission first, and plays `during` after it has acted and before it says so. */
interface CallStep {
  asks?: boolean;
  id?: string;
  during?: AgentStep[];
}

/** One thing that acp-agent.mjs does. Its first key says which. */
export type AgentStep =
  | { say: string }
  | { think: string }
  | { update: { sessionUpdate: string } & Record<string, unknown> }
  | ({ read: string } & CallStep)
  | ({ write: string; text: string } & CallStep)
  | ({ run: string } & CallStep)
  /** Calls a tool of the first MCP server that it was offered. */
  | ({ tool: string; input: object } & CallStep)
  /** These two change a file without a tool call. */
  | { put: string; text: string }
  | { remove: string }
  /** Leaves Node running with these arguments, in a process group of its own. */
  | { spawn: string[] }
  | { together: AgentStep[][] }
  | { request: string; params: object }
  /** These two pass signals between the agent and the test. */
  | { mark: string }
  | { waitFor: string }
  | { print: string }
  | { hang: true }
  | { exit: number; stderr?: string }
  | { fail: string; code?: number }
  | { end: { stopReason: string; usage?: object } };

export interface AgentScript {
  /** What it does for each prompt. */
  turns: AgentStep[][];
  /** By method, what it does before it handles that. */
  before?: Record<string, AgentStep[]>;
  carriesOn?: 'resume' | 'load' | 'none';
  /** It starts in the first, after a resume too. */
  modes?: string[];
  modesAsOption?: boolean;
  commands?: { name: string; description: string; input?: { hint: string } }[];
  images?: boolean;
  http?: boolean;
  version?: number;
  refusalEndsTurn?: boolean;
  /** It also outlives the end of its input. */
  ignoresCancel?: boolean;
}

/** The test's side of the small agent in acp-agent.mjs. */
export class ScriptedAgent {
  readonly folder = makeFolder();
  readonly command = [process.execPath, path.join(__dirname, 'acp-agent.mjs'), this.folder];
  /** For `--agent-command`. */
  readonly commandLine = this.command.map((word) => `"${word}"`).join(' ');
  readonly choice: AgentChoice;

  constructor(
    private script: AgentScript,
    name = 'small',
  ) {
    this.choice = { name, command: this.command };
    this.change({});
  }

  change(more: Partial<AgentScript>) {
    this.script = { ...this.script, ...more };
    fs.writeFileSync(path.join(this.folder, 'script.json'), JSON.stringify(this.script));
  }

  /** The messages that it was sent. Each start of its process is a message `started`, with its `pid`, `cwd` and `env`. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Tests look into whichever message they are about.
  received(): Record<string, any>[] {
    const file = path.join(this.folder, 'received.jsonl');
    const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }

  paramsOf = (method: string) => this.received().flatMap((each) => (each.method === method ? [each.params] : []));
  /** The text of each prompt. */
  prompts = (): string[] =>
    this.paramsOf('session/prompt').map(({ prompt }) => prompt.map(({ text }: { text?: string }) => text).join('\n\n'));
  hasMarked = (name: string) => fs.existsSync(path.join(this.folder, name));
  release = (name: string) => fs.writeFileSync(path.join(this.folder, name), '');
}
