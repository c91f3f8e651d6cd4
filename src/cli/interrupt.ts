import { setTimeout as sleep } from 'node:timers/promises';
import { exitCodes, type Invocation } from './invocation';

const stopAgainMs = 200;

/** How to end long work early. */
export interface Interruption {
  stop(): Promise<void>;
  /** What to say if the user will not wait for that. */
  readonly ifCutOff: string;
}

/** Does `work`. Ctrl+C stops it, and a second one exits at once. */
export async function interruptibly<Result>(
  cli: Invocation,
  interruption: Interruption,
  work: () => Promise<Result>,
): Promise<Result> {
  let hasEnded = false;
  // A stop that arrives just before the work is under way finds nothing to stop.
  const stopUntilEnded = async (): Promise<void> => {
    while (!hasEnded) {
      await interruption.stop();
      await sleep(stopAgainMs, undefined, { ref: false });
    }
  };
  let interrupts = 0;
  const onInterrupt = (): void => {
    if (++interrupts > 1) {
      cli.report({ code: 'interrupted', message: interruption.ifCutOff, exitCode: exitCodes.needsPerson });
      process.exit(cli.end());
    }
    cli.progress.endLine();
    cli.warn(['Stopping. Press Ctrl+C again to exit at once.']);
    stopUntilEnded().catch((error: unknown) => cli.fail(error));
  };
  process.on('SIGINT', onInterrupt);
  try {
    return await work();
  } finally {
    hasEnded = true;
    process.off('SIGINT', onInterrupt);
  }
}

/** A use of the CLI has one job at a time. */
const job = 'cli';

/** Does long work under a job's name, with its progress on a terminal. Ctrl+C cancels it. */
export async function followJob<Result>(cli: Invocation, start: (job: string) => Promise<Result>): Promise<Result> {
  const { upkeep } = await cli.workspace();
  const interruption = { stop: () => upkeep.cancel(job), ifCutOff: 'Interrupted. Run the command again to finish.' };
  try {
    return await cli.withListener(
      (event) => {
        if (event.type === 'progress') cli.err.status(`${Math.floor(event.fraction * 100)}% ${event.message}`);
      },
      () => interruptibly(cli, interruption, () => start(job)),
    );
  } finally {
    cli.err.endLine();
  }
}
