import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkspaceEvent } from '../extension/modules/chat/backend';
import type { Invocation } from './invocation';

const stopAgainMs = 200;

/** How to show long work, and how to end it early. */
interface LongWork {
  readonly onEvent: (event: WorkspaceEvent) => void;
  readonly stop: () => Promise<void>;
  /** What to say if the user will not wait for the stop. */
  readonly ifCutOff: string;
}

/** Does `work` and shows its events. Ctrl+C stops it, and a second one exits at once. */
export async function interruptibly<Result>(
  cli: Invocation,
  { onEvent, stop, ifCutOff }: LongWork,
  work: () => Promise<Result>,
): Promise<Result> {
  let hasEnded = false;
  // A stop that arrives just before the work is under way finds nothing to stop.
  const stopUntilEnded = async (): Promise<void> => {
    while (!hasEnded) {
      await stop();
      await sleep(stopAgainMs, undefined, { ref: false });
    }
  };
  let interrupts = 0;
  const onInterrupt = (): void => {
    if (++interrupts > 1) {
      cli.report('interrupted', ifCutOff);
      process.exit(cli.end());
    }
    cli.progress.endLine();
    cli.warn(['Stopping. Press Ctrl+C again to exit at once.']);
    stopUntilEnded().catch((error: unknown) => cli.fail(error));
  };
  cli.onEvent = onEvent;
  cli.onInterrupt = onInterrupt;
  process.on('SIGINT', onInterrupt);
  try {
    return await work();
  } finally {
    hasEnded = true;
    cli.onEvent = undefined;
    cli.onInterrupt = undefined;
    process.off('SIGINT', onInterrupt);
  }
}
