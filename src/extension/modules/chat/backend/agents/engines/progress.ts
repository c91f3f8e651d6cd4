import { RecentMap } from '../../../../../../shared/maps';
import { hashOf } from '../../events/blob';
import type { Message } from '../../events/messages';
import type { WorkingState } from '../../events/working-state';
import { FailedReplies, type ReplyFault } from './failed-replies';

/** A step, or a file's content, is old once it has been seen this often. A run pauses after too many old ones in a row. */
const OLD_AFTER = 2;
const MOST_OLD_STEPS = 5;
const MOST_OLD_EDITS = 3;
const MOST_FAILED_STEPS = 10;
/** A summary that follows another within this many steps, with nothing staged in between, is futile. */
const FUTILE_SUMMARY_STEPS = 3;
const MOST_FUTILE_SUMMARIES = 3;
const REMEMBERED = 1000;
const OUTPUT_ID = /under the id \S+/g;

/** Counts how often it has been given each of the latest keys. */
class Tally {
  private readonly counts = new RecentMap<number>(REMEMBERED);

  /** Returns how often it had been given `key` before. */
  add(key: string): number {
    const count = this.counts.get(key) ?? 0;
    this.counts.set(key, count + 1);
    return count;
  }
}

/**
 * Notices a run that has stopped getting anywhere. It asks whether a step brought anything new, and looks for no
 * pattern. So a cycle of any length or order counts, and polling whose output changes does not.
 */
export class ProgressMonitor {
  private steps = new Tally();
  private readonly edits = new Tally();
  private readonly streaks = { oldSteps: 0, oldEdits: 0, failures: 0, futileSummaries: 0 };
  private readonly failedReplies = new FailedReplies();
  private stepsSinceSummary = Infinity;

  /** Takes in a response with its results, and the overlay on both sides of them. Returns why to pause, if it is time to. */
  afterStep(
    messages: readonly Message[],
    before: WorkingState['overlay'],
    after: WorkingState['overlay'],
    fault: ReplyFault | undefined,
  ): string | undefined {
    const { streaks } = this;
    const edit = editBetween(before, after);
    this.stepsSinceSummary++;
    if (edit !== undefined) {
      streaks.oldEdits = this.edits.add(edit) >= OLD_AFTER ? streaks.oldEdits + 1 : 0;
      streaks.futileSummaries = 0;
      // What was read before may read differently now.
      this.steps = new Tally();
    }
    const tooManyFaults = this.failedReplies.add(fault);
    // A failed reply differs every time, and must not pass for something new between steps that repeat.
    if (fault !== undefined) return tooManyFaults;

    const { calls, results } = signaturesOf(messages);
    const [callsBefore, stepsBefore] = [this.steps.add(calls), this.steps.add(calls + results)];
    streaks.oldSteps = stepsBefore >= OLD_AFTER ? streaks.oldSteps + 1 : 0;
    const isPolling = callsBefore > 0 && stepsBefore === 0;
    const succeeded = messages.some((message) => message.role === 'tool' && !message.failed);
    streaks.failures = succeeded || isPolling || edit !== undefined ? 0 : streaks.failures + 1;

    if (streaks.oldEdits >= MOST_OLD_EDITS) return stuck('its edits flip back and forth');
    if (streaks.oldSteps >= MOST_OLD_STEPS) return stuck('it repeats the same calls and gets the same results');
    return streaks.failures >= MOST_FAILED_STEPS ? stuck(`its last ${MOST_FAILED_STEPS} steps all failed`) : undefined;
  }

  /** Takes in a summary of the context. Returns why to pause, if it is time to. */
  afterSummary(): string | undefined {
    const { streaks } = this;
    streaks.futileSummaries = this.stepsSinceSummary <= FUTILE_SUMMARY_STEPS ? streaks.futileSummaries + 1 : 0;
    this.stepsSinceSummary = 0;
    return streaks.futileSummaries >= MOST_FUTILE_SUMMARIES
      ? stuck('its context fills up right after each summary, and nothing changes')
      : undefined;
  }
}

function stuck(how: string): string {
  return `The agent is making no progress: ${how}. Send it a hint, or resume.`;
}

/** A step's calls and their results, without what differs every time: ids, and the prose around a call. */
function signaturesOf(messages: readonly Message[]): { calls: string; results: string } {
  const parts = messages.flatMap((message) => (message.role === 'assistant' ? message.parts : []));
  const calls = parts.flatMap((part) => (part.type === 'tool-call' ? [part.name, part.input] : []));
  const results = messages.flatMap((message) =>
    message.role === 'tool'
      ? [message.output.replace(OUTPUT_ID, ''), ...(message.images ?? []).map(({ bytes }) => hashOf(bytes))]
      : [],
  );
  return { calls: hashOf(JSON.stringify(calls.length > 0 ? calls : parts)), results: hashOf(JSON.stringify(results)) };
}

/** A hash of the paths whose staged content differs between two overlays, and of what they now hold; undefined if none does. */
function editBetween(before: WorkingState['overlay'], after: WorkingState['overlay']): string | undefined {
  if (before === after) return undefined;
  const paths = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
  );
  const stagedIn = (overlay: WorkingState['overlay'], path: string): string =>
    JSON.stringify([path, overlay.get(path)?.staged ?? overlay.has(path)]);
  const changed = paths.filter((path) => stagedIn(before, path) !== stagedIn(after, path));
  const contents = changed.sort().map((path) => stagedIn(after, path));
  return contents.length === 0 ? undefined : hashOf(contents.join());
}
