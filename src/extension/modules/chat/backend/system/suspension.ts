/*
 * Lets a process that is asked to stop, as by Ctrl+Z, do so at a moment when it holds no lock on a store.
 *
 * 1. All threads share one number: how many such locks are held or being taken, plus `asked` while a stop is due.
 * 2. Once the number is just `asked`, nobody can raise it. Until then anybody can, since a holder may need a second
 *    lock before it can let go of the first.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';

const key = 'greenroom.suspension';
const asked = 1 << 30;
const retryMs = 2;
const state = new Int32Array(suspensionMemory());

/** Puts off any suspension until the function that this gives is called. */
export async function deferSuspension(): Promise<() => void> {
  for (;;) {
    const seen = Atomics.load(state, 0);
    if (seen === asked) await sleep(retryMs);
    else if (Atomics.compareExchange(state, 0, seen, seen + 1) === seen) return () => void Atomics.sub(state, 0, 1);
  }
}

/** Puts off any suspension until `work` has ended. */
export async function withoutSuspension<T>(work: () => Promise<T>): Promise<T> {
  const allow = await deferSuspension();
  try {
    return await work();
  } finally {
    allow();
  }
}

/**
 * Calls `suspend`, which returns when the process carries on, as soon as nothing defers it. It is not called if `signal`
 * comes first, or if another suspension is due already.
 */
export async function suspendOutsideLocks(suspend: () => void, signal: AbortSignal): Promise<void> {
  if (Atomics.or(state, 0, asked) & asked) return;
  try {
    while (!signal.aborted && Atomics.load(state, 0) !== asked) await sleep(retryMs);
    if (!signal.aborted) suspend();
  } finally {
    Atomics.and(state, 0, ~asked);
  }
}

/** The memory of that number. A worker inherits it, if the thread that starts the worker has made it by then. */
export function suspensionMemory(): SharedArrayBuffer {
  const inherited: unknown = getEnvironmentData(key);
  if (inherited instanceof SharedArrayBuffer) return inherited;
  const memory = new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT);
  setEnvironmentData(key, memory);
  return memory;
}
