import assert from 'node:assert/strict';
import fc from 'fast-check';
import { expectedRuns, search } from '../../../../../src/extension/modules/chat/backend/workspace/bisect/search';

const settings = { seed: 19, numRuns: 200 };

/** A project whose changes are numbers. The first `accepted` of them are accepted. */
interface World {
  readonly accepted: number;
  readonly pending?: number;
  /** The check fails if all changes of any of these lists are there. */
  readonly faults?: readonly (readonly number[])[];
  /** The first of each pair does not compile without the second, which hides any other failure. */
  readonly needs?: readonly (readonly [number, number])[];
  /** The check prints nothing, or something new each time. */
  readonly output?: 'plain' | 'silent' | 'noisy';
}

const range = (from: number, count: number) => Array.from({ length: count }, (_, index) => from + index);
const nameOf = (number: number) => [...String(number)].map((digit) => 'abcdefghij'[Number(digit)]).join('');

function problemIn({ accepted, pending = 0, faults = [], needs = [] }: World, reversed: readonly number[]) {
  const has = (change: number) => change < accepted + pending && change < accepted !== reversed.includes(change);
  const unmet = needs.find(([user, needed]) => has(user) && !has(needed));
  if (unmet) return `${nameOf(unmet[1])} is not defined`;
  const fault = faults.find((changes) => changes.every(has));
  return fault && `test ${fault.map(nameOf).join()} failed`;
}

async function find(world: World, flip: (run: number) => boolean = () => false) {
  const space = { accepted: range(0, world.accepted), pending: range(world.accepted, world.pending ?? 0) };
  let runs = 0;
  const { outcome, roles, ...finding } = await search(space, async (reversed) => {
    const problem = problemIn(world, reversed);
    const passed = (problem === undefined) !== flip(runs++);
    const printed = { plain: `took ${runs} ms\n${problem}`, silent: '', noisy: `seed ${nameOf(runs)}\n${problem}` };
    return { passed, output: `${printed[world.output ?? 'plain']}\n[Exit code ${passed ? 0 : 1}.]` };
  });
  assert.equal(finding.runs, runs);
  return { outcome, roles: Object.fromEntries(roles), runs, expected: expectedRuns(space) };
}

const output = fc.constantFrom('plain', 'silent', 'noisy' as const) as fc.Arbitrary<World['output']>;

/** Some different changes among up to 40. */
const someOf = (count: number) =>
  fc
    .integer({ min: count, max: 40 })
    .chain((size) =>
      fc.tuple(fc.constant(size), fc.shuffledSubarray(range(0, size), { minLength: count, maxLength: count })),
    );

describe('the search for the breaking change', () => {
  it('finds one culprit in log n runs and nine more, whatever the check prints', () =>
    fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: 1000 }), fc.nat(), output, async (accepted, pick, output) => {
        const culprit = pick % accepted;
        const { outcome, roles, runs, expected } = await find({ accepted, faults: [[culprit]], output });
        assert.deepEqual([outcome, roles], ['breaking', { [culprit]: 'breaks' }]);
        assert.equal(expected, Math.ceil(Math.log2(accepted)) + 9);
        assert.ok(runs <= expected, `${runs} runs`);
      }),
      settings,
    ));

  it('blames none of the changes that only need each other', () =>
    fc.assert(
      fc.asyncProperty(someOf(7), output, async ([accepted, picked], output) => {
        const [culprit, a, b, c, d, e, f] = picked as [number, number, number, number, number, number, number];
        const needs = [
          [a, b],
          [c, d],
          [e, f],
          [f, e],
        ] as const;
        const { outcome, roles } = await find({ accepted, faults: [[culprit]], needs, output });
        assert.deepEqual([outcome, roles], ['breaking', { [culprit]: 'breaks' }]);
      }),
      settings,
    ));

  it('finds the culprit where half of the changes need another', () =>
    fc.assert(
      fc.asyncProperty(someOf(33), async ([accepted, picked]) => {
        const needs = range(0, 16).map((pair) => [picked[2 * pair]!, picked[2 * pair + 1]!] as const);
        const { roles } = await find({ accepted, faults: [[picked[32]!]], needs });
        assert.deepEqual(roles, { [picked[32]!]: 'breaks' });
      }),
      { ...settings, numRuns: 50 },
    ));

  it('names the use that fails, and only points to the import that it needs', () =>
    fc.assert(
      fc.asyncProperty(someOf(2), async ([accepted, picked]) => {
        const [use, imported] = picked as [number, number];
        const { roles } = await find({ accepted, faults: [[use]], needs: [[use, imported]] });
        assert.deepEqual(roles, { [use]: 'breaks', [imported]: 'involved' });
      }),
      settings,
    ));

  it('tells a culprit from a change that has to go with it', () =>
    fc.assert(
      fc.asyncProperty(someOf(2), async ([accepted, picked]) => {
        const [culprit, caller] = picked as [number, number];
        const { roles } = await find({ accepted, faults: [[culprit]], needs: [[caller, culprit]] });
        assert.deepEqual(roles, { [culprit]: 'breaks', [caller]: 'follows' });
      }),
      settings,
    ));

  it('names both of two changes that break the check only together', () =>
    fc.assert(
      fc.asyncProperty(someOf(4), output, async ([accepted, picked], output) => {
        const [one, other, user, needed] = picked as [number, number, number, number];
        const { roles } = await find({ accepted, faults: [[one, other]], needs: [[user, needed]], output });
        assert.deepEqual(roles, { [one]: 'breaks-together', [other]: 'breaks-together' });
      }),
      settings,
    ));

  it('names the pending changes that the accepted ones lack, and what those lack in turn', () =>
    fc.assert(
      fc.asyncProperty(someOf(4), output, async ([pending, picked], output) => {
        const [first, second, user, needed] = picked.map((change) => change + 5) as [number, number, number, number];
        const needs = [
          [2, first],
          [first, second],
          [user, needed],
        ] as const;
        const { outcome, roles } = await find({ accepted: 5, pending, needs, output });
        assert.deepEqual([outcome, roles], ['missing', { [first]: 'missing', [second]: 'missing' }]);
      }),
      settings,
    ));

  it('finds what is missing although another pending change is broken', () =>
    fc.assert(
      fc.asyncProperty(someOf(2), async ([pending, picked]) => {
        const [needed, broken] = picked.map((change) => change + 3) as [number, number];
        const { roles } = await find({ accepted: 3, pending, needs: [[1, needed]], faults: [[broken]] });
        assert.deepEqual(roles, { [needed]: 'missing' });
      }),
      settings,
    ));

  it('gives only answers that make the check pass, with no change to spare, in any tangle', () => {
    const change = fc.nat(15);
    const world = fc.record({
      accepted: fc.nat(12),
      pending: fc.nat(4),
      faults: fc.array(fc.array(change, { minLength: 1, maxLength: 2 }), { maxLength: 3 }),
      needs: fc.array(fc.tuple(change, change), { maxLength: 6 }),
      output,
    });
    return fc.assert(
      fc.asyncProperty(world, async (world) => {
        const { outcome, roles } = await find(world);
        assert.equal(outcome === 'passes', problemIn(world, []) === undefined);
        assert.match(outcome, /passes|breaking|missing/);
        const fix = Object.entries(roles).flatMap(([change, role]) => (role === 'involved' ? [] : Number(change)));
        assert.equal(problemIn(world, fix), undefined);
        if (Object.values(roles).includes('breaks-together')) return;
        for (const spared of fix)
          assert.ok(
            problemIn(
              world,
              fix.filter((change) => change !== spared),
            ),
          );
      }),
      { ...settings, numRuns: 1000 },
    );
  });

  it('says that the check fails without any change, and names none', async () => {
    const { outcome, roles, runs } = await find({ accepted: 30, pending: 30, faults: [[]] });
    assert.deepEqual([outcome, roles, runs], ['fails-without', {}, 7]);
  });

  it('names a change that breaks a check which failed in another way before', async () => {
    const found = await search({ accepted: range(0, 16), pending: [] }, async (without) => {
      const problem = without.includes(12) ? 'the old bug' : !without.includes(3) && 'the new bug';
      return { passed: !problem, output: `${problem}\n[Exit code ${problem ? 1 : 0}.]` };
    });
    assert.equal(found.roles.get(3), 'breaks');
  });

  it('calls a check flaky that fails by turns, and seldom blames a change for one that fails by chance', async () => {
    const turns = [(run: number) => run === 0, (run: number) => run % 2 === 0, (run: number) => run % 3 < 2];
    for (const fails of turns) assert.equal((await find({ accepted: 16 }, fails)).outcome, 'flaky');

    const tosses = fc.sample(fc.array(fc.boolean(), { minLength: 99, maxLength: 99 }), { ...settings, numRuns: 1500 });
    for (const pending of [0, 4]) {
      let blamed = 0;
      for (const coins of tosses)
        if (
          (await find({ accepted: 16, pending }, (run) => run === 0 || coins[run]!)).outcome.match(/breaking|missing/)
        )
          blamed++;
      assert.ok(blamed <= tosses.length / 60, `${blamed} times`);
    }
  });

  it('gives up after a bounded number of runs, and blames nothing then', async () => {
    const faults = range(0, 60).map((index) => [index * 3]);
    const { outcome, roles, runs, expected } = await find({ accepted: 200, faults });
    assert.deepEqual(
      [outcome, new Set(Object.values(roles)), runs],
      ['unfinished', new Set(['suspect']), 8 * expected],
    );
  });
});
