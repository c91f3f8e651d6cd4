/* What the hosts show of a round of review, and of who made each hunk. Plain data. Times are ISO 8601. */
import type { TaskLabel } from '../history/views';
import type { HunkView, ReviewDocument, StagedFileView } from '../views';

/** What ended the last round of review. */
export interface LastReview {
  readonly kind: 'comments' | 'flush';
  readonly at: string;
}

/** A run of lines that is new since the last review. Its `id` is its own, and decides nothing. */
export interface NewChange extends HunkView {
  /** The hunks of the whole review that hold it, which may be larger. None if the agent took a change back. */
  readonly within: readonly HunkView[];
}

/** A file as it differs from what the person last reviewed. A move is one of these, at its new path. */
export interface NewFile extends Pick<StagedFileView, 'path' | 'change' | 'kind' | 'added' | 'removed' | 'conflict'> {
  readonly movedFrom?: string;
  readonly hunks: readonly NewChange[];
}

/** What is new in a session since its last review, sorted by path. */
export interface RoundView {
  /** Absent before the first review, when all that is staged is new. */
  readonly since?: LastReview;
  readonly files: readonly NewFile[];
  /** How many hunks are pending that hold nothing new. */
  readonly olderPending: number;
}

/** A file as last reviewed, with what is new interleaved. */
export interface RoundDocument extends ReviewDocument {
  readonly since?: LastReview;
  readonly hunks: readonly (NewChange & ReviewDocument['hunks'][number])[];
}

/** One step that had a part in a hunk. */
export interface HunkOrigin {
  /** `command` is one of the agent's. `person` is a hand edit, a resolution, or a command in a staged terminal. */
  readonly kind: 'agent' | 'command' | 'person';
  /** A few words to show beside the hunk: "turn 2", "task 1 (Add a cache)", "turn 3 (claude)", "your edit". */
  readonly label: string;
  /** Which of the person's messages it answers, from 1. Absent for a guest's and a person's. */
  readonly turn?: number;
  readonly task?: TaskLabel;
  /** The worker, the hosted agent or the guest. */
  readonly agent?: string;
  /** The start of that turn's message. */
  readonly prompt?: string;
  readonly call?: { readonly name: string; readonly subject: string };
  /** The start of what the agent said with the call, or else last said before it in that turn. Plain text. */
  readonly words?: string;
  readonly place: string;
  readonly at: string;
}

/** The steps that made one hunk, oldest first. */
export interface HunkOrigins {
  readonly hunk: string;
  /** All of them in a few words, such as "turn 1, turn 3 and your edit". */
  readonly summary: string;
  readonly steps: readonly HunkOrigin[];
}
