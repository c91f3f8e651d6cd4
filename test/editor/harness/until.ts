import { setTimeout as sleep } from 'node:timers/promises';

/** How long any one wait may take. It is generous because it only ends a test that has already failed. */
export const patience = 90_000;

/** Polls `probe` until it gives something truthy, and returns that. `what` completes "Gave up waiting for". */
export async function until<T>(what: string, probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  const deadline = Date.now() + patience;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(100);
  }
}
