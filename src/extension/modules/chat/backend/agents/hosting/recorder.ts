/* Stores what a hosted agent says and does as ordinary events, and stages what it changes. */
import { basename, posix } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { limits } from '../../../../../../shared/limits';
import { pathsInWords } from '../../../../../../shared/wording';
import { callFinished, type SessionEvent } from '../../events/events';
import type { Content } from '../../events/files';
import type { ContextUse, ModelChoice, ResponsePart, ToolCall, Usage } from '../../events/messages';
import type { CollectOptions } from '../../tree/collect';
import { callForChanges, ownCall } from '../../events/own-calls';
import type { Tree } from '../../tree/tree';
import { describeRealWrites } from '../commands/shell';
import { ResponseStream } from '../engines/engine';
import { clip } from '../excerpt';
import { noteForModel } from '../notes';
import type { Run } from '../run';
import { isChangeOf, type AgentCall } from './calls';
import type { AgentProgram } from './known-agents';

const STATES = { pending: 'pending', in_progress: 'in_progress', completed: 'done' } as const;
const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0 };

const tokens = z.number().nonnegative().nullish();
/** Not yet a stable part of the protocol. Agents differ on whether their input tokens include the cached ones. */
const turnUsageSchema = z.object({
  usage: z.object({
    totalTokens: tokens,
    inputTokens: tokens,
    outputTokens: tokens,
    cachedReadTokens: tokens,
    cachedWriteTokens: tokens,
  }),
});

/** The record of one agent's process. Its methods are called one after another. */
export class Recorder {
  /** The last thing that the agent said to the user in this turn. */
  lastMessage = '';
  private said = { text: '', reasoning: '' };
  /** The position at which `said` began. */
  private step?: number;
  private stream?: ResponseStream;
  private context?: ContextUse;
  /** Of the agent's whole session, as it last reported it. */
  private cost?: number;
  private readonly own = new Map<string, Content>();
  /** Since when the agent has been able to write the user's real files, where no mount hides them. */
  private exposedSince = Date.now();

  /** Without `stages`, the tree is a throwaway copy. `run` is replaced when another takes the turn over. */
  constructor(
    public run: Run,
    private readonly program: AgentProgram,
    private readonly tree: Tree,
    private readonly stages: boolean,
  ) {}

  private get model(): ModelChoice {
    return { provider: 'agent', model: this.program.name };
  }

  /** Takes in an update that is no part of a tool call. */
  async add(update: acp.SessionUpdate): Promise<void> {
    const { log, session } = this.run;
    if (update.sessionUpdate === 'agent_message_chunk') await this.say('text', update.content);
    if (update.sessionUpdate === 'agent_thought_chunk') await this.say('reasoning', update.content);
    if (update.sessionUpdate === 'usage_update') {
      if (update.size > 0) this.context = { tokens: update.used, window: update.size };
      if (update.cost?.currency === 'USD') this.cost = update.cost.amount;
    }
    if (update.sessionUpdate === 'plan') {
      const steps = update.entries
        .slice(0, limits.plan.steps)
        .map(({ content, status }) => ({ text: clip(content, limits.plan.stepCharacters), state: STATES[status] }));
      await log.append(session, { type: 'plan-updated', steps });
    }
  }

  /** Stores a call, with all that the agent said before it. With `isStarted`, also that it is running. */
  async showCall(call: AgentCall, isStarted: boolean): Promise<void> {
    if (call.stored === 'nothing') {
      await this.respond([call.toPart()]);
      call.stored = 'call';
      this.run.spending.steps++;
    }
    if (!isStarted) return;
    await this.run.log.append(this.run.session, { type: 'call-started', callId: call.id });
    call.stored = 'start';
  }

  /** Stores a call's result with its changes. `others` gives the calls that have no result yet. */
  async finishCall(call: AgentCall, others: () => readonly AgentCall[]): Promise<void> {
    await this.showCall(call, false);
    const result = (changed: string[], notes: readonly string[]): SessionEvent[] => resultOf(call, changed, notes);
    const read = this.stages ? await this.pathsReadBy(call) : [];
    if (read.length > 0) await this.tree.markRead(read);
    // A replacement quotes the file as it is now, so it undoes nothing unseen.
    const isReplacement = Object.keys(call.rawInput ?? {}).some((name) => /^(old_?(string|text)|edits)$/i.test(name));
    const agent = { mayRewrite: call.isEdit && !isReplacement, isEdit: call.isEdit };
    if (this.stages && call.mayWrite)
      await this.collect({ isMidway: true, picks: (file) => isChangeOf(call, others(), file), agent }, result);
    else await this.run.log.append(this.run.session, ...result([], []));
    call.stored = 'result';
  }

  /** Stages what no running call can claim, before `call` waits at a gate: the user reviews then, and no call can be stored after. */
  async stageBefore(call: AgentCall, others: () => readonly AgentCall[]): Promise<void> {
    if (!this.stages) return;
    await this.collect({ isMidway: true, picks: (file) => isChangeOf(call, others(), file) }, () => undefined);
  }

  /** Stores the result of a call that was not allowed. */
  async refuseCall(call: AgentCall, output: string): Promise<void> {
    await this.showCall(call, false);
    await this.run.log.append(this.run.session, callFinished(call.id, { output, failed: true }));
    call.stored = 'result';
  }

  /** Stores a call of one of our own tools, whose result comes later. Returns it. */
  async showOwnCall(name: string, subject: string): Promise<ToolCall> {
    const call = ownCall(name, subject);
    await this.respond([call]);
    return call;
  }

  /** Stages all that is left in the tree once the agent's process has ended, as the work of the last of the `open` calls. */
  async finishAll(open: readonly AgentCall[], isCutOff: boolean): Promise<void> {
    const { log, session } = this.run;
    const last = open.findLast((call) => call.mayWrite && !call.isAsking);
    for (const call of open) await this.showCall(call, false);
    for (const call of open.filter((each) => each !== last || !this.stages))
      await log.append(session, ...resultOf(call, [], []));
    if (this.stages) {
      await this.collect({ isThorough: true, isCutOff }, (changed, notes) => last && resultOf(last, changed, notes));
    }
    await this.findRealWrites();
  }

  /** Stages what the tree holds without storing a call, which would close the gate that the session waits at. */
  async stageQuietly(): Promise<void> {
    if (this.stages) await this.collect({ isThorough: true, isCutOff: true }, () => []);
  }

  /** Ends the agent's turn with what it last said. Unless `isComplete`, an answer stays due. */
  async finishTurn(response: unknown, isComplete: boolean): Promise<void> {
    const usage = usageOf(response);
    this.run.spending.tokens += usage.inputTokens + usage.outputTokens;
    await (isComplete ? this.respond([], usage) : this.endStream(true));
  }

  /** Stores what the agent has said so far, before its run ends to wait. */
  async pause(): Promise<void> {
    await this.endStream(true);
    await this.findRealWrites();
  }

  /** Brings the tree up to date. What the user has changed until now is not taken for the agent's doing. */
  async catchUp(): Promise<void> {
    await this.tree.update(this.run.signal);
    this.exposedSince = Date.now();
  }

  async findRealWrites(): Promise<void> {
    if (this.tree.layout.isMounted) return;
    const { notes, events } = describeRealWrites(await this.tree.updateAfterCommand(this.exposedSince));
    if (events.length > 0) await this.run.log.append(this.run.session, ...events, noteForModel(notes.join(' ')));
  }

  /** A command is taken to read again those of the files seen so far that it names. */
  private async pathsReadBy(call: AgentCall): Promise<string[]> {
    if (call.kind === 'read') return call.hasFailed ? [] : call.paths.filter((path) => path !== undefined);
    if (call.kind !== 'execute') return [];
    const { work } = await this.run.log.state(this.run.session);
    return [...work.seen.keys()].filter((path) => call.commandLine.includes(posix.basename(path)));
  }

  private async say(kind: 'text' | 'reasoning', content: acp.ContentBlock): Promise<void> {
    const text =
      content.type === 'text' ? content.text : content.type === 'resource_link' ? content.uri : `[${content.type}]`;
    if (this.said[kind].length > limits.replyCharacters) return;
    this.step ??= (await this.run.log.state(this.run.session)).position;
    this.stream ??= new ResponseStream(this.run, this.step);
    this.stream.add(kind, text);
    this.said[kind] += text;
    if (kind === 'text') this.lastMessage = this.said.text;
  }

  private async endStream(keep: boolean): Promise<void> {
    const { stream } = this;
    this.stream = undefined;
    await stream?.end(keep);
  }

  private async respond(calls: readonly ToolCall[], usage = NO_USAGE): Promise<void> {
    await this.endStream(false);
    const { step, said, model, context, cost } = this;
    const texts = (['reasoning', 'text'] as const).flatMap((type) =>
      said[type].trim() ? { type, text: said[type] } : [],
    );
    const parts: ResponsePart[] = [...texts, ...calls];
    this.said = { text: '', reasoning: '' };
    this.step = this.cost = undefined;
    await this.run.log.update(this.run.session, ({ position, agentSession }) => {
      const known = agentSession?.cost ?? 0;
      // Some agents count from nothing again in each process.
      const more = cost === undefined ? {} : { cost: cost >= known ? cost - known : cost };
      return {
        events: [
          { type: 'response-finished', step: step ?? position, model, parts, usage: { ...usage, ...more }, context },
        ],
      };
    });
  }

  /** Where `result` gives nothing, the changes get a call of their own, so that the chat and `why` know of them. */
  private async collect(
    how: Omit<CollectOptions, 'maker'>,
    result: (changed: string[], notes: readonly string[]) => SessionEvent[] | undefined,
  ): Promise<void> {
    const { model, own, run } = this;
    const { staged, unstaged } = await this.tree.collect({
      agent: { mayRewrite: true },
      ...how,
      maker: `a change by ${model.model}`,
      mountPoints: this.program.mountPoints,
      own,
      events({ notes }, { changedPaths: changed }, { position }) {
        const told = notes.length > 0 ? [noteForModel(`About your changes: ${notes.join(' ')}`)] : [];
        const events = result(changed, notes);
        if (events || changed.length === 0) return Promise.resolve({ after: [...(events ?? []), ...told] });
        const { id, response } = callForChanges(model.model, position, changed);
        const output = 'The agent changed this outside of a tool call.';
        return Promise.resolve({ before: [response], after: [callFinished(id, { output, changed }), ...told] });
      },
    });
    if (staged.length + unstaged.length > 0) await run.locks?.takeFree([...staged, ...unstaged]);
  }
}

/** The result comes first, since `why` looks for it right after the changes. A command's ends with a line on how it went. */
function resultOf(call: AgentCall, changed: string[], notes: readonly string[]): SessionEvent[] {
  const { id, hasEnded, exitCode } = call;
  // The agent takes an edit for done that could not be staged, such as one of a secret or beside the workspace.
  const isNoted = (name: string): boolean => notes.some((note) => note.includes(basename(name)));
  const failed = call.hasFailed || (call.isEdit && changed.length === 0 && call.names.some(isNoted));
  const isCommand = call.kind === 'execute';
  const outcome = hasEnded
    ? isCommand
      ? [failed ? 'It failed.' : 'It succeeded.']
      : []
    : ['It was cut off, and may have run in part.'];
  const staged = isCommand && changed.length > 0 ? [`It changed, and so staged: ${pathsInWords(changed)}`] : [];
  const sentences = [...outcome, ...notes, ...staged].join(' ').replace(/[\r\n]/g, ' ');
  const output = [call.output, sentences && `[${sentences}]`].filter(Boolean).join('\n');
  const ended =
    isCommand && !call.isAsking ? [{ type: 'command-ended', command: call.commandLine, exitCode } as const] : [];
  return [callFinished(id, { output, failed, changed }), ...ended];
}

function usageOf(response: unknown): Usage {
  const usage = turnUsageSchema.safeParse(response).data?.usage;
  if (!usage) return NO_USAGE;
  const { totalTokens, inputTokens, cachedReadTokens, cachedWriteTokens } = usage;
  const outputTokens = usage.outputTokens ?? 0;
  return {
    inputTokens: Math.max(inputTokens ?? 0, (totalTokens ?? 0) - outputTokens),
    outputTokens,
    ...(cachedReadTokens ? { cachedTokens: cachedReadTokens } : {}),
    ...(cachedWriteTokens ? { cacheWriteTokens: cachedWriteTokens } : {}),
  };
}
