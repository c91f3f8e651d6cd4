/* Spreads checks of folders over the processors. Nearly all of their time goes on one `lstat` for each file. */
import os from 'node:os';
import { startThread, type Thread } from '../../../threads/thread';
import type { Pace } from '../pace';
import { STAMP_LENGTH } from '../stamps';
import type { CheckService } from './check-worker';
import { checkFolder, type FolderCheck, type Verdict } from './folder-check';

/** A few milliseconds of work, so that threads end together and Stop is heard. */
const BATCH_FILES = 1000;
/** Fewer are done sooner than a thread would start. */
const LEAST_BATCHES = 5;
const MOST_THREADS = 4;
const IDLE_MS = 5 * 60 * 1000;

/** The threads that all mirrors of this process share. They are started when needed, and stopped when idle. */
class CheckThreads {
  private threads: Thread<CheckService>[] = [];
  private users = 0;
  private idle?: NodeJS.Timeout;

  async run(batches: readonly FolderCheck[][], pace: Pace): Promise<Verdict[]> {
    const verdicts: Verdict[][] = [];
    const waiting = batches.entries();
    const work = async ({ remote }: Thread<CheckService>): Promise<void> => {
      for (const [index, batch] of waiting) {
        verdicts[index] = await remote.check(batch);
        await pace.rest();
      }
    };
    try {
      // Each thread has a second batch at hand, so it does not wait for this one.
      await Promise.all(this.hold().flatMap((thread) => [work(thread), work(thread)]));
      return verdicts.flat();
    } finally {
      this.release();
    }
  }

  private hold(): Thread<CheckService>[] {
    this.users++;
    clearTimeout(this.idle);
    while (this.threads.length < Math.min(os.availableParallelism(), MOST_THREADS)) {
      this.threads.push(startThread<CheckService>(__dirname, 'check-worker', {}));
    }
    return this.threads;
  }

  private release(): void {
    if (--this.users > 0) return;
    this.idle = setTimeout(() => {
      for (const thread of this.threads.splice(0)) void thread.stop();
    }, IDLE_MS).unref();
  }
}

const threads = new CheckThreads();

/** The verdict on each folder, in order. */
export async function checkFolders(checks: readonly FolderCheck[], pace: Pace): Promise<Verdict[]> {
  const batches = inBatches(checks);
  if (batches.length < LEAST_BATCHES) return checkHere(checks, pace);
  // A thread that has died costs only time. After a Stop, or a failure of the disk, the checks fail here too.
  return threads.run(batches, pace).catch(() => checkHere(checks, pace));
}

async function checkHere(checks: readonly FolderCheck[], pace: Pace): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  for (const check of checks) {
    await pace.rest();
    verdicts.push(checkFolder(check));
  }
  return verdicts;
}

function inBatches(checks: readonly FolderCheck[]): FolderCheck[][] {
  const batches: FolderCheck[][] = [];
  let room = 0;
  for (const check of checks) {
    if (room <= 0) {
      batches.push([]);
      room = BATCH_FILES;
    }
    batches.at(-1)?.push(check);
    room -= 1 + (check.stamps?.length ?? 0) / STAMP_LENGTH;
  }
  return batches;
}
