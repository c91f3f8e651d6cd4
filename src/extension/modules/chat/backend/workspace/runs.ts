import { Spending } from '../agents/budget';
import { commandEnvironment } from '../agents/commands/environment';
import { DEFAULT_CONTEXT_TOKENS } from '../agents/context/context-window';
import { systemPrompt } from '../agents/context/system-prompt';
import { createModel } from '../agents/providers/create-model';
import type { RunSetup } from '../agents/runner';
import { GreenroomError } from '../model/errors';
import { parsePlaceId } from '../model/place';
import { initialState } from '../model/run-state';
import type { InboxMessage } from '../model/work';
import { VirtualFs } from '../vfs/virtual-fs';
import { topSessionOf } from '../workflow/agent-tree';
import { RunAgents, type SharedSetup } from '../workflow/hive';
import { taskLimits } from '../workflow/hive-limits';
import type { Project } from './project/project';
import { readPrompt } from './read-prompt';
import type { Services } from './services';
import { requireTopLevel } from './top-level';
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
    await requireTopLevel(this.services.log, session, 'start a turn');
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
    return this.run(await this.setUp(await topSessionOf(this.services.log, session), options));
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

  async stop(session: string): Promise<void> {
    await this.services.runner.stop(await topSessionOf(this.services.log, session));
  }

  async stopCommand(id: string): Promise<void> {
    const place = parsePlaceId(id);
    if (!place) throw new GreenroomError('not-found', `There is no background command "${id}".`);
    await this.services.log.update(place.session, ({ background }) =>
      background?.some(({ position }) => position === place.position)
        ? { events: [{ type: 'background-stop-requested', of: place.position }] }
        : undefined,
    );
  }

  private async run(setup: RunSetup, message?: InboxMessage): Promise<RunOutcome> {
    const { status, reason } = await this.services.runner.run(setup, message);
    // What is left stays for the next sweep, and is no reason to fail a run that has ended.
    await this.services.trees.sweep().catch(() => undefined);
    return { session: setup.session, status, ...(reason === undefined ? {} : { reason }) };
  }

  private async setUp(session: string, options: RunOptions): Promise<RunSetup> {
    const { location, log, staging, host, trees, permissions, runner } = this.services;
    const {
      contextTokens = DEFAULT_CONTEXT_TOKENS,
      allowedCommands = [],
      budget = {},
      allowSecretFiles = false,
    } = options;
    const model = createModel(options.model, { editorModels: host.models, root: location.roots[0]?.name });
    const system = await systemPrompt(
      new VirtualFs(await staging.open(initialState)),
      await this.project.about(),
      contextTokens,
    );
    const common: SharedSetup = {
      log,
      staging,
      model,
      commands: {
        trees,
        permissions,
        allowed: allowedCommands,
        asksFirst: options.askBeforeCommands ?? false,
        env: commandEnvironment(process.env, options.model.apiKey),
      },
      spending: new Spending(budget),
      allowSecretFiles,
      onStream: (response) =>
        host.onEvent?.({ type: 'streamed', session: response.session, item: responseItem(response, 'streaming') }),
    };
    const verify = options.verify?.trim() === '' ? undefined : options.verify;
    return new RunAgents(runner, common, { system, contextTokens, limits: taskLimits(options.tasks), verify }).setUp(
      session,
    );
  }
}
