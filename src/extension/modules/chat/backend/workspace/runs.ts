import { commandEnvironment } from '../agents/commands/environment';
import { ContextWindow, DEFAULT_CONTEXT_TOKENS } from '../agents/context/context-window';
import { systemPrompt } from '../agents/context/system-prompt';
import { createModel } from '../agents/providers/create-model';
import type { Run } from '../agents/run';
import { toolDeclarations } from '../agents/tools';
import { initialState } from '../model/run-state';
import type { InboxMessage } from '../model/work';
import { VirtualFs } from '../vfs/virtual-fs';
import type { Project } from './project/project';
import { readPrompt } from './read-prompt';
import type { Services } from './services';
import { responseItem } from './transcript-items';
import type { Prompt, RunOutcome } from './views';
import type { RunOptions, Runs } from './workspace';

/** The use cases on runs. */
export class RunUseCases implements Runs {
  constructor(
    private readonly services: Services,
    private readonly project: Project,
  ) {}

  async check(options: RunOptions): Promise<void> {
    await this.setUp('', options);
  }

  async send(session: string, prompt: Prompt, options: RunOptions): Promise<RunOutcome> {
    const setup = await this.setUp(session, options);
    const reading = {
      allowSecretFiles: setup.allowSecretFiles,
      characters: setup.window.outputCharacters(prompt.attachments?.length ?? 1),
    };
    return this.run(
      setup,
      await readPrompt(this.services.staging, session, await this.project.expand(prompt), reading),
    );
  }

  async resume(session: string, options: RunOptions): Promise<RunOutcome> {
    return this.run(await this.setUp(session, options));
  }

  async steer(session: string, prompt: Prompt, options?: Pick<RunOptions, 'allowSecretFiles'>): Promise<boolean> {
    const { log, runner, staging } = this.services;
    if (!(await runner.isRunning(session, await log.state(session)))) return false;
    const queued = {
      type: 'message-queued',
      message: await readPrompt(staging, session, await this.project.expand(prompt), options),
    } as const;
    return (
      (await log.update(session, ({ status }) => (status === 'running' ? { events: [queued] } : undefined))) !==
      undefined
    );
  }

  stop(session: string): Promise<void> {
    return this.services.runner.stop(session);
  }

  private async run(setup: Omit<Run, 'signal'>, message?: InboxMessage): Promise<RunOutcome> {
    const { status, reason } = await this.services.runner.run(setup, message);
    return { session: setup.session, status, ...(reason === undefined ? {} : { reason }) };
  }

  private async setUp(session: string, options: RunOptions): Promise<Omit<Run, 'signal'>> {
    const { log, staging, host, trees, permissions } = this.services;
    const {
      contextTokens = DEFAULT_CONTEXT_TOKENS,
      allowedCommands = [],
      budget = {},
      allowSecretFiles = false,
    } = options;
    const model = createModel(options.model, host.models);
    const system = await systemPrompt(
      new VirtualFs(await staging.open(initialState)),
      await this.project.about(),
      contextTokens,
    );
    return {
      session,
      log,
      staging,
      model,
      window: new ContextWindow(contextTokens, { system, tools: toolDeclarations }),
      commands: {
        trees,
        permissions,
        allowed: allowedCommands,
        env: commandEnvironment(process.env, options.model.apiKey),
      },
      budget,
      allowSecretFiles,
      onStream: (response) => host.onEvent?.({ type: 'streamed', session, item: responseItem(response, 'streaming') }),
    };
  }
}
