/*
 * Syncs change nothing while the power stays on, so most tests need not wait for them. The store's own tests simulate
 * power cuts, and every test in another process or thread still syncs.
 */
import fs from 'node:fs';

/** Returns the way to turn them on again. */
function turnOff() {
  const real = { fsyncSync: fs.fsyncSync, fdatasyncSync: fs.fdatasyncSync };
  Object.assign(fs, { fsyncSync() {}, fdatasyncSync() {} });
  return () => void Object.assign(fs, real);
}

/** Turns this thread's syncs off for the enclosing suite. */
export function skipSyncs() {
  let turnOn: () => void;
  before(() => void (turnOn = turnOff()));
  after(() => turnOn());
}

/** Turns them off while `work` runs. */
export function withoutSyncs<T>(work: () => Promise<T>) {
  const turnOn = turnOff();
  return work().finally(turnOn);
}
