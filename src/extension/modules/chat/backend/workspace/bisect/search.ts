/*
 * The search for the changes that make a check fail. It knows changes only by number, and the check only as a function.
 *
 * 1. Only a pass is evidence. The answer is a fix: changes whose decisions, once reversed, made the check pass three times.
 *    A subset that fails proves nothing, since it may only lack an import or a file that the rest of it needs.
 * 2. The check's output steers the search around such subsets. A wrong guess there costs runs, and never gives a fix
 *    that does not work.
 * 3. No change of a fix can be spared: without any one of them, the check has failed.
 */
import type { BisectOutcome, BisectRole } from '../../../../../../shared/bisect';
import { FlakyCheck, OutOfRuns, Trials, type RunCheck, type Trial } from './trials';

/** After this many changes have been put off, they depend on each other too much for that to pay. */
const MOST_DEFERRALS = 2;
/** Of a fix up to this size every subset is tried. */
const SMALL_FIX = 5;
/** How often to repeat the fix and the failure, once a fix is found. Each time, a coin has one chance in four to agree. */
const REPEATS = 2;
/** How often to repeat the runs behind an answer that a flaky check would be likely to give. */
const REPEATS_IN_DOUBT = 3;
/** Besides halving: the failure twice, no changes, the fix, the culprit alone, and the repeats. */
const FIXED_RUNS = 5 + 2 * REPEATS;

/** The changes to search, each list in an order in which a change tends to need only earlier ones. */
export interface SearchSpace {
  readonly accepted: readonly number[];
  readonly pending: readonly number[];
}

/** The answer of a search. */
export interface Finding {
  readonly outcome: BisectOutcome;
  readonly roles: ReadonlyMap<number, BisectRole>;
  readonly runs: number;
}

type Answer = Omit<Finding, 'runs'>;

/** How many runs it takes to find one culprit that depends on nothing. */
export function expectedRuns({ accepted, pending }: SearchSpace): number {
  return Math.ceil(Math.log2(Math.max(1, accepted.length, pending.length))) + FIXED_RUNS + Math.min(1, pending.length);
}

/** Finds the pending changes that a failing check lacks, or else the accepted ones that break it. */
export async function search(space: SearchSpace, check: RunCheck): Promise<Finding> {
  const trials = new Trials(check, 8 * expectedRuns(space));
  try {
    return { ...(await new Search(trials, space).answer()), runs: trials.runs };
  } catch (error) {
    if (error instanceof FlakyCheck) return { outcome: 'flaky', roles: new Map(), runs: trials.runs };
    if (!(error instanceof OutOfRuns)) throw error;
    return { outcome: 'unfinished', roles: new Map(inRole('suspect', trials.smallestPass ?? [])), runs: trials.runs };
  }
}

class Search {
  private deferrals = 0;
  /** The last first, so that what is left of them still has what it needs. */
  private readonly accepted: readonly number[];

  constructor(
    private readonly trials: Trials,
    private readonly space: SearchSpace,
  ) {
    this.accepted = space.accepted.toReversed();
  }

  async answer(): Promise<Answer> {
    const { trials, accepted } = this;
    if (await trials.passes([])) return { outcome: 'passes', roles: new Map() };
    await trials.run([]);

    // The agent tested all of its changes together, so adding some is likelier to be right than dropping some.
    const missing = await this.fixAmong(this.space.pending);
    if (missing) {
      await this.confirm(missing, REPEATS_IN_DOUBT);
      return { outcome: 'missing', roles: new Map(inRole('missing', missing)) };
    }
    const fix = await this.fixAmong(accepted);
    if (fix) return { outcome: 'breaking', roles: await this.explain(fix) };
    for (let repeat = 0; repeat < REPEATS_IN_DOUBT; repeat++) await trials.run(accepted);
    return { outcome: 'fails-without', roles: new Map() };
  }

  /** The fewest of `changes` whose reversal makes the check pass. Undefined if no pass is found. */
  private async fixAmong(changes: readonly number[]): Promise<number[] | undefined> {
    const { trials } = this;
    const all = await trials.of(changes);
    if (trials.failsLike(all, await trials.of([]))) return undefined;
    this.deferrals = 0;
    const fix: number[] = [];
    let [candidates, isDense] = [changes, false];
    while (!(await trials.passes(fix))) {
      // Where one neighbour after another is needed, as for a renamed function, one run finds each.
      const isLastNeeded: boolean = isDense && !(await trials.passes([...fix, ...candidates.slice(0, -1)]));
      const passing: readonly number[] | undefined = isLastNeeded ? candidates : await this.narrow(fix, candidates);
      if (!passing) return undefined;
      isDense = fix.length > 0 && passing.length === candidates.length;
      fix.push(...passing.slice(-1));
      candidates = passing.slice(0, -1);
    }
    return this.shrink(fix);
  }

  /** Some of `candidates` that pass along with `fix`, but not without their last one. */
  private async narrow(fix: readonly number[], candidates: readonly number[]): Promise<number[] | undefined> {
    const { trials } = this;
    const failure = await trials.of(fix);
    const deferred = new Set<number>();
    let [order, failing] = [[...candidates], 0];
    const lengthUntil = (isPast: (trial: Trial) => boolean): Promise<number> =>
      firstTrue(failing, order.length, async (length) => {
        const trial = await trials.of([...fix, ...order.slice(0, length)]);
        if (trial.passed) order = order.slice(0, length);
        return isPast(trial);
      });

    while (this.deferrals < MOST_DEFERRALS) {
      const length = await lengthUntil((trial) => !trials.failsLike(trial, failure));
      const [start, change] = [order.slice(0, length), order[length - 1]];
      if (await trials.passes([...fix, ...start])) return start;
      if (change === undefined || deferred.has(change)) break;
      if (await trials.passes([...fix, change])) return [change];
      // This change brings another failure, which hides the one that is sought. It is tried after all the others.
      this.deferrals++;
      deferred.add(change);
      [order, failing] = [[...except(order, [change]), change], length - 1];
    }
    if (!(await trials.passes([...fix, ...order]))) return undefined;
    const part = fix.length === 0 && this.deferrals >= MOST_DEFERRALS && (await this.passingPart(order, failure));
    if (part) return this.narrow(fix, part);
    const length = await lengthUntil(({ passed }) => passed);
    return order.slice(0, length);
  }

  /** A half of `changes`, or a half of a half, that passes. One that leaves `failure` as it was is cleared as a whole. */
  private async passingPart(changes: readonly number[], failure: Trial): Promise<readonly number[] | undefined> {
    const middle = Math.floor(changes.length / 2);
    const unclear: (readonly number[])[] = [];
    for (const half of middle === 0 ? [] : [changes.slice(0, middle), changes.slice(middle)]) {
      const trial = await this.trials.of(half);
      if (trial.passed) return half;
      if (!this.trials.failsLike(trial, failure)) unclear.push(half);
    }
    for (const half of unclear) {
      const part = await this.passingPart(half, failure);
      if (part) return part;
    }
    return undefined;
  }

  /** Drops the changes that got into a fix only because they need each other. */
  private async shrink(fix: number[]): Promise<number[]> {
    const smaller =
      fix.length <= SMALL_FIX
        ? subsetsOf(fix).filter(({ length }) => length > 0 && length < fix.length)
        : [...fix.map((change) => [change]), ...fix.map((change) => except(fix, [change]))];
    for (const subset of smaller.sort((a, b) => a.length - b.length))
      if (await this.trials.passes(subset)) return this.shrink(subset);
    return fix;
  }

  /** Tells how the changes of a fix break the check, and with which others. */
  private async explain(fix: readonly number[]): Promise<Map<number, BisectRole>> {
    const { trials, accepted } = this;
    await this.confirm(fix, fix.length > 1 ? REPEATS_IN_DOUBT : REPEATS);
    const failure = await trials.of([]);
    const alone = await trials.run(except(accepted, fix));
    const roles = new Map(inRole('breaks', fix));
    const followers: number[] = [];
    for (const change of fix)
      if (!trials.failsLike(await trials.of(except(fix, [change])), failure)) followers.push(change);
    if (followers.length < fix.length) for (const change of followers) roles.set(change, 'follows');
    if (trials.failsLike(alone, failure)) return roles;

    if (fix.length === 1) await this.confirm(fix, REPEATS_IN_DOUBT - REPEATS);
    try {
      const others = alone.passed ? await this.partnersOf(fix) : await this.involvedWith(fix, failure);
      if (!alone.passed || !(await trials.passes([...fix, ...others])))
        return new Map([...roles, ...inRole('involved', others)]);
      return others.length === 0 ? roles : new Map(inRole('breaks-together', [...fix, ...others]));
    } catch (error) {
      // The fix stands without the rest of the story.
      if (error instanceof OutOfRuns) return roles;
      throw error;
    }
  }

  /** For a fix whose changes pass on their own: the other fixes, until all of those together fail. */
  private async partnersOf(fix: readonly number[]): Promise<number[]> {
    const partners: number[] = [];
    for (;;) {
      const rest = except(this.accepted, [...fix, ...partners]);
      const other = (await this.trials.passes(rest)) ? await this.fixAmong(rest) : undefined;
      if (!other) return partners;
      partners.push(...other);
    }
  }

  /** For a fix whose changes fail in another way on their own: the others that it takes to show `failure`. */
  private async involvedWith(fix: readonly number[], failure: Trial): Promise<number[]> {
    const { trials, accepted } = this;
    const involved: number[] = [];
    const shows = async (more: readonly number[]): Promise<boolean> =>
      trials.failsLike(await trials.of(except(accepted, [...fix, ...involved, ...more])), failure);
    let candidates = except(this.space.accepted, fix);
    while (candidates.length > 0 && !(await shows([]))) {
      const length = await firstTrue(0, candidates.length, (each) => shows(candidates.slice(0, each)));
      involved.push(...candidates.slice(length - 1, length));
      candidates = candidates.slice(0, length - 1);
    }
    return involved;
  }

  private async confirm(fix: readonly number[], repeats: number): Promise<void> {
    for (let repeat = 0; repeat < repeats; repeat++) {
      await this.trials.run(fix);
      await this.trials.run([]);
    }
  }
}

/** A number in `(low, high]` at which `test` turns true, given that it is false at `low` and true at `high`. */
async function firstTrue(low: number, high: number, test: (at: number) => Promise<boolean>): Promise<number> {
  if (high - low <= 1) return high;
  const middle = Math.floor((low + high) / 2);
  return (await test(middle)) ? firstTrue(low, middle, test) : firstTrue(middle, high, test);
}

function except(changes: readonly number[], leftOut: readonly number[]): number[] {
  const gone = new Set(leftOut);
  return changes.filter((change) => !gone.has(change));
}

function subsetsOf(changes: readonly number[]): number[][] {
  return changes.reduce<number[][]>((subsets, change) => subsets.flatMap((each) => [each, [...each, change]]), [[]]);
}

function inRole(role: BisectRole, changes: readonly number[]): [number, BisectRole][] {
  return changes.map((change) => [change, role]);
}
