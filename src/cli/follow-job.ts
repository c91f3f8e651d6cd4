import { interruptibly } from './interrupt';
import type { Invocation } from './invocation';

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
