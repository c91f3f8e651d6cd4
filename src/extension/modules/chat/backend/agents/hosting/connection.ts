/* The Agent Client Protocol, from the client's side. Greenroom offers neither `fs` nor `terminal`, which would bypass the tree. */
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type * as acp from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { version } from '../../../../../../../package.json';
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { counted } from '../../../../../../shared/wording';
import type { AgentOffers } from '../../events/hosted';
import { untilAborted } from '../providers/model';
import { quoted, type AgentProcess } from './agent-process';
import type { AgentProgram } from './known-agents';

const AUTH_REQUIRED = -32000;
/** Agents pass on their model's refusal of a key as an internal error. */
const SIGN_IN_WORDS =
  /\b401\b|unauthori[sz]ed|authenticat|(invalid|missing|no) (x-)?api.?key|api.?key (is )?(missing|invalid|not valid)|\/login\b|(logged|signed) in/i;
const LOOK_EVERY_MS = 250;

const USED_UPDATES: readonly string[] = [
  ...(['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'tool_call_update', 'plan', 'usage_update'] as const),
  ...(['available_commands_update', 'current_mode_update', 'config_option_update'] as const),
] satisfies acp.SessionUpdate['sessionUpdate'][];

const updateSchema = z.object({ params: z.object({ update: z.object({ sessionUpdate: z.string() }) }) });
const words = { name: z.string(), description: z.string().optional().catch(undefined) };
const valueSchema = z.object({ value: z.string(), ...words });
const modeOptionSchema = z.object({
  id: z.string(),
  category: z.literal('mode'),
  currentValue: z.string(),
  options: z.array(z.union([valueSchema, z.object({ options: z.array(valueSchema) })])),
});
/** opencode opens a session without a sign-in, but then has no model to offer. */
const noModelsSchema = z.object({ category: z.literal('model'), options: z.tuple([]) });
/** The SDK checks what an agent sends of its own accord, but not its answers. */
const openedSchema = z
  .object({
    sessionId: z.string().optional(),
    modes: z
      .object({ currentModeId: z.string(), availableModes: z.array(z.object({ id: z.string(), ...words })) })
      .optional()
      .catch(undefined),
    configOptions: z.array(z.unknown()).optional().catch(undefined),
  })
  .catch({});

/** What the agent sends of its own accord. */
export interface AgentListener {
  onUpdate(update: acp.SessionUpdate): void;
  onPermissionRequest(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse>;
}

/** Where the agent's session works, and with which tools of ours. */
export type SessionSetup = Pick<acp.NewSessionRequest, 'cwd' | 'mcpServers' | 'additionalDirectories'>;

/** One session of one agent's process. Every failure is a `GreenroomError` with a sentence for the user. */
export class AgentConnection {
  capabilities: acp.AgentCapabilities = {};
  offers: AgentOffers = { modes: [], commands: [] };
  private sessionId = '';
  private hasNoModel = false;
  /** The config option that sets the mode, for an agent that has no modes of the older kind. */
  private modeOption?: string;
  /** Until the first prompt, the agent only replays history that our log has already. */
  private isPrompted = false;
  private readonly agent: acp.ClientContext;

  private constructor(
    private readonly sdk: typeof acp,
    private readonly program: AgentProgram,
    readonly child: AgentProcess,
    private readonly listener: AgentListener,
    /** The user's own limit on silence. */
    private readonly silenceSeconds: number | undefined,
  ) {
    this.agent = sdk
      .client({ name: 'greenroom' })
      .onNotification('session/update', ({ params }) => this.receive(params.update))
      .onRequest('session/request_permission', ({ params }) => listener.onPermissionRequest(params))
      .connect({ ...child.stream, readable: child.stream.readable.pipeThrough(withoutUnusedUpdates()) }).agent;
  }

  static async to(
    program: AgentProgram,
    child: AgentProcess,
    listener: AgentListener,
    silenceSeconds: number | undefined,
  ): Promise<AgentConnection> {
    return new AgentConnection(await import('@agentclientprotocol/sdk'), program, child, listener, silenceSeconds);
  }

  async initialize(signal: AbortSignal): Promise<void> {
    const protocolVersion = this.sdk.PROTOCOL_VERSION;
    const clientInfo = { name: 'greenroom', title: 'Greenroom', version };
    const request = this.agent.request<acp.InitializeResponse | null, acp.InitializeRequest>('initialize', {
      protocolVersion,
      clientInfo,
      clientCapabilities: {},
    });
    const answer = await this.promptly(request, signal);
    this.capabilities = answer?.agentCapabilities ?? {};
    if (answer?.protocolVersion === protocolVersion) return;
    throw new GreenroomError(
      'model',
      `${this.program.title} speaks version ${answer?.protocolVersion ?? 0} of the Agent Client Protocol, and Greenroom version ${protocolVersion}. Update the older of the two.`,
    );
  }

  /** Returns the new session's id. */
  async create(setup: SessionSetup, signal: AbortSignal): Promise<string> {
    const opened = openedSchema.parse(await this.promptly(this.agent.request('session/new', setup), signal));
    if (!opened.sessionId)
      throw new GreenroomError('model', `${this.program.title} started no session. Check that it is up to date.`);
    this.adopt(opened.sessionId, opened);
    return opened.sessionId;
  }

  /** Tells whether the agent could carry on its earlier session. */
  async carryOn(sessionId: string, setup: SessionSetup, signal: AbortSignal): Promise<boolean> {
    const { sessionCapabilities, loadSession } = this.capabilities;
    if (!sessionCapabilities?.resume && !loadSession) return false;
    const request = this.agent.request(sessionCapabilities?.resume ? 'session/resume' : 'session/load', {
      ...setup,
      sessionId,
    });
    // If it refuses because it is not signed in, it will refuse a new session too.
    const opened = await this.promptly(
      request.then(
        (answer) => openedSchema.parse(answer),
        () => undefined,
      ),
      signal,
    );
    if (opened) this.adopt(sessionId, opened);
    return opened !== undefined;
  }

  async setMode(mode: string, signal: AbortSignal): Promise<void> {
    const { sessionId, modeOption: configId } = this;
    const request: Promise<unknown> =
      configId === undefined
        ? this.agent.request('session/set_mode', { sessionId, modeId: mode })
        : this.agent.request('session/set_config_option', { sessionId, configId, value: mode });
    await this.promptly(request, signal);
    this.offers = { ...this.offers, mode };
  }

  /** Resolves when the turn has ended, after the listener has had all of it. */
  prompt(prompt: acp.ContentBlock[]): Promise<acp.PromptResponse> {
    this.isPrompted = true;
    return this.answerTo(this.agent.request('session/prompt', { sessionId: this.sessionId, prompt }));
  }

  cancel(): void {
    // An agent that has gone has nothing to cancel.
    this.agent.notify('session/cancel', { sessionId: this.sessionId }).catch(() => undefined);
  }

  /** Waits for `work`, unless the agent stays silent for too long. It is given longer `isInCall`. */
  unlessSilent<Result>(work: Promise<Result>, signal: AbortSignal, isInCall: boolean): Promise<Result> {
    const { silence, call } = limits.agentSeconds;
    const seconds = (this.silenceSeconds ?? silence) * (isInCall ? call / silence : 1);
    return this.within(() => seconds, work, signal);
  }

  private promptly<Result>(request: Promise<Result>, signal: AbortSignal): Promise<Result> {
    const { start, garbage } = limits.agentSeconds;
    const seconds = (): number => this.silenceSeconds ?? (this.child.stray ? garbage : start);
    return this.within(seconds, this.answerTo(request), signal);
  }

  private async within<Result>(seconds: () => number, work: Promise<Result>, signal: AbortSignal): Promise<Result> {
    const done = new AbortController();
    const watch = async (): Promise<never> => {
      // Looks are counted, and not the time, so that a machine which has slept does not take that for silence.
      for (let [looks, heardAt] = [0, this.child.heardAt]; looks * LOOK_EVERY_MS < seconds() * 1000; looks++) {
        await sleep(LOOK_EVERY_MS, undefined, { signal: done.signal });
        if (heardAt !== this.child.heardAt) [looks, heardAt] = [0, this.child.heardAt];
      }
      if (this.child.stray) throw this.child.garbled();
      throw new GreenroomError(
        'model',
        `${this.program.title} sent nothing for ${counted(seconds(), 'second')}, so it was ended. Resume to start it again.`,
      );
    };
    work.catch(() => undefined);
    return untilAborted(signal, () => Promise.race([work, watch()])).finally(() => done.abort());
  }

  private async answerTo<Result>(request: Promise<Result>): Promise<Result> {
    const answer = request.catch((error: unknown) => Promise.reject(this.refusal(error)));
    // The SDK may settle a request before its handlers have had the messages that came ahead of the answer.
    return Promise.race([answer, this.child.failure]).finally(() => nextTurn());
  }

  private refusal(error: unknown): GreenroomError {
    const { title, signIn = 'Sign in as its own instructions say.' } = this.program;
    if (this.hasNoModel) return new GreenroomError('refused', `${title} is not signed in: it has no model. ${signIn}`);
    const { code, data } = error instanceof this.sdk.RequestError ? error : { code: undefined, data: undefined };
    const details = Object.values(typeof data === 'object' && data ? data : [data]).filter(
      (each) => typeof each === 'string',
    );
    const said = [messageOf(error), ...details.filter((each) => !messageOf(error).includes(each))].join(': ');
    if (code === AUTH_REQUIRED || SIGN_IN_WORDS.test(said))
      return new GreenroomError('refused', `${title} is not signed in: it said ${quoted(said)}. ${signIn}`);
    return new GreenroomError('model', `${title} failed: it said ${quoted(said)}. Resume to try again.`, {
      cause: error,
    });
  }

  private adopt(sessionId: string, { modes, configOptions }: z.infer<typeof openedSchema>): void {
    this.sessionId = sessionId;
    this.hasNoModel = configOptions?.some((each) => noModelsSchema.safeParse(each).success) ?? false;
    if (modes?.availableModes.length)
      this.offers = { ...this.offers, modes: modes.availableModes, mode: modes.currentModeId };
    else this.readModeOption(configOptions ?? []);
  }

  private readModeOption(options: readonly unknown[]): void {
    const [option] = options.flatMap((each) => modeOptionSchema.safeParse(each).data ?? []);
    if (!option || (this.modeOption === undefined && this.offers.modes.length > 0)) return;
    const modes = option.options
      .flatMap((each) => ('options' in each ? each.options : [each]))
      .map(({ value, ...words }) => ({ id: value, ...words }));
    this.modeOption = option.id;
    this.offers = { ...this.offers, modes, mode: option.currentValue };
  }

  private receive(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === 'available_commands_update') {
      const commands = update.availableCommands.map(({ name, description, input }) => ({
        name,
        description,
        ...(input && { hint: input.hint }),
      }));
      this.offers = { ...this.offers, commands };
    }
    if (update.sessionUpdate === 'current_mode_update') this.offers = { ...this.offers, mode: update.currentModeId };
    if (update.sessionUpdate === 'config_option_update') this.readModeOption(update.configOptions);
    if (this.isPrompted) this.listener.onUpdate(update);
  }
}

/** The SDK complains on the console of each kind of update that is newer than it is. */
function withoutUnusedUpdates(): TransformStream<acp.AnyMessage, acp.AnyMessage> {
  return new TransformStream({
    transform(message, messages) {
      const kind = updateSchema.safeParse(message).data?.params.update.sessionUpdate;
      if (kind === undefined || USED_UPDATES.includes(kind)) messages.enqueue(message);
    },
  });
}
