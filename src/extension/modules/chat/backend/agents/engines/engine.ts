import type { SessionState } from '../../events/session-state';
import type { LogChange } from '../../storage/session-log';
import { BatchTimer } from '../../system/batch-timer';
import type { ContextRoom, Run, RunEnding } from '../run';
import type { Toolset } from '../tools/tool';

/**
 * What takes the steps of one run. The runner holds the lease, stores the user's message and the run's end, supervises
 * tasks and stops the run. The engine stores everything in between as ordinary events, so every view works on any engine.
 */
export interface Engine {
  readonly window: ContextRoom;
  /** The `run-started` event, with the blobs that it names. */
  runStarted(): LogChange;
  /**
   * Does something that `state` has left to do, and stores the outcome. The runner calls it again until nothing is left.
   * Returns an ending if the run must wait, pause or fail. Rejects when `run.signal` is aborted.
   */
  step(run: Run, state: SessionState): Promise<RunEnding | undefined>;
}

/** The agent that an engine plays: a top-level session's, a worker or a reviewer. */
export interface AgentRole {
  readonly session: string;
  /** The name of the agent that is to play it; by default, the one that runs the top-level session. */
  readonly agent?: string;
  readonly tools: Toolset;
  /** What a worker or a reviewer is told besides the usual instructions. */
  readonly duties?: string;
  /** Finds the tools that are not Greenroom's own. That may take long, so it is done in the run, which can be stopped. */
  readonly moreTools?: (run: Run) => Promise<MoreTools>;
}

/** The tools of MCP servers. */
export interface MoreTools {
  readonly declared: Toolset;
  /** These can be called, but requests have no room for them. */
  readonly undeclared: Toolset;
  /** What the user has to hear of the tools that are missing. */
  readonly problems: readonly string[];
}

/** Each stored batch costs a sync. A crash loses at most this much of a response, which is then asked for again. */
const STORE_EVERY_MS = 750;
const SHOW_EVERY_MS = 30;

/** One attempt at a response while it streams: shown at once, and stored in batches. */
export class ResponseStream {
  private readonly received = { text: '', reasoning: '' };
  private unstored = { text: '', reasoning: '' };
  private readonly showing = new BatchTimer(SHOW_EVERY_MS, () => this.show());
  private readonly storing = new BatchTimer(STORE_EVERY_MS, () => this.store());

  constructor(
    private readonly run: Run,
    readonly step: number,
  ) {}

  add(kind: 'text' | 'reasoning', text: string): void {
    this.received[kind] += text;
    this.unstored[kind] += text;
    this.showing.touch();
    this.storing.touch();
  }

  /** Stops, and waits for the batches under way. With `keep`, what has not been stored yet is stored too. */
  async end(keep: boolean): Promise<void> {
    await this.showing.end(true);
    await this.storing.end(keep);
  }

  private show(): void {
    this.run.onStream({ session: this.run.session, step: this.step, ...this.received });
  }

  private async store(): Promise<void> {
    const batch = { type: 'response-streamed', step: this.step, ...this.unstored } as const;
    this.unstored = { text: '', reasoning: '' };
    await this.run.log.append(this.run.session, batch);
  }
}
