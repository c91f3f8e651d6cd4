/*
 * One invariant: staged work leaves a session only by a flush or by a decision.
 *
 * The model: a file is a row of slots between fixed lines. A slot holds any number of lines, so hunks shift one another,
 * but never touch. It has a value on the disk, one that is accepted and one that is staged.
 */
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { seedOfCommit, sized } from '../../../support/size';
import { skipSyncs } from '../../../support/without-syncs';
import { closeProjects, Project, read, write } from '../../../support/workspace';

type Slot = { disk: string; accepted: string; staged: string };

const SIDES = ['disk', 'accepted', 'staged'] as const;
const pick = <Item>(items: readonly Item[], at: number) => items[at % items.length];
const render = (slots: Slot[], side: keyof Slot) => slots.map((slot, at) => `fixed ${at}\n${slot[side]}`).join('');

/** Each method does one thing to the project, and the same to the model. */
class Trial {
  private edits = 0;
  /** The slots before each flush that can be undone. */
  private flushes: Slot[][] = [];
  /** The slots before each review step that can be undone, while nothing else has changed them. */
  private steps: Slot[][] = [];
  private versions: { id: string; slots: Slot[] }[] = [];
  private points: { id: string; slots: Slot[] }[] = [];

  constructor(
    private readonly project: Project,
    private slots: Slot[],
  ) {}

  async edit(at: number) {
    const edit = ++this.edits;
    pick(this.slots, at)!.staged = Array.from({ length: 1 + (at % 3) }, (_, line) => `edit ${edit}.${line}\n`).join('');
    await this.project.agent(read('f'));
    await this.project.agent(write('f', render(this.slots, 'staged')));
    this.steps = [];
  }

  accept = (at: number) => this.decide('accept', at);
  reject = (at: number) => this.decide('reject', at);

  async undoStep() {
    const before = this.steps.pop();
    if (!before) return;
    await this.project.workspace.review.undo(this.project.session);
    this.slots = before;
  }

  async flush() {
    if (this.slots.every(({ disk, accepted }) => disk === accepted)) return;
    assert.deepEqual((await this.project.flush()).written, ['f']);
    this.flushes.push(this.slots);
    this.slots = this.slots.map((slot) => ({ ...slot, disk: slot.accepted }));
    this.versions.push({
      id: (await this.project.workspace.history.artifacts())[0]!.id,
      slots: structuredClone(this.slots),
    });
    this.steps = [];
  }

  async undoFlush() {
    if (this.flushes.length === 0 || this.slots.some(({ disk, accepted }) => disk !== accepted)) return;
    await this.project.undo();
    const before = this.flushes.pop()!;
    this.slots = this.slots.map((slot, at) => ({ ...slot, disk: before[at]!.disk, accepted: before[at]!.disk }));
    [this.steps, this.points] = [[], []];
  }

  async stageAgain(at: number) {
    const version = pick(this.versions, at);
    if (!version) return;
    const before = structuredClone(this.slots);
    if (await this.project.workspace.history.restage(version.id, this.project.session)) this.steps.push(before);
    this.slots.forEach((slot, at) => (slot.staged = version.slots[at]!.disk));
  }

  async checkpoint() {
    const id = await this.project.workspace.checkpoints.create(this.project.session);
    this.points.push({ id, slots: structuredClone(this.slots) });
  }

  async restore(at: number) {
    const point = pick(this.points, at);
    if (!point) return;
    await this.project.workspace.checkpoints.restore(point.id);
    await this.goBackTo(point.slots);
  }

  async fork(at: number) {
    const point = pick(this.points, at);
    if (!point) return;
    this.project.session = await this.project.workspace.history.fork(point.id);
    await this.goBackTo(point.slots);
    [this.flushes, this.points] = [[], []];
  }

  /** Checks out a branch that has one of the staged changes, works on there, and comes back. */
  async switchBranch(at: number) {
    const slot = pick(
      this.slots.filter(({ disk, accepted, staged }) => disk === accepted && disk !== staged),
      at,
    );
    if (!slot) return;
    const { disk } = slot;
    slot.disk = slot.accepted = slot.staged;
    this.project.save({ f: render(this.slots, 'disk') });
    await this.check();
    await [this.accept, this.reject, this.reopen][at % 3]!(at);
    await this.check();
    slot.disk = slot.accepted = disk;
    this.project.save({ f: render(this.slots, 'disk') });
    this.steps = [];
  }

  reopen = () => this.project.reopen();

  async check() {
    const { project } = this;
    assert.deepEqual(
      (await project.review()).files.flatMap(({ conflict }) => conflict ?? []),
      [],
    );
    assert.deepEqual(
      [project.tree().f, await this.acceptedText(), await project.staged('f')],
      SIDES.map((side) => render(this.slots, side)),
    );
  }

  private async decide(decision: 'accept' | 'reject', at: number) {
    const pending = async () =>
      (await this.project.hunks()).filter(({ state }) => state === 'pending').map(({ id }) => id);
    const [slots, hunks] = [this.slots.filter(({ accepted, staged }) => accepted !== staged), await pending()];
    assert.equal(hunks.length, slots.length);
    const [slot, hunk] = [pick(slots, at), pick(hunks, at)];
    if (!slot) return;
    this.steps.push(structuredClone(this.slots));
    await this.project[decision](hunk!);
    slot.accepted = slot.staged = decision === 'accept' ? slot.staged : slot.accepted;
    assert.deepEqual(
      await pending(),
      hunks.filter((other) => other !== hunk),
    );
  }

  /** What was staged then is staged again, on today's disk. Where a flush has come between, it may await review anew. */
  private async goBackTo(past: Slot[]) {
    const accepted = (await this.acceptedText()).split(/^fixed \d+\n/m).slice(1);
    const wasFlushed = render(past, 'disk') !== render(this.slots, 'disk');
    this.slots = past.map((then, at) => {
      const { disk } = this.slots[at]!;
      const hadChange = then.staged !== then.disk || then.accepted !== then.disk;
      if (!hadChange) return { disk, accepted: disk, staged: disk };
      assert.ok((wasFlushed ? [disk, then.accepted] : [then.accepted]).includes(accepted[at]!));
      return { disk, accepted: accepted[at]!, staged: then.staged };
    });
    if (wasFlushed) this.flushes = [];
    this.steps = [];
  }

  private async acceptedText() {
    return (await this.project.workspace.review.read(this.project.session, 'f', 'accepted'))!.text;
  }
}

describe('staged work', function () {
  this.timeout(30 * 60_000);
  skipSyncs();
  afterEach(closeProjects);

  it('leaves a session only by a flush or a decision, through restores, forks, undos and other branches', async () => {
    const often = [
      'edit',
      'edit',
      'edit',
      'edit',
      'accept',
      'accept',
      'accept',
      'flush',
      'flush',
      'checkpoint',
      'undoStep',
    ] as const;
    const others = [
      'reject',
      'undoStep',
      'undoFlush',
      'stageAgain',
      'checkpoint',
      'restore',
      'fork',
      'switchBranch',
      'reopen',
    ] as const;
    const operations = fc.array(fc.tuple(fc.noBias(fc.constantFrom(...often, ...others)), fc.nat(1000)), {
      minLength: 15,
      maxLength: 30,
    });
    const property = fc.asyncProperty(operations, async (operations) => {
      const slots = Array.from({ length: 4 }, (_, at) => ({
        disk: `v${at}\n`,
        accepted: `v${at}\n`,
        staged: `v${at}\n`,
      }));
      const trial = new Trial(await Project.open({ f: render(slots, 'disk') }), slots);
      for (const [operation, at] of operations) {
        await trial[operation](at);
        await trial.check();
      }
      await closeProjects();
    });
    await fc.assert(property, {
      seed: seedOfCommit(),
      numRuns: Number(process.env.RUNS ?? sized({ sample: 15, full: 100 })),
      endOnFailure: true,
    });
  });
});
