/*
 * Every writer owns one line of each file, and counts up in it. So no two changes collide, and the last number that each
 * was told is stored has to be on the disk after the flush.
 */
import assert from 'node:assert/strict';
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { sized } from '../../../support/size';
import { closeProjects, command, edit, Project } from '../../../support/workspace';
import { onLinux, restoreEnvironment, setEnvironment } from '../agents/commands/setting';

const writers = ['agent', 'command', 'user', 'terminal'] as const;
type Counts = Record<(typeof writers)[number], number>;
const textOf = (counts: Counts) => writers.map((writer) => `${writer} ${counts[writer]}\n`).join('\n-\n\n');
const names = ['a', 'dir/b'];

const file = fc.constantFrom(...names);
const step = fc.oneof(
  fc.record({
    kind: fc.constantFrom('edit', 'save', 'command', 'command beside a save', 'killed command', 'killed terminal'),
    file,
  }),
  fc.record({ kind: fc.constantFrom('accept', 'reject', 'flush', 'reopen', 'build'), file }),
);

class World {
  /** By file: what the disk holds, and what the agent should see. */
  private readonly disk = new Map(names.map((name) => [name, { agent: 0, command: 0, user: 0, terminal: 0 }]));
  private readonly seen = structuredClone(this.disk);
  private accepted = structuredClone(this.disk);
  private built?: number;
  private clock = 0;

  constructor(private readonly project: Project) {}

  async take({ kind, file: name }: { kind: string; file: string }) {
    const { project } = this;
    const [seen, now] = [this.seen.get(name)!, ++this.clock];
    const count = (writer: string) => `sed -i 's/^${writer} .*/${writer} ${now}/' ${name}`;
    const { review } = project.workspace;
    const isStaged = (await project.changes()).includes(`modified ${name}`);
    if (kind === 'edit') {
      await project.agent(edit(name, `agent ${seen.agent}\n`, `agent ${now}\n`));
      seen.agent = now;
    } else if (kind === 'save') this.save(name);
    else if (kind === 'command') {
      await this.run(count('command'));
      seen.command = now;
    } else if (kind === 'command beside a save') {
      const running = this.run(`${count('command')}; sleep 0.1`);
      await new Promise((resolve) => setTimeout(resolve, now * 17));
      this.save(name);
      await running;
      seen.command = now;
    } else if (kind === 'killed command') await this.kill('command', `echo half > ${name}; rm -r dir`);
    else if (kind === 'killed terminal') {
      await this.kill('terminal', count('terminal'));
      seen.terminal = now;
    } else if (kind === 'build') {
      await this.run(`echo ${now} > built`);
      this.built = now;
    } else if (kind === 'accept' && isStaged) {
      await review.accept(project.session, { paths: [name] });
      this.accepted.set(name, { ...seen });
    } else if (kind === 'reject' && isStaged && textOf(seen) !== textOf(this.accepted.get(name)!)) {
      await review.reject(project.session, { paths: [name] });
      this.seen.set(name, { ...this.accepted.get(name)! });
    } else if (kind === 'flush') {
      assert.deepEqual((await project.flush()).conflicts, []);
      for (const each of names) this.disk.set(each, { ...this.accepted.get(each)! });
      if ((await project.changes()).length === 0) this.built = undefined;
    } else if (kind === 'reopen') await project.reopen();
    assert.deepEqual(project.tree(), this.treeOf(this.disk));
  }

  async finish() {
    const printed = await this.run(`cat ${names.join(' ')} ${this.built === undefined ? '' : 'built'}`);
    const built = this.built === undefined ? '' : `${this.built}\n`;
    assert.equal(
      printed.replace(/\[Exit code 0.*$/, ''),
      names.map((name) => textOf(this.seen.get(name)!)).join('') + built,
    );
    await this.project.flushAll();
    assert.deepEqual(this.project.tree(), this.treeOf(this.seen));
  }

  treeOf(counts = this.disk) {
    return { '.gitignore': 'built\n', ...Object.fromEntries(names.map((name) => [name, textOf(counts.get(name)!)])) };
  }

  private async run(line: string) {
    return (
      await this.project.attempt([command(line)], process.env.GREENROOM_SANDBOX ? { allowedCommands: 'all' } : {})
    )[0]!;
  }

  /** As editors do, by a rename. */
  private save(name: string) {
    for (const counts of [this.disk, this.accepted, this.seen]) counts.get(name)!.user = this.clock;
    const draft = path.join(this.project.query.home!, 'draft');
    fs.writeFileSync(draft, textOf(this.disk.get(name)!));
    fs.renameSync(draft, this.project.file(name));
  }

  private async kill(kind: string, line: string) {
    const { folder, query, session } = this.project;
    const child: ChildProcess = fork(path.join(__dirname, 'victim.ts'), [folder, query.home!, session, kind, line]);
    const exited = once(child, 'exit');
    assert.deepEqual((await Promise.race([once(child, 'message'), exited]))[0], 'ready');
    child.kill('SIGKILL');
    await exited;
    await this.project.reopen();
  }
}

onLinux('commands, edits, saves, decisions and kills in any order (needs Linux)', () => {
  afterEach(closeProjects);
  afterEach(restoreEnvironment);

  for (const [way, env] of Object.entries({ 'in the sandbox': {}, 'without one': { GREENROOM_SANDBOX: 'off' } })) {
    it(`lose nothing, ${way}`, async function () {
      this.timeout(30 * 60_000);
      setEnvironment(env);
      await fc.assert(
        fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 14 }), async (steps) => {
          const project = await Project.open();
          const world = new World(project);
          project.save(world.treeOf());
          for (const each of steps) await world.take(each);
          await world.finish();
          await closeProjects();
        }),
        {
          seed: Number(process.env.SEED ?? 13),
          numRuns: Number(process.env.RUNS ?? sized({ sample: 4, full: 25 })),
          endOnFailure: true,
        },
      );
    });
  }
});
