import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { openWorkspace, type Workspace } from '../../src/extension/modules/chat/backend';
import { makeFolder } from '../../test/support/folders';
import { startModelServer, type ModelServer, type SeenRequest, type Step } from '../../test/support/model-server';
import { text } from './text';

const FILES_IN_TURN = 50;
const REMARK_CHARACTERS = 200;

/** A real run, whose scripted model answers only when it is given a step. */
export class Agent {
  /** The bytes of all that the model has said: its prose, the arguments of its calls and its summaries. */
  written = 0;
  private steps = 0;
  private readonly turns = new EventEmitter();
  private server!: ModelServer;
  private ended!: Promise<unknown>;

  private constructor(
    readonly workspace: Workspace,
    readonly session: string,
  ) {}

  /** Starts a run in `folder` with an empty store, and waits for its first request. */
  static async start(folder: string, allowedCommands: 'all' | string[] = 'all'): Promise<Agent> {
    const workspace = await openWorkspace({ query: { kind: 'at', path: folder, home: makeFolder() } });
    const agent = new Agent(workspace, await workspace.sessions.create());
    agent.server = await startModelServer((request) => agent.answer(request));
    const options = { model: agent.server.access(), allowedCommands };
    agent.ended = workspace.runs
      .send(agent.session, { text: 'Do the work.' }, options)
      .then((outcome) => agent.turns.emit('request', `The run ended: ${JSON.stringify(outcome)}`));
    await once(agent.turns, 'request');
    return agent;
  }

  /** Has the model make a call, and waits for its next request. The call's result must be as `expected`. */
  async call(tool: string, args: object, expected: RegExp): Promise<void> {
    const remark = text(this.steps++).slice(-REMARK_CHARACTERS);
    this.written += remark.length + JSON.stringify(args).length;
    this.turns.emit('step', { text: remark, calls: [{ tool, args, id: `call_${this.steps}` }] });
    const [result] = (await once(this.turns, 'request')) as [string];
    assert.match(result, expected);
  }

  /** A step that gives one of 50 files a new text. */
  write(): Promise<void> {
    const args = { path: `notes/${this.steps % FILES_IN_TURN}.txt`, content: text(this.steps) };
    return this.call('write_file', args, /^(Created|Wrote) /);
  }

  /** Takes `count` such steps. */
  async writeMany(count: number): Promise<void> {
    for (let step = 0; step < count; step++) await this.write();
  }

  /** Lets the run complete, and closes the workspace. */
  async finish(): Promise<void> {
    this.turns.emit('step', { text: 'Done.' });
    await this.ended;
    await this.workspace.close();
    await this.server.close();
  }

  private async answer({ messages, tools }: SeenRequest): Promise<Step> {
    // The server would otherwise keep every request of a long run.
    this.server.requests.length = 0;
    const asksForSummary = tools.length === 0;
    if (asksForSummary) {
      const summary = text(this.steps);
      this.written += summary.length;
      return { text: summary };
    }
    const step = once(this.turns, 'step');
    this.turns.emit('request', messages.findLast(({ role }) => role === 'tool')?.text);
    return ((await step) as [Step])[0];
  }
}
