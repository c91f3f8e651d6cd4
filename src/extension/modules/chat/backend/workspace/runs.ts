import { GreenroomError, unlessFails } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { commandEnvironment } from '../agents/commands/environment';
import { DEFAULT_CONTEXT_TOKENS } from '../agents/context/context-window';
import type { AgentRole, Engine } from '../agents/engines/engine';
import { HostedEngine } from '../agents/engines/hosted';
import { LoopEngine } from '../agents/engines/loop';
import { excerptOf } from '../agents/excerpt';
import { Guidance } from '../agents/guidance/guidance';
import { installed } from '../agents/hosting/agent-process';
import { OWN_AGENT, programFor, type AgentChoice } from '../agents/hosting/known-agents';
import { createModel } from '../agents/providers/create-model';
import type { Model } from '../agents/providers/model';
import { RememberedFacts } from '../agents/providers/model-facts';
import { Spending, type Budget } from '../agents/run';
import type { RunSetup } from '../agents/runner';
import { runCommand } from '../agents/tools/commands';
import {
  imageParts,
  messageText,
  textParts,
  type Effort,
  type InboxMessage,
  type ModelAccess,
  type PreparedImage,
} from '../events/messages';
import { parsePlaceId } from '../events/place';
import { initialState } from '../events/session-state';
import type { Settings } from '../project/settings';
import { taskLimits, type TaskLimits } from '../tasks/agent-pool';
import { requireTopLevel, topSessionOf } from '../tasks/agent-tree';
import { canGoOn, setUpAgents, type SharedSetup } from '../tasks/supervisor';
import type { Overlay, Staging } from '../vfs/overlay';
import type { SecretAccess } from '../vfs/secrets';
import { VirtualFs } from '../vfs/virtual-fs';
import { requireAgent } from './agents';
import { readContext } from './attached-context';
import { sortFiles, type AttachmentRules } from './attached-files';
import { sentWith } from './comments/comments';
import { noteBranches } from './flushes/branches';
import { openGatesOf, storeAnswer } from './gates';
import type { McpServers } from './mcp-servers';
import type { Project } from './project';
import type { Services } from './services';
import { responseItem } from './transcript';
import type { Prompt, RunOutcome } from './views';

const NO_MODEL = "Greenroom's own agent needs a model. Choose one, or choose another agent.";

/** What a run needs besides its session. */
export interface RunOptions {
  /** Needed only where Greenroom's own agent takes a step. */
  readonly model?: ModelAccess;
  /** The agent to host instead of Greenroom's own. Only the user's own settings, or their consent, may give a command. */
  readonly agent?: AgentChoice;
  /** Agents besides the known ones, which `agent` or a task may name. The same rule holds for their commands. */
  readonly agents?: readonly AgentChoice[];
  /** The id of a mode of `agent`'s. It stays the session's mode for that agent. */
  readonly agentMode?: string;
  /** Lets the tools read likely secrets, such as `.env` and private keys: all, or those named. Only the user's own settings may set it. */
  readonly allowSecretFiles?: SecretAccess;
  /** The model's context window. Without it, the server or the catalogue is asked. */
  readonly contextTokens?: number;
  /** How hard the model is asked to think. Without it, the server decides. */
  readonly effort?: Effort;
  /** How long the model's server may send nothing: by default 5 minutes, and 30 for a local one. */
  readonly silenceSeconds?: number;
  /** Covers the session's workers and reviewers too. */
  readonly budget?: Budget;
  readonly tasks?: Partial<TaskLimits>;
  /** The command that is run on each task's files before its review. */
  readonly verify?: string;
  /** The commands that need no approval: whole command lines, or a start followed by ` *`. `all` allows every one. */
  readonly allowedCommands?: 'all' | readonly string[];
  /** The tools that need no approval: names, or a start followed by `*`. Only the user's own settings may set it. */
  readonly allowedTools?: readonly string[];
  /** More MCP configs, whose servers need no consent. Only the user's own settings may set it. */
  readonly mcpConfigs?: readonly string[];
  /** Every other command waits for approval, instead of running in the sandbox. Only the user's own settings may set it. */
  readonly askBeforeCommands?: boolean;
}

/**
 * Runs of the agent. `send` and `resume` resolve when the run ends, and reject with `busy` if one is under way. A run
 * covers the session's workers and reviewers: to resume or stop one of theirs is to resume or stop the whole tree.
 */
export class Runs {
  private readonly started = new Map<string, Promise<RunOutcome>>();
  private readonly facts = new RememberedFacts();

  constructor(
    private readonly services: Services,
    private readonly project: Project,
    private readonly mcpServers: McpServers,
  ) {}

  /**
   * Rejects if a run could not start with these options and this prompt, and stores nothing. Attachments are read from
   * the staged files of `session`; without one, as a new session would read them, so that a host need not create it.
   */
  async check(options: RunOptions, prompt?: Prompt, session?: string): Promise<void> {
    const { log, staging } = this.services;
    const setup = await this.setUp('', options);
    if (!prompt) return;
    const state = session === undefined ? initialState : await log.state(session);
    await this.readFirstPrompt(await staging.open(state), prompt, setup, options);
  }

  /**
   * Rejects only if the message was not stored. A model that fails gives the status `failed`. It waits for open tasks. If
   * the session's `gate` is a question, the message is its answer, and the turn goes on in the mode that it has.
   */
  send(session: string, prompt: Prompt, options: RunOptions): Promise<RunOutcome> {
    return this.takeTurn(session, prompt, options);
  }

  /** Like `send`, but resolves as soon as the message is stored. The run goes on. */
  start(session: string, prompt: Prompt, options: RunOptions): Promise<void> {
    return new Promise((resolve, reject) => {
      const run = this.takeTurn(session, prompt, options, () => {
        this.started.set(session, run);
        resolve();
      });
      run.catch(reject);
    });
  }

  /** Waits for the end of the run that `start` last began in this session. */
  async outcome(session: string): Promise<RunOutcome> {
    const run = this.started.get(session);
    if (!run) throw new GreenroomError('not-found', `No run of session ${session} was started here.`);
    return run;
  }

  /** Continues from the last stored step. With nothing left to do, it completes without asking the model. */
  async resume(session: string, options: RunOptions): Promise<RunOutcome> {
    return this.run(await this.setUp(await topSessionOf(this.services.log, session), options), options);
  }

  /**
   * Sees to it that a run acts on a gate's answer or a lock's release. Undefined if a run is under way, in whichever
   * process: that one acts on it, even if it is just ending to wait.
   */
  resumeIfIdle(session: string, options: RunOptions): Promise<RunOutcome | undefined> {
    return unlessFails(this.resume(session, options), 'busy');
  }

  /** Stores a message for the next step of the run under way, in whichever process. False if none is under way. */
  async steer(session: string, prompt: Prompt, options?: Pick<RunOptions, 'allowSecretFiles'>): Promise<boolean> {
    const { log, runner, staging } = this.services;
    if (!(await runner.isRunning(session, await log.state(session)))) return false;
    if (prompt.plan && !(await log.state(session)).work.planning) {
      throw new GreenroomError(
        'busy',
        "Can't plan while a run that makes changes is under way. Stop it first, or wait for it.",
      );
    }
    const expanded = await this.project.expand(prompt);
    const rules = { allowSecretFiles: options?.allowSecretFiles, characters: STEERING_CHARACTERS };
    const { message, images } = await staging.transact(session, async (overlay) => ({
      result: await readPrompt(staging, overlay, expanded, rules),
    }));
    const stored = await log.update(session, (state) =>
      state.status === 'running'
        ? { events: [...sentWith(prompt, state), { type: 'message-queued', message }], blobs: images }
        : undefined,
    );
    return stored !== undefined;
  }

  /** Stops the run under way, in whichever process. */
  async stop(session: string): Promise<void> {
    const { log, runner, waitingAgents } = this.services;
    const top = await topSessionOf(log, session);
    await runner.stop(top);
    for (const waiting of waitingAgents.sessions)
      if ((await unlessFails(topSessionOf(log, waiting), 'not-found')) === top) await waitingAgents.end(waiting);
  }

  /** Stops one background command, in whichever process. */
  async stopCommand(id: string): Promise<void> {
    const place = parsePlaceId(id);
    if (!place) throw new GreenroomError('not-found', `There is no background command "${id}".`);
    await this.services.log.update(place.session, ({ background }) =>
      background?.some(({ position }) => position === place.position)
        ? { events: [{ type: 'background-stop-requested', of: place.position }] }
        : undefined,
    );
  }

  private async takeTurn(
    session: string,
    prompt: Prompt,
    options: RunOptions,
    onStarted?: () => void,
  ): Promise<RunOutcome> {
    await requireTopLevel(this.services.log, session, 'start a turn');
    const setup = await this.setUp(session, options);
    const { message, images } = await this.services.staging.transact(session, async (overlay) => ({
      result: await this.readFirstPrompt(overlay, prompt, setup, options),
    }));
    await noteBranches(this.services, session);
    const state = await this.services.log.state(session);
    const [gate] = await openGatesOf(this.services.log, { session, state });
    if (gate?.kind === 'question' && !prompt.comments && (!prompt.plan || state.work.planning))
      return this.run(
        { ...setup, onStarted, beforeStart: () => this.answerWith(gate.id, { message, images }) },
        options,
      );
    const withMessage: RunSetup['withMessage'] = (now) => sentWith(prompt, now);
    return this.run({ ...setup, images, onStarted, withMessage, planning: prompt.plan }, options, message);
  }

  /** An answer is only text, so a message that holds more is sent after it as well. */
  private async answerWith(gate: string, { message, images }: ReadPrompt): Promise<void> {
    const holdsMore = images.length > 0 || (message.from === 'user' && message.attachments.length > 0);
    const more = holdsMore ? { events: [{ type: 'message-queued', message } as const], blobs: images } : undefined;
    await storeAnswer(this.services, gate, { verdict: 'answer', text: messageText(message), more });
  }

  /** Reads the prompt that starts a run, whose model and window are known. */
  private async readFirstPrompt(
    overlay: Overlay,
    prompt: Prompt,
    { allowSecretFiles, engine }: RunSetup,
    { model }: RunOptions,
  ): Promise<ReadPrompt> {
    const { attachments = [], files = [] } = prompt;
    const rules = { allowSecretFiles, characters: engine.window.outputCharacters(attachments.length + files.length) };
    const read = await readPrompt(this.services.staging, overlay, await this.project.expand(prompt), rules);
    if (
      read.images.length === 0 ||
      !model ||
      engine instanceof HostedEngine ||
      (await this.facts.of(model)).takesImages !== false
    )
      return read;
    throw new GreenroomError(
      'invalid',
      `${model.model} takes no images, so the message was not sent. Choose a model that does, or send it without them.`,
    );
  }

  private async run(setup: RunSetup, options: RunOptions, message?: InboxMessage): Promise<RunOutcome> {
    const { session, spending } = setup;
    const { runner, log, trees } = this.services;
    const { status, reason } = await runner.run(setup, message);
    // What is left stays for the next sweep, and is no reason to fail a run that has ended.
    await trees.sweep().catch(() => undefined);
    const outcome = { session, status, ...(reason === undefined ? {} : { reason }) };
    // A host that answered a gate while the run was ending has left the answer to this run. The lease is free by now, so
    // a host that answers after this check finds the session idle, and resumes it itself.
    const isAnswered = status === 'waiting' && (await canGoOn(log, session).catch(() => false));
    const goOn = async (): Promise<RunOutcome> => this.run(await this.setUp(session, options, spending), options);
    // If it cannot be resumed, another host has done so, or the next resume says what is wrong.
    return isAnswered ? goOn().catch(() => outcome) : outcome;
  }

  private async setUp(
    session: string,
    options: RunOptions,
    spending = new Spending(options.budget ?? {}),
  ): Promise<RunSetup> {
    const { location, home, log, staging, host, trees, permissions, runner, toolServers } = this.services;
    const { effort, silenceSeconds, allowedCommands = [], allowSecretFiles = false } = options;
    // The system prompt needs this answer too, and another process works it out.
    const [, facts = {}] = await Promise.all([trees.expectsSandbox(), options.model && this.facts.of(options.model)]);
    const contextTokens = options.contextTokens ?? facts.contextTokens ?? DEFAULT_CONTEXT_TOKENS;
    const root = location.roots[0]?.name;
    let model: Model | undefined;
    const ownModel = (): Model => {
      if (!options.model) throw new GreenroomError('misconfigured', NO_MODEL);
      return (model ??= createModel(options.model, { facts, effort, silenceSeconds, editorModels: host.models, root }));
    };
    // A mistake in a config that the user has named is refused before the run starts.
    if (options.mcpConfigs?.length) await this.mcpServers.list(options.mcpConfigs);
    // A server's tool may do whatever a command can, so an agent that gets no commands gets none of those either.
    const withServers = (role: AgentRole): AgentRole =>
      options.model?.provider !== 'demo' && role.tools.includes(runCommand)
        ? { ...role, moreTools: (run) => this.mcpServers.toolsFor(run, options.mcpConfigs) }
        : role;
    const common: Omit<SharedSetup, 'guidance'> = {
      log,
      staging,
      commands: {
        trees,
        permissions,
        allowed: allowedCommands,
        allowedTools: options.allowedTools,
        asksFirst: options.askBeforeCommands ?? false,
        env: commandEnvironment(process.env, options.model?.apiKey),
      },
      spending,
      allowSecretFiles,
      requireAgent: (name) => requireAgent(name, options),
      async onEnding(ended, { status }) {
        if (status === 'waiting' || (status === 'completed' && ended === session)) toolServers.endLater(ended);
        else await toolServers.end(ended);
      },
      onStream: (response) =>
        host.onEvent?.({ type: 'streamed', session: response.session, item: responseItem(response, 'streaming') }),
    };
    // What is only checked needs no look at the files.
    const outset = session === '' ? { now: '', files: '' } : (await log.state(session)).work.outset;
    const about = await this.project.about();
    const guidance = await Guidance.load({ staging, commands: common.commands, home, about, contextTokens, outset });
    const engineFor = (role: AgentRole): Engine => {
      const isSessions = role.agent === undefined || role.agent === options.agent?.name;
      const choice = isSessions ? options.agent : { name: role.agent };
      if (!choice || choice.name === OWN_AGENT)
        return new LoopEngine({ log, model: ownModel(), guidance, contextTokens }, withServers(role));
      const program = installed(programFor(choice, options.agents), location.roots[0]?.folder);
      const mode = isSessions ? options.agentMode : undefined;
      return new HostedEngine({ program, mode, silenceSeconds, waiting: this.services.waitingAgents }, role);
    };
    return setUpAgents(runner, { ...common, guidance }, session, {
      engineFor,
      limits: taskLimits(options.tasks),
      verify: options.verify?.trim() === '' ? undefined : options.verify,
    });
  }
}

/** The window of a run in another process is not known here, so what steers it must suit a small one. */
const STEERING_CHARACTERS = 8000;

/** A message, and the images that must be stored with it. */
interface ReadPrompt {
  readonly message: InboxMessage;
  readonly images: readonly PreparedImage[];
}

/** A prompt as a message, with the text of its attachments as it is now, each within `characters`. */
async function readPrompt(
  staging: Staging,
  overlay: Overlay,
  prompt: Prompt,
  rules: AttachmentRules,
): Promise<ReadPrompt> {
  const { text } = prompt;
  const { allowSecretFiles, characters } = rules;
  if (text.length > limits.promptCharacters) {
    throw new GreenroomError(
      'invalid',
      `The message is over ${limits.promptCharacters} characters. Put it in a file, and name that.`,
    );
  }
  const staged = new VirtualFs(overlay, allowSecretFiles);
  const { images, texts, others } = await sortFiles(staged, prompt, rules);
  const said = text.trim() === '' ? [] : textParts(text);
  if (said.length + images.length === 0)
    throw new GreenroomError('invalid', 'The message is empty. Say what the agent should do.');
  const read = [];
  for (const attachment of others) {
    const { kind, path, lines } = attachment;
    if (kind) {
      read.push(await readContext(staged, attachment, kind, characters));
      continue;
    }
    // Selected lines are lines of the user's own file, whatever is staged on top of it.
    const source = lines ? new VirtualFs(await staging.open(initialState), allowSecretFiles) : staged;
    const file = await source.read(path);
    const excerpt = excerptOf(file.text, {
      offset: lines?.from,
      limit: lines && lines.to - lines.from + 1,
      characters,
    });
    // A response that is under way has not seen the attachment, so it only ever gives a first belief.
    if (overlay.seenFiles.at(file.path) === undefined)
      await staged.markRead(await staged.read(path).catch(() => file), excerpt.lines);
    read.push({ path: file.path, lines, text: excerpt.text });
  }
  return {
    message: { from: 'user', parts: [...said, ...imageParts(images)], attachments: [...read, ...texts] },
    images,
  };
}

/** The settings in force, as a run takes them. */
export function limitsOf(settings: Settings): Omit<RunOptions, 'model' | 'allowSecretFiles'> {
  const {
    effort,
    contextTokens,
    silenceSeconds,
    maxSteps,
    maxTokens,
    maxMinutes,
    maxWorkers,
    allowedCommands,
    verify,
  } = settings;
  return {
    effort,
    contextTokens,
    silenceSeconds,
    allowedCommands,
    verify,
    tasks: maxWorkers === undefined ? {} : { workers: maxWorkers },
    budget: { steps: maxSteps, tokens: maxTokens, minutes: maxMinutes },
  };
}
