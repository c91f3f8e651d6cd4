import { excerptOf } from '../agents/excerpt';
import { createModel } from '../agents/providers/create-model';
import type { PartialResponse } from '../agents/run';
import { GreenroomError } from '../model/errors';
import { limits } from '../model/limits';
import type { InboxMessage } from '../model/work';
import { VirtualFs } from '../vfs/virtual-fs';
import type { Services } from './services';
import { responseItem } from './transcript-items';
import type { RunOutcome } from './views';
import type { Prompt, RunOptions, Runs } from './workspace';

/** The use cases on runs. */
export class RunUseCases implements Runs {
  constructor(private readonly services: Services) {}

  async send(session: string, prompt: Prompt, options: RunOptions): Promise<RunOutcome> {
    return this.run(session, options, await this.messageOf(session, prompt, options.allowSecretFiles));
  }

  resume(session: string, options: RunOptions): Promise<RunOutcome> {
    return this.run(session, options);
  }

  async steer(session: string, prompt: Prompt): Promise<boolean> {
    const { log, runner } = this.services;
    if (!(await runner.isRunning(session, await log.state(session)))) return false;
    const queued = { type: 'message-queued', message: await this.messageOf(session, prompt, false) } as const;
    return (
      (await log.update(session, ({ status }) => (status === 'running' ? { events: [queued] } : undefined))) !==
      undefined
    );
  }

  stop(session: string): Promise<void> {
    return this.services.runner.stop(session);
  }

  private async run(session: string, options: RunOptions, message?: InboxMessage): Promise<RunOutcome> {
    const { log, staging, runner, host } = this.services;
    const model = createModel(options.model, host.models);
    const onStream = (response: PartialResponse): void =>
      host.onEvent?.({ type: 'streamed', session, item: responseItem(response, 'streaming') });
    const setup = { session, log, staging, model, allowSecretFiles: options.allowSecretFiles ?? false, onStream };
    return { session, ...(await runner.run(setup, message)) };
  }

  /** A prompt with the text of its attachments as it is now. */
  private async messageOf(
    session: string,
    { text, attachments = [] }: Prompt,
    allowSecretFiles = false,
  ): Promise<InboxMessage> {
    if (text.trim() === '') throw new GreenroomError('invalid', 'The message is empty. Say what the agent should do.');
    if (text.length > limits.promptCharacters) {
      throw new GreenroomError(
        'invalid',
        `The message is over ${limits.promptCharacters} characters. Put it in a file, and name that.`,
      );
    }
    const read = [];
    for (const { path, lines } of attachments) {
      const file = await this.services.staging.transact(session, async (overlay, state) => {
        // Selected lines are lines of the user's own file, whatever is staged on top of it.
        const own =
          lines && (await this.services.staging.open({ ...state, work: { ...state.work, overlay: new Map() } }));
        const vfs = new VirtualFs(own ?? overlay, allowSecretFiles);
        const staged = await vfs.read(path);
        const excerpt = excerptOf(staged.text, lines?.from, lines && lines.to - lines.from + 1);
        vfs.markRead(staged, excerpt.whole);
        return {
          result: { path: staged.path, lines, text: excerpt.text },
          change: overlay.entries.has(staged.path) && own ? { events: [] } : vfs.overlay.change(),
        };
      });
      read.push(file);
    }
    return { from: 'user', text, attachments: read };
  }
}
