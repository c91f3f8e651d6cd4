import assert from 'node:assert/strict';
import type { TaskView } from '../../../../../src/extension/modules/chat/backend';
import type { Asker } from '../../../../support/tasks';

const EDIT = /edit [\d.]+\/\d+/g;

/** The edits in a text, in order. */
export const editsIn = (text: string): string[] => text.match(EDIT) ?? [];

/** The oracle: what the model and the person saw and did, kept apart from Greenroom, and what must follow from it. */
export class Ledger {
  readonly counts = { kills: 0, failures: 0, releases: 0, denials: 0, conflicts: 0, merges: 0, requests: 0 };
  private readonly answers = new Map<string, { approved: boolean; edits: string[] }>();
  /** Each worker's latest request. The architect's is under the empty id. */
  private readonly latest = new Map<string, Asker>();
  private readonly acknowledged = new Set<string>();
  private readonly redone: string[] = [];

  asked(asker: Asker) {
    const { duty, task, turn } = asker;
    this.counts.requests++;
    if (this.answers.has(task)) this.redone.push(`The ${duty} of task ${task} was asked after its gate.`);
    if (duty === 'reviewer') return;
    if (turn < (this.latest.get(task)?.turn ?? 0)) this.redone.push(`The ${duty} ${task} went back to step ${turn}.`);
    this.latest.set(task, asker);
  }

  /** Notes an answer before it is given, since a kill may leave it stored and unacknowledged. */
  async answering(task: string, approved: boolean, edits: string[], answer: () => Promise<unknown>) {
    if (this.acknowledged.has(task)) this.redone.push(`The person was asked twice about task ${task}.`);
    this.answers.set(task, { approved, edits });
    await answer();
    this.acknowledged.add(task);
  }

  denied = () => [...this.answers].flatMap(([task, { approved }]) => (approved ? [] : task));

  /** Throws unless the ended `tasks` and the edits that are `staged` for the user are what was approved. */
  check(tasks: readonly TaskView[], staged: string[]) {
    assert.deepEqual(this.redone, [], 'Finished work was redone.');
    const mergedInto = (parent?: string) =>
      tasks.flatMap(({ id, stage, ...task }) => (task.parent === parent && stage === 'merged' ? this.shown(id) : []));

    for (const { id, stage, status, corrects, correctedBy } of tasks) {
      assert.match(status, /completed|failed/, `Task ${id} has not ended.`);
      const answer = this.answers.get(id);
      if (stage === 'merged') assert.ok(answer?.approved, `Task ${id} was merged unapproved.`);
      if (!answer) continue;

      const made = [...this.madeBy(id), ...mergedInto(id)];
      const carried = corrects === undefined ? [] : this.shown(corrects).filter((edit) => answer.edits.includes(edit));
      assertSame(answer.edits, [...made, ...carried], `the card of task ${id}`);
      if (!answer.approved) assert.equal(stage, 'denied');
      else if (stage === 'conflict') this.checkHandedOn(id, correctedBy);
      else assert.equal(stage, 'merged', `Task ${id} was approved, and is lost as ${stage}.`);
    }
    assertSame(staged, mergedInto(undefined), 'the staged files');
  }

  private shown = (task: string) => this.answers.get(task)?.edits ?? [];

  /** The edits of which a worker was told that they were made. */
  private madeBy(task: string) {
    const { messages } = this.latest.get(task)!.request;
    const succeeded = (id: string) => messages.some(({ callId, text }) => callId === id && text.startsWith('Edited'));
    const calls = messages.flatMap(({ calls = [] }) => calls).filter(({ id }) => succeeded(id));
    return calls.flatMap(({ args }) => editsIn(JSON.stringify(args)));
  }

  /** The corrective task must have each edit of one that conflicted: in its files, or in its brief to make again. */
  private checkHandedOn(task: string, corrective: string | undefined) {
    assert.ok(corrective, `Task ${task} was approved, and is lost in a conflict.`);
    if (!this.answers.has(corrective)) return;
    const handed = [...this.shown(corrective), ...editsIn(this.latest.get(corrective)!.brief)];
    for (const edit of this.shown(task)) assert.ok(handed.includes(edit), `${edit} is lost from task ${corrective}.`);
  }
}

function assertSame(found: string[], expected: string[], where: string) {
  for (const edit of expected) assert.ok(found.includes(edit), `${edit} is lost from ${where}.`);
  for (const edit of found) assert.ok(expected.includes(edit), `${edit} is unapproved in ${where}.`);
  assert.equal(found.length, new Set(found).size, `An edit is doubled in ${where}.`);
}
