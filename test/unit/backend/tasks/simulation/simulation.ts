import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunOptions, Workspace } from '../../../../../src/extension/modules/chat/backend';
import { hasCode } from '../../../../../src/shared/errors';
import type { ModelServer } from '../../../../support/model-server';
import { Project, serveModel } from '../../../../support/workspace';
import { openMortal } from '../mortal-workspace';
import { simulatedModel, tree } from './agents';
import { Chance } from './chance';
import { editsIn, Ledger } from './ledger';

const MOST_RUNS = 500;
const MOST_APPENDS_A_LIFE = 60;

/** One job of eight tasks, with a person who answers gates and releases locks at random. */
export class Simulation {
  private runs = 0;
  private readonly options: RunOptions;
  private readonly disk: unknown;

  private constructor(
    readonly project: Project,
    readonly ledger: Ledger,
    private readonly chance: Chance,
    private readonly server: ModelServer,
  ) {
    this.options = { model: server.access(), tasks: { workers: 8, backOffMs: 1, restarts: 2 } };
    this.disk = this.diskState();
  }

  static async start(seed: number) {
    const [chance, ledger] = [new Chance(seed), new Ledger()];
    const server = await serveModel(simulatedModel(chance, ledger));
    const simulation = new Simulation(await Project.open(tree), ledger, chance, server);
    const { workspace, session } = simulation.project;
    await workspace.runs.send(session, { text: 'Split the job.' }, { ...simulation.options, budget: { steps: 0 } });
    return simulation;
  }

  /** Has `program` resume the job, and kills it some requests later; unless only gates are left before that. */
  async killProcess(program: string) {
    const { project, options, server, chance } = this;
    const { query, session, workspace } = project;
    const child = fork(program, [JSON.stringify({ query, session, options })], { stdio: 'ignore', execArgv: [] });
    const exited = once(child, 'exit');
    await Promise.race([exited, server.received(server.requests.length + 1 + chance.below(8))]);
    await sleep(chance.below(20));
    child.kill('SIGKILL');
    if ((await exited)[1] === 'SIGKILL') this.ledger.counts.kills++;
    await this.attend(workspace);
  }

  /** Runs the job to its end, in workspaces that each die at a random append. */
  async finish() {
    const { chance, project } = this;
    for (;;) {
      let appends = chance.below(MOST_APPENDS_A_LIFE);
      const death = chance.percent(50) ? 'after' : 'before';
      const { workspace, isDead } = await openMortal(project.query, () => (appends-- > 0 ? undefined : death));
      try {
        return await this.drive(workspace);
      } catch (error) {
        if (!isDead()) throw error;
        this.ledger.counts.kills++;
      } finally {
        await workspace.close();
      }
    }
  }

  /** Throws unless the job has ended as it must. */
  async check() {
    const { project, ledger } = this;
    const { workspace, session } = project;
    assert.deepEqual(this.diskState(), this.disk, 'The disk was touched.');
    assert.deepEqual([await workspace.gates.list(), await workspace.tasks.locks(session)], [[], []]);

    const tasks = await workspace.tasks.list(session);
    const texts = await Promise.all(Object.keys(tree).map(async (file) => (await project.staged(file))!));
    ledger.check(tasks, texts.flatMap(editsIn));
    assert.deepEqual(
      texts.map((text) => text.replace(/^edit .*\n/gm, '')),
      Object.values(tree),
    );
    const count = (stage: string) => tasks.filter((task) => task.stage === stage).length;
    Object.assign(ledger.counts, { denials: count('denied'), conflicts: count('conflict'), merges: count('merged') });
  }

  private async drive(workspace: Workspace) {
    const { session } = this.project;
    for (;;) {
      assert.ok(++this.runs < MOST_RUNS, 'The job does not end.');
      const run = workspace.runs.resume(session, this.options);
      const person = this.chance.percent(50) && sleep(this.chance.below(100)).then(() => this.attend(workspace));
      // An answer that is on its way at a death must not arrive in the next life, which would ask again meanwhile.
      await Promise.allSettled([run, person]);
      const [{ status, reason }] = await Promise.all([run, person]);
      if (status === 'completed') return;
      assert.equal(status, 'waiting', reason);
      await this.attend(workspace);
    }
  }

  /** The person may release a lock that is waited for, and answers most of the open gates by their cards. */
  private async attend({ tasks, gates }: Workspace) {
    const { chance, ledger, project } = this;
    const contended = (await tasks.locks(project.session)).find(({ waiting }) => waiting.length > 0);
    if (contended && chance.percent(15)) {
      await tasks.release(project.session, contended.path).then(
        () => ledger.counts.releases++,
        // During a run, the holder may have ended since the list was made.
        (error: unknown) => assert.ok(hasCode(error, 'not-found'), error as Error),
      );
    }
    for (const { id, task } of await gates.list()) {
      if (chance.percent(25)) continue;
      const added = (await tasks.card(project.session, task!.id)).match(/^\+edit .*$/gm) ?? [];
      const approved = chance.percent(75, `approves ${task!.id}`);
      await ledger.answering(task!.id, approved, added.flatMap(editsIn), () =>
        approved ? gates.approve(id) : gates.deny(id, 'Not like this.'),
      );
    }
  }

  /** The change times would show a write that was taken back. */
  private diskState() {
    const { project } = this;
    const changeTimes = ['.', 'lib', ...Object.keys(tree)].map((name) => fs.statSync(project.file(name)).ctimeMs);
    return { tree: project.tree(), changeTimes };
  }
}
