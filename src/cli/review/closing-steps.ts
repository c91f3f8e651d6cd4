/* The steps that follow a round of review: send the comments, verify, find the breaking hunk, flush and commit. */
import type { Prompt, RunOptions, Workspace } from '../../extension/modules/chat/backend';
import { answerForAgent, namedIn } from '../../shared/bisect';
import { counted } from '../../shared/wording';
import { projectCheck, verifying } from '../commands/flush';
import { runThroughGates } from '../follow-run';
import { wrongUsage, type Invocation } from '../invocation';
import type { UserPaths } from '../user-paths';
import { printBisection } from '../views/bisect';
import type { NextStep } from '../views/next-steps';
import { printVerification } from '../views/review';
import type { ReviewPrompt } from './prompt';
import type { ReviewState, Stops } from './stops';

/** What a review needs of the command or the chat that starts it. */
export interface ReviewSetup {
  readonly workspace: Workspace;
  readonly session: string;
  /** Asked for only if something is sent, since a review needs no model. */
  readonly runOptions: () => Promise<RunOptions>;
  /** The check that was named for this review, or false for none. */
  readonly check?: string | false;
  /** Carries out a command of the CLI on the session. */
  readonly runCommand: (words: readonly string[]) => Promise<void>;
}

/** What is worth doing once nothing is ahead, the likeliest first. */
export function offersFor({ review, comments, round, skipped }: ReviewState): NextStep[] {
  const drafts = comments.filter(({ state }) => state === 'draft').length;
  const check = review.verification?.state;
  const older = round?.olderPending ?? 0;
  const canFlush = review.accepted > 0 && !review.files.some(({ conflict }) => conflict !== undefined);
  const offers: (NextStep | false)[] = [
    drafts > 0 && ['send', `give the agent ${counted(drafts, 'comment')}`],
    older > 0 && ['all', `go on with ${counted(older, 'older hunk')}`],
    older === 0 && skipped.length > 0 && ['all', `go through the ${skipped.length} that you left for later`],
    canFlush && check === 'failed' && ['bisect', 'find the hunk that breaks the check'],
    canFlush && check !== 'passed' && ['verify', 'run the check on what is accepted'],
    canFlush && ['flush', `write ${counted(review.accepted, 'accepted hunk')} to your files`],
    canFlush && ['commit', 'flush, and commit exactly that'],
  ];
  return offers.filter((offer) => offer !== false);
}

/** Carries out the steps that `offersFor` names. */
export class ClosingSteps {
  private check: string | undefined;

  constructor(
    private readonly cli: Invocation,
    private readonly setup: ReviewSetup,
    private readonly prompt: ReviewPrompt,
    private readonly stops: Stops,
    private readonly paths: UserPaths,
  ) {
    this.check = setup.check === false ? undefined : setup.check;
  }

  /** Gives the agent a message, by default the unsent comments. The review goes on with what is new after that. */
  async send(given?: Prompt): Promise<void> {
    const { cli } = this;
    const { workspace, session, runOptions } = this.setup;
    const message = given ?? (await workspace.comments.prompt(session));
    if (await workspace.runs.steer(session, message)) {
      cli.out.line(
        'This session is running elsewhere. The agent reads that at its next step; "new" shows what it does.',
      );
      return;
    }
    const options = await runOptions();
    const { status } = await runThroughGates(cli, session, options, () =>
      workspace.runs.send(session, message, options),
    );
    if (status !== 'completed') cli.warn([`The agent has not finished. After the review: ${cli.command('resume')}`]);
    this.stops.restart(given === undefined);
  }

  async verify(typed: string, current: ReviewState): Promise<void> {
    const { workspace, session } = this.setup;
    const command = await this.checkFor(typed, current);
    if (command === undefined) return;
    printVerification(
      this.cli.out,
      await verifying(this.cli, session, () => workspace.flushes.verify(session, command)),
    );
  }

  async bisect(typed: string, current: ReviewState): Promise<void> {
    const { cli, paths } = this;
    const { workspace, session } = this.setup;
    const command = await this.checkFor(typed, current);
    if (command === undefined) return;
    const found = await verifying(cli, session, () => workspace.flushes.bisect(session, command, {}));
    const { breaking, missing } = found;
    const show = (): void => printBisection(cli.out, found, paths);
    if (namedIn(found).length === 0) {
      show();
      return;
    }

    const them = breaking.length + missing.length === 1 ? 'it' : 'them';
    const keys = [
      breaking.length > 0 && `"reject" rejects ${them}`,
      missing.length > 0 && `"see" shows ${them}, to accept`,
      '"send" has the agent mend this',
      'Enter goes on',
    ];
    for (let print = show; ; print = (): void => cli.warn(['That is none of the choices.'])) {
      const word = (await this.prompt.choose(print, keys.filter(Boolean).join(' · ')))?.trim().toLowerCase();
      if (!word) return;
      if (word === 'send') return this.send({ text: answerForAgent(found) });
      if (word === 'see' && missing.length > 0) {
        this.stops.restart(
          false,
          missing.map(({ id }) => id),
        );
        return;
      }
      if (word !== 'reject' || breaking.length === 0) continue;
      const hunks = breaking.map(({ id }) => id);
      const rejected = await workspace.review.reject(session, { hunks }, `This breaks my check: ${command}`);
      cli.out.line(['dim', `Rejected ${counted(rejected, 'hunk')}.`]);
      return;
    }
  }

  flush(...options: string[]): Promise<void> {
    const { check, runCommand } = this.setup;
    const verify = check === undefined ? [] : [check === false ? '--no-verify' : `--verify=${check}`];
    return runCommand(['flush', ...verify, ...options]);
  }

  commit(message: string): Promise<void> {
    return this.flush('--commit', ...(message === '' ? [] : [`--message=${message}`]));
  }

  /** The command that was typed, or the last one that the person ran here, or the project's; else the person is asked. */
  private async checkFor(typed: string, { review }: ReviewState): Promise<string | undefined> {
    if (review.accepted === 0) throw wrongUsage('No hunk is accepted yet, so there is nothing to check.');
    if (typed !== '') this.check = typed;
    this.check ??= await projectCheck(this.cli);
    if (this.check !== undefined) return this.check;
    const answer = await this.prompt.text('Which command checks the project?', review.verification?.command);
    return (this.check = answer === '' ? undefined : answer);
  }
}
