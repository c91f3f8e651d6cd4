import assert from 'node:assert/strict';
import type { RunOptions } from '../../../../src/extension/modules/chat/backend';
import type { Node } from '../../../support/folders';
import type { ModelServer, Step } from '../../../support/model-server';
import { agentsScript, approveAll, askerOf, type AgentsPlay, type Asker } from '../../../support/tasks';
import { eventually, Project, serveModel } from '../../../support/workspace';

/** A failure that no provider tries again by itself. */
export const failure: Step = { error: { status: 400, message: 'The model is out of order.' } };

/** A reply that never ends. */
export const endless: Step = { text: 'Thinking', hold: new Promise(() => undefined) };

/** Something that a test makes happen, and that a scripted agent can wait for. */
export function cue() {
  let give!: () => void;
  const given = new Promise<void>((resolve) => (give = resolve));
  return { give, given };
}

/** A project whose session is run by scripted agents. */
export class ScriptedTasks {
  private constructor(
    readonly project: Project,
    readonly server: ModelServer,
    readonly options: RunOptions,
  ) {}

  static async open(tree: Record<string, Node>, play: AgentsPlay, options: Partial<RunOptions> = {}) {
    const [project, server] = [await Project.open(tree), await serveModel(agentsScript(play))];
    return new ScriptedTasks(project, server, {
      model: server.access(),
      ...options,
      tasks: { backOffMs: 1, ...options.tasks },
    });
  }

  get workspace() {
    return this.project.workspace;
  }

  get session() {
    return this.project.session;
  }

  send = (text = 'Split the job.', options: Partial<RunOptions> = {}) =>
    this.workspace.runs.send(this.session, { text }, { ...this.options, ...options });
  resume = () => this.workspace.runs.resume(this.session, this.options);

  /** Sends the first message, and runs until only gates are left. */
  async start() {
    assertStatus(await this.send(), 'waiting');
  }

  /** Resumes until only gates are left. */
  async advance() {
    assertStatus(await this.resume(), 'waiting');
  }

  /** Approves everything from here to the end. */
  async finish() {
    assertStatus(await approveAll(this.workspace, this.session, this.options), 'completed');
  }

  tasks = () => this.workspace.tasks.list(this.session);
  task = async (id: string) => (await this.tasks()).find((task) => task.id === id)!;
  stages = async () => (await this.tasks()).map(({ stage }) => stage);
  card = (id: string) => this.workspace.tasks.card(this.session, id);
  worker = async (id: string) => (await this.task(id)).worker!;
  gate = async (id: string) => (await this.task(id)).gate!;
  approve = async (id: string, comment?: string) => this.workspace.gates.approve(await this.gate(id), { comment });
  deny = async (id: string, comment?: string) => this.workspace.gates.deny(await this.gate(id), comment);
  locks = async () => (await this.workspace.tasks.locks(this.session)).map(({ task, path }) => `${task} ${path}`);
  reaches = (id: string, stage: string) =>
    eventually(async () => (await this.tasks()).some((task) => task.id === id && task.stage === stage));

  /** The requests so far of the agents with this duty, or only of those on this task. */
  asked = (duty: Asker['duty'], task?: string) =>
    this.server.requests.map(askerOf).filter((asker) => asker.duty === duty && (task ?? asker.task) === asker.task);

  /** The results of all the calls in such an agent's latest request. */
  results(duty: Asker['duty'], task?: string) {
    const { messages } = this.asked(duty, task).at(-1)!.request;
    return messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
  }

  /** All that such an agent was told in its latest request. */
  told(duty: Asker['duty'], task?: string) {
    const { messages } = this.asked(duty, task).at(-1)!.request;
    return messages.flatMap(({ role, text }) => (role === 'assistant' ? [] : text)).join('\n');
  }
}

function assertStatus(outcome: { status: string; reason?: string }, status: string) {
  assert.equal(outcome.status, status, `The run is ${outcome.status}, not ${status}. ${outcome.reason ?? ''}`);
}
