import { execFileSync } from 'node:child_process';

/** The size of a long trial: a sample by default, and all of it with `npm test -- --full` or GREENROOM_FULL=1. */
export function sized<Size>(sizes: { sample: Size; full: Size }): Size {
  return process.env.GREENROOM_FULL === '1' ? sizes.full : sizes.sample;
}

/** A seed that changes with each commit, so that a property meets new cases. It is printed; GREENROOM_SEED repeats one. */
export function seedOfCommit() {
  const given = process.env.GREENROOM_SEED;
  const seed = given
    ? Number(given)
    : parseInt(execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' }).slice(0, 7), 16);
  console.log(`      GREENROOM_SEED=${seed}`);
  return seed;
}
