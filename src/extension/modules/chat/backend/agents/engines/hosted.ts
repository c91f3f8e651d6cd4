/*
 * The engine that hosts another agent. One step is one process of that agent, and usually one turn.
 *
 * 1. The agent works in the session's tree. Its changes are taken from there, never from what it says of them.
 * 2. It runs its own calls, so the log only tells of them, and nothing is ever repeated from there.
 * 3. The log is the truth. The agent's own session is a cache: where that cannot be used, a new one gets our transcript.
 * 4. However its process ends, all that it started ends too, and all that it changed is staged.
 */
import { isDeepStrictEqual } from 'node:util';
import type * as acp from '@agentclientprotocol/sdk';
import { hasCode } from '../../../../../../shared/errors';
import { callKinds, isCallKind } from '../../../../../../shared/gates';
import { limits } from '../../../../../../shared/limits';
import { pathsInWords } from '../../../../../../shared/wording';
import { blobOf } from '../../events/blob';
import type { Gate } from '../../events/gate';
import type { SessionState } from '../../events/session-state';
import type { LogChange } from '../../storage/session-log';
import { DEFAULT_CONTEXT_TOKENS } from '../context/context-window';
import { fitInbox } from '../context/tokens';
import { clip } from '../excerpt';
import type { AgentProgram } from '../hosting/known-agents';
import { applyMode, chooseMode, storeOffers } from '../hosting/modes';
import { callOwnTool, submitLastMessage } from '../hosting/own-tools';
import { answerWith, isAllowedBeforehand, judge, questionFor, type AgentQuestion } from '../hosting/permissions';
import { AgentPrompt, type PromptContext } from '../hosting/prompt';
import { RunningAgent, type AgentSetup, type PermissionRequest } from '../hosting/running-agent';
import { offeredTools } from '../hosting/tool-endpoint';
import type { WaitingAgents } from '../hosting/waiting-agents';
import { resultsOfLeftCalls } from '../left-calls';
import { gateFor } from '../outside-call';
import type { ContextRoom, Run, RunEnding } from '../run';
import type { AgentRole, Engine } from './engine';

const INTERRUPTED =
  'Your turn was cut off, and a call that was under way may have run in part. Carry on from where you were.';
const STEERED = 'Your turn was interrupted for the message that follows. Take it into account, and carry on.';
const NEW_TREE = 'The user may have changed any file since your last turn. Read files again before you change them.';

/** Why a turn that ended in this way leaves the run paused. */
const PAUSES: Partial<Record<acp.StopReason, string>> = {
  max_tokens: 'ran out of tokens for its reply. Resume to go on.',
  max_turn_requests: 'reached its own limit of steps for a turn. Resume to go on.',
  refusal: 'declined to go on. Rephrase the request, or choose another agent.',
  cancelled: 'called its turn off. Resume to go on.',
};

/** What a hosted agent is run with. */
export interface HostedSettings {
  readonly program: AgentProgram;
  readonly mode?: string;
  readonly silenceSeconds?: number;
  readonly waiting: WaitingAgents;
}

/** How a turn stopped: at the agent's `response`, or else before it. An `ending` ends the run too. */
interface TurnEnd {
  readonly response?: acp.PromptResponse;
  readonly ending?: RunEnding;
}

/** The engine that has an agent take its steps, through the Agent Client Protocol. */
export class HostedEngine implements Engine {
  /** The agent manages its own context. This only bounds what Greenroom sends it at once. */
  readonly window: ContextRoom = {
    room: DEFAULT_CONTEXT_TOKENS / 2,
    outputCharacters: (count) => Math.floor(limits.outputCharacters * Math.min(1, 2 / count)),
  };

  constructor(
    private readonly settings: HostedSettings,
    private readonly role: AgentRole,
  ) {}

  runStarted(): LogChange {
    const { name, title } = this.settings.program;
    const system = `${title} writes its own requests, which Greenroom does not see. This is the conversation as Greenroom has it.`;
    const preamble = blobOf(Buffer.from(JSON.stringify({ system, tools: [] })));
    return {
      events: [{ type: 'run-started', model: { provider: 'agent', model: name }, preamble: preamble.hash }],
      blobs: [preamble],
    };
  }

  async step(run: Run, state: SessionState): Promise<RunEnding | undefined> {
    const { program, silenceSeconds, waiting } = this.settings;
    const { gate, work, assignment } = state;
    if (work.calls.length > 0)
      return run.log.append(run.session, ...resultsOfLeftCalls(state, 'another agent took over')).then(() => undefined);
    if (
      gate &&
      !gate.answer &&
      isCallKind(gate.kind) &&
      !(await isAllowedBeforehand(run, { ...gate, kind: gate.kind }))
    )
      return waitingFor(gate.kind);
    const { exhausted } = run.spending;
    if (exhausted) return { status: 'paused', reason: exhausted };

    const duty = assignment?.duty === 'review' ? 'review' : work.planning ? 'plan' : 'work';
    const setup: AgentSetup = { program, duty, tools: offeredTools(this.role.tools), silenceSeconds };
    const kept = await waiting.take(run.session);
    const goesOn = kept instanceof RunningAgent && gate && isDeepStrictEqual(kept.setup.program, program);
    if (!goesOn) await kept?.abandon();
    const agent = goesOn ? kept : await RunningAgent.open(run, setup);
    agent.recorder.run = run;

    let end: TurnEnd = {};
    try {
      end = await agent.tree.asCommand(() => this.converse(run, agent));
    } catch (error) {
      // Starting it again would not sign it in.
      if (!hasCode(error, 'refused', 'invalid')) throw error;
      end = { ending: { status: 'failed', reason: error.message, lasting: true } };
    } finally {
      if (end.ending?.status === 'waiting') waiting.keep(run.session, agent);
      else await this.finish(run, agent, end);
    }
    return end.ending;
  }

  private async converse(run: Run, agent: RunningAgent): Promise<TurnEnd> {
    const request = agent.waitsWith;
    if (request) await agent.recorder.catchUp();
    else await this.start(run, agent);
    const ending = request && (await this.decide(run, agent, request));
    if (ending) return { ending };
    for (;;) {
      const end = await this.follow(run, agent);
      const { followUp } = agent;
      if (!end.response || end.ending || followUp === undefined) return end;
      await agent.recorder.finishTurn(end.response, true);
      await agent.recorder.findRealWrites();
      await agent.recorder.catchUp();
      await this.prompt(run, agent, 'all', [followUp]);
    }
  }

  /** Starts the agent's process and its session, and sends the prompt. */
  private async start(run: Run, agent: RunningAgent): Promise<void> {
    const { log, session, signal } = run;
    const { name, title } = this.settings.program;
    const state = await log.state(session);
    const { hasPast, isMidTurn } = await AgentPrompt.at(run, state);
    const created = await agent.start(state.agentSession, signal);
    if (created) {
      const why = state.agentSession?.agent === name ? ' could not carry on its earlier session, so it' : '';
      const reason = hasPast ? `${title}${why} starts a new session from this transcript.` : undefined;
      await log.append(session, { type: 'agent-started', agent: name, ...created, reason });
    }
    await chooseMode(run, agent, this.settings.mode);
    const notes = isMidTurn ? [(await this.answerNote(run, agent, state)) ?? INTERRUPTED] : [];
    await this.prompt(run, agent, created ? 'nothing' : isMidTurn ? 'earlier-turns' : 'all', notes);
  }

  /** What to tell an agent whose request was settled after its process had gone. */
  private async answerNote(run: Run, agent: RunningAgent, state: SessionState): Promise<string | undefined> {
    const gate = state.gate && (await gateFor({ run, state }, state.gate));
    if (!gate || !isCallKind(gate.kind)) return undefined;
    const what = `the ${callKinds[gate.kind].noun} ${clip(gate.subject, limits.lineCharacters)}`;
    if (gate.answer?.approved === false) return `The user denied ${what}\n\nIt was not run. Carry on without it.`;
    if (gate.answer) agent.approved = gate.hash;
    return `The user approved ${what}\n\nYou were restarted while you waited, so it has not run. Make exactly that call again, and carry on.`;
  }

  /** Moves the inbox and `notes` into the conversation, and sends the agent what it has yet to hear. */
  private async prompt(
    run: Run,
    agent: RunningAgent,
    remembers: PromptContext['remembers'],
    notes: readonly string[],
  ): Promise<void> {
    const { log, session } = run;
    const { tree, connection, setup } = agent;
    const saves = await tree.takeSaves();
    const changed = saves?.length
      ? `The user has changed these files since your last turn. Read them again before you change them: ${pathsInWords(saves)}`
      : !saves && setup.duty === 'work' && NEW_TREE;
    const told = [...tree.takeNotes(), ...(changed && remembers !== 'nothing' ? [changed] : []), ...notes];
    await log.update(session, ({ work }) => {
      const messages = fitInbox(
        [...told.map((text) => ({ from: 'greenroom', text }) as const), ...work.inbox],
        this.window.room,
      );
      return messages.length > 0 ? { events: [{ type: 'messages-sent', messages }] } : undefined;
    });
    const takesImages = connection.capabilities.promptCapabilities?.image === true;
    const state = await log.state(session);
    // An agent names its commands some time after its session has opened.
    const commands = [...connection.offers.commands, ...(state.hosted?.commands ?? [])];
    [agent.followUp, agent.wasRefused] = [undefined, false];
    agent.prompt(
      (await AgentPrompt.at(run, state)).blocks({ tree, remembers, duties: this.role.duties, takesImages, commands }),
    );
  }

  /** Stores the agent's activity until its turn ends, or the run must. */
  private async follow(run: Run, agent: RunningAgent): Promise<TurnEnd> {
    const { recorder, setup } = agent;
    for (;;) {
      const activity = await agent.next(run.signal);
      switch (activity.type) {
        case 'update':
          await recorder.add(activity.update);
          if (/mode|commands|config/.test(activity.update.sessionUpdate)) await storeOffers(run, agent);
          break;
        case 'call': {
          const { call, status } = activity;
          if (call.stored === 'result') break;
          if (status !== 'completed' && status !== 'failed') {
            if (call.isDescribed) await recorder.showCall(call, status === 'in_progress' && call.stored !== 'start');
            break;
          }
          await recorder.finishCall(call, () => agent.openCalls());
          const ending = await this.betweenCalls(run, agent);
          if (ending) return { ending };
          break;
        }
        case 'permission': {
          const ending = await this.decide(run, agent, activity);
          if (ending) return { ending };
          break;
        }
        case 'tool':
          activity.answer(await callOwnTool(recorder, setup.tools, activity));
          break;
        case 'end':
          return this.endOf(agent, activity.response);
        case 'failure':
          throw activity.error;
      }
    }
  }

  private endOf(agent: RunningAgent, response: acp.PromptResponse): TurnEnd {
    const isExpected = response.stopReason === 'cancelled' && (agent.wasRefused || agent.followUp !== undefined);
    const pause = isExpected ? undefined : PAUSES[response.stopReason];
    return {
      response,
      ending: pause === undefined ? undefined : { status: 'paused', reason: `${this.settings.program.title} ${pause}` },
    };
  }

  /** The protocol has no way to steer a turn, so one is cancelled for that, at a moment when no call would be cut off. */
  private async betweenCalls(run: Run, agent: RunningAgent): Promise<RunEnding | undefined> {
    const { exhausted } = run.spending;
    if (exhausted) return { status: 'paused', reason: exhausted };
    await applyMode(run, agent);
    const { work } = await run.log.state(run.session);
    const isSteered = work.inbox.some(({ from }) => from === 'user') && !work.delegation;
    if (isSteered && agent.followUp !== STEERED && agent.openCalls().length === 0) {
      agent.followUp = STEERED;
      agent.connection.cancel();
    }
    return undefined;
  }

  /** Answers a request for permission. Returns an ending while it waits for a person. */
  private async decide(run: Run, agent: RunningAgent, request: PermissionRequest): Promise<RunEnding | undefined> {
    const { call, options } = request;
    const { recorder, tree, setup } = agent;
    const { name, title } = setup.program;
    const question = questionFor(call, name);
    const gate = await gateFor({ run, state: await run.log.state(run.session) }, question);
    const asker = { agent: name, layout: tree.layout, duty: setup.duty, tools: setup.tools.map((tool) => tool.name) };
    const verdict = this.verdictAt(agent, gate, question) ?? (await judge(run, call, asker));
    agent.waitsWith = request;
    if (verdict === 'ask') {
      if (!gate) await recorder.stageBefore(call, () => agent.openCalls());
      await recorder.showCall(call, false);
      await recorder.pause();
      const why = `${title} asks for this. It would act outside the sandbox, with your network, home folder and secrets.`;
      // Stored now, since the agent is kept only for as long as its gate is there.
      if (!gate) await run.log.append(run.session, { type: 'gate-opened', ...question, why });
      return waitingFor(question.kind);
    }
    call.isAsking = verdict !== 'grant';
    if (verdict === 'grant') await recorder.showCall(call, true);
    else await recorder.refuseCall(call, verdict.refusal);
    agent.wasRefused ||= verdict !== 'grant';
    agent.waitsWith = undefined;
    request.answer(answerWith(options, verdict === 'grant'));
    await applyMode(run, agent);
    return undefined;
  }

  private verdictAt(
    agent: RunningAgent,
    gate: Gate | undefined,
    { kind, hash }: AgentQuestion,
  ): 'grant' | { refusal: string } | undefined {
    if (gate?.answer?.approved || agent.approved === hash) {
      agent.approved = undefined;
      return 'grant';
    }
    if (!gate?.answer) return undefined;
    const { comment } = gate.answer;
    // The protocol's refusal has no room for a reason, which waits in the inbox.
    if (comment !== undefined) agent.followUp ??= 'Carry on as the user says below, unless you have done so already.';
    const reason = comment === undefined ? '' : ` Their reason: ${comment}`;
    return { refusal: `The user denied this ${callKinds[kind].noun}, so it was not run.${reason}` };
  }

  /** Ends the agent's process, stages what is left, and stores the end of its turn. */
  private async finish(run: Run, agent: RunningAgent, { response, ending }: TurnEnd): Promise<void> {
    const isComplete = response !== undefined && !ending;
    let isCollected = false;
    try {
      await agent.end(response !== undefined);
      isCollected = true;
    } finally {
      await agent.close(isCollected).finally(() => agent.recorder.finishTurn(response, isComplete && isCollected));
    }
    if (isComplete) await submitLastMessage(run, this.role.tools, agent.recorder.lastMessage);
  }
}

function waitingFor(kind: AgentQuestion['kind']): RunEnding {
  return { status: 'waiting', reason: `A ${callKinds[kind].noun} is waiting for your approval.` };
}
