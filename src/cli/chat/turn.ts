import { setTimeout as sleep } from 'node:timers/promises';
import type { Prompt, RunOptions, RunOutcome, Workspace } from '../../extension/modules/chat/backend';
import { isPlanReady } from '../../shared/plan';
import { counted } from '../../shared/wording';
import { runThroughGates } from '../follow-run';
import type { Invocation } from '../invocation';
import { printUsage } from '../views/session';

const retryMs = 100;

/** One turn of a chat: a run, the gates on its way, and what the person says meanwhile. */
export class Turn {
  readonly ended: Promise<RunOutcome>;
  /** The messages that no run has taken yet, oldest first. */
  readonly unsent: Prompt[] = [];
  isStopping = false;
  private hasEnded = false;
  private steering = Promise.resolve();

  /** Without a `prompt`, it continues the session's last run. */
  constructor(
    private readonly cli: Invocation,
    private readonly workspace: Workspace,
    private readonly session: string,
    private readonly options: RunOptions,
    prompt: Prompt | undefined,
  ) {
    const start = prompt && ((): Promise<RunOutcome> => workspace.runs.send(session, prompt, options));
    this.ended = runThroughGates(cli, session, options, start).finally(() => {
      this.hasEnded = true;
      return this.steering;
    });
  }

  /** Gives the agent a message at its next step. While the run is starting or is at a gate, the message waits. */
  steer(prompt: Prompt): void {
    this.unsent.push(prompt);
    this.steering = this.steering.then(async () => {
      try {
        while (!this.hasEnded && !(await this.deliver(prompt))) await sleep(retryMs);
      } catch (error) {
        this.unsent.splice(this.unsent.indexOf(prompt), 1);
        this.cli.fail(error);
      }
    });
  }

  /** Pauses the run, even one that has yet to start. If it is being paused already, the process exits. */
  async interrupt(): Promise<void> {
    this.isStopping = true;
    let isTold = false;
    while (!this.hasEnded) {
      // It may be at a gate, or reach one before it hears of this.
      this.cli.editor?.dismissQuestion();
      if (!isTold && this.cli.onInterrupt) {
        isTold = true;
        this.cli.onInterrupt();
      }
      await sleep(retryMs);
    }
  }

  private async deliver(prompt: Prompt): Promise<boolean> {
    if (this.isStopping || this.cli.editor?.isAsking) return false;
    const isStored = await this.workspace.runs.steer(this.session, prompt, this.options);
    if (isStored) this.unsent.shift();
    return isStored;
  }
}

/** Prints what a session has cost, and what it offers to do besides replying. */
export async function printStanding(cli: Invocation, workspace: Workspace, id: string): Promise<void> {
  const session = await workspace.sessions.get(id);
  const { files } = await workspace.review.get(id);
  const usage = session.tasks ? (await workspace.tasks.monitor(id)).usage : session.usage;
  printUsage(cli.out, { ...session, usage });
  const say = (text: string): void => cli.out.line(['cyan', text]);
  if (files.length > 0) say(`${counted(files.length, 'file')} staged. See /diff, or /review to decide hunk by hunk.`);
  if (isPlanReady(session)) say('/go carries out the plan. A message has it changed first.');
  if (session.status === 'running') say('It is running elsewhere. A message steers it.');
  else if (session.status === 'waiting') say('The agent is waiting for you. /resume asks again.');
  else if (session.resumable) say('/resume continues the run. So does a message.');
  cli.out.line();
}
