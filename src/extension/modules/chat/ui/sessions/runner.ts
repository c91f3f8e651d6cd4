import type * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { callKinds, hostedAgentReach } from '../../../../../shared/gates';
import { listInWords } from '../../../../../shared/wording';
import {
  demoModel,
  demoPrompt,
  lastAgentOf,
  limitsOf,
  OWN_AGENT,
  type ModelChoice,
  type Prompt,
  type RunOptions,
  type RunOutcome,
} from '../../backend';
import { completeStep } from '../context-keys';
import { confirm, notify, reportError } from '../notifications';
import { chooseModel } from '../settings/choose-model';
import { editorModelName, findEditorModel } from '../settings/language-models';
import { settleMcpConsent } from '../settings/mcp-consent';
import { choiceIn } from '../settings/user-settings';
import { ownSession, type EditorWindow } from '../window';

const offeredResumeKey = 'offeredResume';
const recentSessions = 20;

/** Starts runs with the user's agent, model and settings, and tells the user if one fails or halts out of sight. */
export class Runner {
  /** The model that the editor's chat offered with a session's last turn. It also serves to resume that turn. */
  private readonly offered = new Map<string, vscode.LanguageModelChat>();

  constructor(private readonly window: EditorWindow) {}

  /**
   * Sends to the shown session, which is made if there is none. It steers a run under way, and asks for a model if one
   * is needed. True once the message is stored, and the run goes on in the background. False if the user backed out.
   */
  async send(prompt: Prompt): Promise<boolean> {
    const { runs, sessions } = await this.window.trustedWorkspace();
    const { allowSecretFiles } = this.window.userSettings;
    const shown = await ownSession(sessions, this.window.session);
    if (shown !== undefined && (await runs.steer(shown, prompt, { allowSecretFiles }))) return true;
    // Comments are a part of the demo. Any other message moves its session on to a real model.
    const isForDemo = shown !== undefined && prompt.comments && (await sessions.get(shown)).model?.provider === 'demo';
    const options = isForDemo ? { model: demoModel } : await this.chosenOptions(shown);
    if (!options) return false;
    if (shown === undefined) await runs.check(options, prompt);
    const session = shown ?? (await sessions.create());
    this.window.select(session);
    await runs.start(session, prompt, options);
    this.followInBackground(session, options, runs.outcome(session));
    if (!isForDemo) completeStep('ask');
    return true;
  }

  /** Runs a turn that was asked for in the editor's chat, to its end. */
  async runTurn(
    session: string,
    prompt: Prompt,
    options: RunOptions,
    offered: vscode.LanguageModelChat,
  ): Promise<void> {
    const { runs } = await this.window.trustedWorkspace();
    this.offered.set(session, offered);
    await this.follow(session, options, runs.send(session, prompt, options));
  }

  /** Starts a workflow in a new session, shows that and returns it. Undefined if the user backed out. */
  async startWorkflow(name: string, goal: string): Promise<string | undefined> {
    const { runs, workflows } = await this.window.trustedWorkspace();
    const options = await this.chosenOptions(undefined);
    if (!options) return undefined;
    await runs.check(options);
    const agents = await workflows.unallowedAgents(name, options);
    if (agents.length > 0 && !(await confirm(`Let ${name} start ${listInWords(agents)}?`, hostedAgentReach, 'Start')))
      return undefined;
    const allowedTools = [...(options.allowedTools ?? []), ...agents.map(callKinds.agent.permissionFor)];
    const session = await workflows.start(name, goal, { ...options, allowedTools });
    this.window.select(session);
    this.followInBackground(session, options, runs.resume(session, options));
    return session;
  }

  /**
   * Continues `session` in the background: a demo with the demo model, any other with the chosen one. Call it also after
   * a gate's answer or a lock's release. A run that is under way takes those up by itself.
   */
  async resumeIfIdle(session: string): Promise<void> {
    const { runs, sessions } = await this.window.trustedWorkspace();
    const { status, model, agent } = await sessions.get(session);
    if (agent) return this.resumeIfIdle(agent.session);
    if (status === 'running') return;
    const options =
      model?.provider === 'demo' ? { model: demoModel } : await this.chosenOptions(session, this.offered.get(session));
    if (options) this.followInBackground(session, options, runs.resumeIfIdle(session, options));
  }

  /** Plays the demo in a new session, to its end. */
  async playDemo(): Promise<RunOutcome> {
    const { runs, sessions } = await this.window.trustedWorkspace();
    const session = await sessions.create('Demo (scripted model)');
    this.window.select(session);
    const options = { model: demoModel };
    return this.follow(session, options, runs.send(session, { text: demoPrompt }, options));
  }

  /**
   * The options for a run of `session`, or of a new one. They have the chosen model, else the `offered` one, else for
   * Greenroom's own agent one that is asked for. Undefined if the user backs out. A session's stored model is never used:
   * it may have been imported, and its address would receive the key.
   */
  async chosenOptions(
    session: string | undefined,
    offered?: vscode.LanguageModelChat,
  ): Promise<RunOptions | undefined> {
    const { userSettings, projectSettings } = this.window;
    const workspace = await this.window.trustedWorkspace();
    let values = await projectSettings.inForce(workspace);
    if (!values) return undefined;
    const view = session === undefined ? undefined : await workspace.sessions.get(session);
    const agent = this.window.agentFor(view, values);
    if (!choiceIn(values) && offered) {
      values = { ...values, provider: 'editor', model: editorModelName(offered) };
    }
    if (agent === OWN_AGENT && !choiceIn(values) && (await chooseModel(userSettings)))
      values = await projectSettings.inForce(workspace);
    const choice = values && choiceIn(values);
    if (!values || (agent === OWN_AGENT && !choice)) return undefined;
    if (!(await settleMcpConsent(this.window, workspace))) return undefined;
    return {
      ...limitsOf(values),
      agent: { name: agent },
      agents: await workspace.agents.defined(values),
      contextTokens: choice && (await windowOf(choice, values.contextTokens)),
      model: choice && (await userSettings.access(choice)),
      allowSecretFiles: userSettings.allowSecretFiles,
      mcpConfigs: userSettings.mcpConfigs,
      allowedTools: userSettings.allowedTools,
      askBeforeCommands: userSettings.askBeforeCommands,
    };
  }

  private followInBackground(...run: Parameters<Runner['follow']>): void {
    this.follow(...run).catch((error: unknown) => reportError(this.window.log, error));
  }

  private async follow<Outcome extends RunOutcome | undefined>(
    session: string,
    { agent, model }: RunOptions,
    run: Promise<Outcome>,
  ): Promise<Outcome> {
    const isHosted = agent !== undefined && agent.name !== OWN_AGENT;
    this.window.log.info(
      `Session ${session} runs with ${isHosted ? agent.name : `${model?.provider} ${model?.model}`}`,
    );
    const outcome = await run;
    if (outcome) this.announce(outcome, isHosted);
    await this.endHandOver(session);
    return outcome;
  }

  /** From here on the session's log says whose it is, so a later change in another window or a terminal counts. */
  private async endHandOver(session: string): Promise<void> {
    const { state } = this.window;
    // A session that can't be read, or is gone, has no next run.
    const view = state.kind === 'open' && (await state.workspace.sessions.get(session).catch(() => undefined));
    if (view && lastAgentOf(view.model) === this.window.agentFor(view)) await this.window.handOver(session, undefined);
  }

  private announce(outcome: RunOutcome, isHosted: boolean): void {
    const { session } = outcome;
    this.window.log.info(`Session ${session} ${outcome.status}`, outcome.reason ?? '');
    if (outcome.status === 'failed') {
      notify(
        'error',
        outcome.reason ?? 'The run failed.',
        { title: 'Resume', command: 'greenroom.resumeSession', argument: { session } },
        isHosted
          ? { title: 'Choose Agent', command: 'greenroom.chooseAgent', argument: { session } }
          : { title: 'Choose Model', command: 'greenroom.chooseModel' },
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

/**
 * Copilot drops the start of a request that is longer than its model's limit, and says nothing. So for one of the
 * editor's models, a setting can only lower the window.
 */
async function windowOf({ provider, model }: ModelChoice, setting: number | undefined): Promise<number | undefined> {
  const limit = provider === 'editor' ? (await findEditorModel(model))?.maxInputTokens : undefined;
  return limit !== undefined && limit > 0 ? Math.min(limit, setting ?? limit) : setting;
}

/** When the workspace opens, offers once to resume the session that was interrupted last. */
export function offerResumeOnOpening(window: EditorWindow): vscode.Disposable {
  return window.connection.onDidChange(() =>
    offerResume(window).catch((error: unknown) => window.log.warn(`Couldn't list the sessions: ${messageOf(error)}`)),
  );
}

async function offerResume({ state, memory }: EditorWindow): Promise<void> {
  if (state.kind !== 'open' || !state.trusted) return;
  const sessions = await state.workspace.sessions.list({ limit: recentSessions, estimate: true });
  const session = sessions.find(({ status }) => status === 'interrupted');
  if (!session) return;
  const interruption = `${session.id} ${session.updatedAt}`;
  if (memory.get(offeredResumeKey) === interruption) return;
  await memory.update(offeredResumeKey, interruption);
  notify('info', `"${session.title}" was interrupted. Its conversation and staged changes are saved.`, {
    title: 'Resume',
    command: 'greenroom.resumeSession',
    argument: { session: session.id },
  });
}
