/*
 * 1. A lock has at most one holder among all processes, threads and instances that name the same path.
 * 2. It is free once its holder dies, and is never taken from a live one, however long that one is stopped.
 * 3. A waiter leaves the marker `wanted`. Whoever finds it on arriving removes it and pauses, so a busy holder lets
 *    waiters in. The marker has no part in 1 or 2, and a waiter that died costs one pause.
 * 4. Holding a lock does not keep a process alive.
 *
 * None of this holds between machines that share a network or synced folder.
 */
import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import { withReserve } from './disk-reserve';
import { latchFor, type Latch } from './latches';
import { Queue } from './queue';
import { deferSuspension } from './suspension';

const defaultTimeoutMs = 30_000;
/** A waiter tries often at first, and seldom once the wait has turned out to be long. */
const retry = { eagerMs: 2, eagerForMs: 2000, patientMs: 20 };
const givingWayMs = 4;
/** Calls that are queued share one taking of the lock for this long. */
const sharedTurnMs = 4;
/** How long past its time a contender keeps trying for a lock that nobody holds. */
const raceAllowanceMs = 5000;

/** One taking of the lock for `run`. */
interface LockHold {
  readonly since: number;
  readonly allowSuspension?: () => void;
}

/** Runs `work` while holding the lock named `path`. Rejects with `busy` if the lock stays held for `timeoutMs`. */
export async function withLock<T>(path: string, work: () => T | Promise<T>, timeoutMs?: number): Promise<T> {
  const lock = new FileLock(path);
  try {
    return await lock.run(work, timeoutMs);
  } finally {
    await lock.close();
  }
}

/** Whether anyone holds the lock named `path`. */
export function isLockHeld(path: string): Promise<boolean> {
  const lock = new FileLock(path);
  return lock.isHeld().finally(() => lock.close());
}

/** One contender for the lock named `path`, which is a folder that the lock makes and owns. */
export class FileLock {
  private readonly path: string;
  private readonly latch: Latch;
  private readonly queue = new Queue();
  private queued = 0;
  /** Set while `run` has the lock. */
  private turn?: LockHold;
  private timeouts = 0;

  /** `defersSuspension` is for a lock that `run` holds briefly, and that every window and command needs. */
  constructor(
    path: string,
    private readonly options: { readonly defersSuspension?: boolean } = {},
  ) {
    this.path = resolve(path);
    this.latch = latchFor(this.path);
  }

  /** Runs `work` while holding the lock. Calls take their turns in the order that they were made. */
  run<T>(work: () => T | Promise<T>, timeoutMs = defaultTimeoutMs): Promise<T> {
    const timeoutsBefore = this.timeouts;
    this.queued++;
    return this.queue.add(async () => {
      try {
        // Calls that queued behind one that timed out have waited already.
        this.turn ??= await this.takeTurn(this.timeouts === timeoutsBefore ? timeoutMs : 0, timeoutMs);
        return await work();
      } finally {
        this.queued--;
        this.endTurn();
      }
    });
  }

  /** Takes the lock until `close`, in place of `run`. False if it is still held after `waitMs`, or on `signal`. */
  async take(waitMs: number, signal?: AbortSignal): Promise<boolean> {
    const start = performance.now();
    try {
      await this.giveWay();
      while (!(await withReserve(this.path, () => this.latch.tryTake()))) {
        const waited = performance.now() - start;
        if (signal?.aborted || waited >= waitMs + raceAllowanceMs) return false;
        if (waited >= waitMs && (await this.latch.isHeld())) return false;
        this.askForTurn();
        await sleep(1 + Math.random() * (waited < retry.eagerForMs ? retry.eagerMs : retry.patientMs));
      }
      return true;
    } catch (error) {
      throw this.unusable(error);
    }
  }

  /** Whether anyone holds the lock. Asking never makes another's `take` fail. */
  async isHeld(): Promise<boolean> {
    try {
      return await this.latch.isHeld();
    } catch (error) {
      throw this.unusable(error);
    }
  }

  /** Waits for the calls of `run` under way. */
  idle(): Promise<void> {
    return this.queue.idle();
  }

  /** Waits for the calls of `run` under way, and releases the lock. */
  async close(): Promise<void> {
    await this.idle();
    this.latch.close();
  }

  private async takeTurn(waitMs: number, timeoutMs: number): Promise<LockHold> {
    // A loop of calls must not starve this thread's timers and messages.
    await nextTurn();
    const allowSuspension = this.options.defersSuspension ? await deferSuspension() : undefined;
    let isTaken = false;
    try {
      isTaken = await this.take(waitMs);
    } finally {
      if (!isTaken) allowSuspension?.();
    }
    if (isTaken) return { since: performance.now(), allowSuspension };
    this.timeouts++;
    throw new GreenroomError(
      'busy',
      `Waited ${timeoutMs / 1000} s for the lock ${this.path}, which another Greenroom window or command holds. ` +
        'If that one is suspended or stuck, resume or end it. Then try again.',
    );
  }

  private endTurn(): void {
    const { turn } = this;
    if (!turn || (this.queued > 0 && performance.now() - turn.since < sharedTurnMs)) return;
    this.turn = undefined;
    try {
      this.latch.release();
    } finally {
      turn.allowSuspension?.();
    }
  }

  private get marker(): string {
    return join(this.path, 'wanted');
  }

  private async giveWay(): Promise<void> {
    if (!fs.existsSync(this.marker)) return;
    await Promise.allSettled([fs.promises.unlink(this.marker), sleep(givingWayMs)]);
  }

  private askForTurn(): void {
    try {
      fs.writeFileSync(this.marker, '', { flag: 'a', mode: 0o600 });
    } catch {
      // Without the marker the wait is only less fair.
    }
  }

  private unusable(cause: unknown): GreenroomError {
    const advice = 'Check that its folder is writable, on a local disk that has free space.';
    return new GreenroomError('io', `Can't use the lock ${this.path}: ${messageOf(cause)}. ${advice}`, { cause });
  }
}
