import type * as vscode from 'vscode';
import {
  demoModel,
  demoPrompt,
  limitsOf,
  messageOf,
  type Prompt,
  type RunOptions,
  type RunOutcome,
  type Workspace,
} from '../../backend';
import { completeStep } from '../context-keys';
import { notify, reportError } from '../notifications';
import { chooseModel } from '../settings/choose-model';
import { editorModelName } from '../settings/language-models';
import type { ProjectSettings } from '../settings/project-settings';
import { choiceIn, type UserSettings } from '../settings/user-settings';
import { ownSession, type EditorWindow } from '../window';
import type { WindowContext } from '../window-context';

/** Starts runs with the user's model and settings, and tells the user if one fails or halts out of sight. */
export class Runner {
  /** The sessions that this window is running. */
  private readonly followed = new Set<string>();
  /** The sessions with an answer that came after their last run began, which that run may have missed. */
  private readonly answered = new Set<string>();
  /** The model that the editor's chat offered with a session's last turn. It also serves to resume that turn. */
  private readonly offered = new Map<string, vscode.LanguageModelChat>();

  constructor(
    private readonly window: WindowContext,
    private readonly models: UserSettings,
    private readonly settings: ProjectSettings,
  ) {}

  /** Sends to the shown session, and resolves once the message is stored. False if the user backed out. */
  async send(workspace: Workspace, prompt: Prompt): Promise<boolean> {
    const shown = await ownSession(workspace.sessions, this.window.session);
    if (
      shown !== undefined &&
      (await workspace.runs.steer(shown, prompt, { allowSecretFiles: this.models.allowSecretFiles }))
    )
      return true;
    const options = await this.chosenOptions(workspace);
    if (!options) return false;
    await workspace.runs.check(options);
    const session = shown ?? (await workspace.sessions.create());
    this.window.select(session);

    const earlier = await lastUserMessage(workspace, session);
    const run = workspace.runs.send(session, prompt, options);
    await this.untilStored(run, async () => (await lastUserMessage(workspace, session)) !== earlier);
    this.followInBackground(workspace, session, options, run);
    completeStep('ask');
    return true;
  }

  /** Runs a turn that was asked for in the editor's chat, to its end. */
  runTurn(
    workspace: Workspace,
    session: string,
    prompt: Prompt,
    options: RunOptions,
    offered: vscode.LanguageModelChat,
  ): Promise<RunOutcome> {
    this.offered.set(session, offered);
    return this.follow(workspace, session, options, workspace.runs.send(session, prompt, options));
  }

  /** Starts a workflow in a new session, shows that and returns it. Undefined if the user backed out. */
  async startWorkflow(workspace: Workspace, name: string, goal: string): Promise<string | undefined> {
    const options = await this.chosenOptions(workspace);
    if (!options) return undefined;
    await workspace.runs.check(options);
    const session = await workspace.workflows.start(name, goal);
    this.window.select(session);
    this.followInBackground(workspace, session, options, workspace.runs.resume(session, options));
    return session;
  }

  /** Sees to it that a run takes up what a person has just decided in a top-level session. */
  async actOnAnswer(workspace: Workspace, session: string): Promise<void> {
    this.answered.add(session);
    if (this.followed.has(session) || (await workspace.sessions.get(session)).status === 'running') return;
    await this.resume(workspace, session);
  }

  /** Continues `session` in the background: a demo with the demo model, any other with the chosen one. */
  async resume(workspace: Workspace, session: string): Promise<void> {
    const { model, agent } = await workspace.sessions.get(session);
    if (agent) return this.resume(workspace, agent.session);
    const options =
      model?.provider === 'demo'
        ? { model: demoModel }
        : await this.chosenOptions(workspace, this.offered.get(session));
    if (!options || this.followed.has(session)) return;
    this.answered.delete(session);
    this.followInBackground(workspace, session, options, workspace.runs.resume(session, options));
  }

  /** Plays the demo in a new session, to its end. */
  async playDemo(workspace: Workspace): Promise<RunOutcome> {
    const session = await workspace.sessions.create('Demo (scripted model)');
    this.window.select(session);
    const options = { model: demoModel };
    return this.follow(workspace, session, options, workspace.runs.send(session, { text: demoPrompt }, options));
  }

  /**
   * A run's options, with the chosen model, else the `offered` one, else one that is asked for. Undefined if the user
   * backs out. A session's stored model is never used: it may have been imported, and its address would receive the key.
   */
  async chosenOptions(workspace: Workspace, offered?: vscode.LanguageModelChat): Promise<RunOptions | undefined> {
    let values = await this.settings.inForce(workspace);
    if (values && !choiceIn(values) && offered) {
      const { contextTokens = offered.maxInputTokens } = values;
      values = { ...values, provider: 'editor', model: editorModelName(offered), contextTokens };
    }
    if (values && !choiceIn(values) && (await chooseModel(this.models)))
      values = await this.settings.inForce(workspace);
    const choice = values && choiceIn(values);
    if (!values || !choice) return undefined;
    return {
      ...limitsOf(values),
      model: await this.models.access(choice),
      allowSecretFiles: this.models.allowSecretFiles,
      askBeforeCommands: this.models.askBeforeCommands,
    };
  }

  /** `run` settles only at its end, so the store is asked whenever it changes. */
  private async untilStored(run: Promise<RunOutcome>, isStored: () => Promise<boolean>): Promise<void> {
    const listeners: { dispose(): void }[] = [];
    const stored = new Promise<void>((resolve) => {
      const look = async (): Promise<void> => {
        // If the store can't be asked, the run's own result decides.
        if (await isStored().catch(() => false)) resolve();
      };
      listeners.push(this.window.onDidReceive((event) => event.type === 'changed' && look()));
    });
    try {
      await Promise.race([run, stored]);
    } finally {
      for (const listener of listeners) listener.dispose();
    }
  }

  private followInBackground(...run: Parameters<Runner['follow']>): void {
    this.follow(...run).catch((error: unknown) => reportError(this.window.log, error));
  }

  /** An answer can come just as a run ends to wait for it. The run is then resumed. */
  private async follow(
    workspace: Workspace,
    session: string,
    options: RunOptions,
    run: Promise<RunOutcome>,
  ): Promise<RunOutcome> {
    this.window.log.info(`Session ${session} runs with ${options.model.provider} ${options.model.model}`);
    this.followed.add(session);
    try {
      let outcome = await run;
      while (outcome.status === 'waiting') {
        const { status, gate } = await workspace.sessions.get(session);
        const answered = this.answered.delete(session) || gate === undefined;
        if (status !== 'waiting' || !answered) break;
        outcome = await workspace.runs.resume(session, options);
      }
      this.tell(outcome);
      return outcome;
    } finally {
      this.followed.delete(session);
    }
  }

  private tell(outcome: RunOutcome): void {
    const { session } = outcome;
    this.window.log.info(`Session ${session} ${outcome.status}`, outcome.reason ?? '');
    if (outcome.status === 'failed') {
      notify(
        'error',
        outcome.reason ?? 'The run failed.',
        { title: 'Resume', command: 'greenroom.resumeSession', argument: { session } },
        { title: 'Choose Model', command: 'greenroom.chooseModel' },
      );
    }
    // The chat says why the shown session has halted. Any other would wait unnoticed; a gate announces itself.
    if (outcome.status === 'paused' && outcome.reason !== undefined && session !== this.window.session) {
      notify('info', outcome.reason, {
        title: 'Open Session',
        command: 'greenroom.openChat',
        argument: { session },
      });
    }
  }
}

async function lastUserMessage(workspace: Workspace, session: string): Promise<string | undefined> {
  const { items } = await workspace.sessions.transcript(session);
  return items.findLast((item) => item.kind === 'user')?.id;
}

const offeredKey = 'offeredResume';
const recentSessions = 20;

/** When the workspace opens, offers once to resume the session that was interrupted last. */
export function offerResumeOnOpening(window: EditorWindow): vscode.Disposable {
  return window.connection.onDidChange(() =>
    offer(window).catch((error: unknown) => window.log.warn(`Couldn't list the sessions: ${messageOf(error)}`)),
  );
}

async function offer({ state, memory }: EditorWindow): Promise<void> {
  if (state.kind !== 'open' || !state.trusted) return;
  const sessions = await state.workspace.sessions.list({ limit: recentSessions });
  const session = sessions.find(({ status }) => status === 'interrupted');
  if (!session) return;
  const interruption = `${session.id} ${session.updatedAt}`;
  if (memory.get(offeredKey) === interruption) return;
  await memory.update(offeredKey, interruption);
  notify('info', `"${session.title}" was interrupted. Its conversation and staged changes are saved.`, {
    title: 'Resume',
    command: 'greenroom.resumeSession',
    argument: { session: session.id },
  });
}
