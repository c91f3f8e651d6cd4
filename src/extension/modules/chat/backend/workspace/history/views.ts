/*
 * The project's memory. All of it is a view of the log and its blobs, and nothing here writes the working tree.
 *
 * A point is a place id, as checkpoints, transcript items and search hits have, or a session's id for its present.
 * A deleted session never shows; what a fork inherited from it shows under the fork. Times are ISO 8601.
 */
import type { ModelRequest } from '../../agents/providers/model';
import type { ModelChoice } from '../../events/messages';

/** Time travel, provenance and search. */
export interface History {
  /**
   * Starts a session with everything up to and including `point`, and returns its id. It runs nothing. A user's
   * message is included and left unanswered; a response comes with the results that its calls had. A point in a
   * worker's or a reviewer's session is refused.
   */
  fork(point: string, title?: string): Promise<string>;
  /** What restoring a checkpoint would do. */
  previewRestore(checkpoint: string): Promise<RestorePreview>;
  /** After a restore: stages, as pending hunks, the reversal of the flushes that its preview lists. */
  stageReversal(checkpoint: string): Promise<ReversalOutcome>;

  /** The files that differ between two points, sorted by path. */
  compare(from: string, to: string): Promise<ComparedFile[]>;
  /** Both sides of a file that `compare` lists. */
  compareFile(from: string, to: string, path: string): Promise<ComparedTexts>;
  /** The same differences as a patch for `git apply`. */
  comparePatch(from: string, to: string): Promise<Uint8Array>;

  /** The files that flushes wrote, everywhere or at and under `path`, newest first. */
  artifacts(path?: string): Promise<ArtifactView[]>;
  /** A version as `after`, and as `before` the version `from`, or else what its flush replaced. */
  artifactTexts(artifact: string, from?: string): Promise<ComparedTexts>;
  /** The same two sides as a patch. */
  artifactPatch(artifact: string, from?: string): Promise<Uint8Array>;
  artifactBytes(artifact: string): Promise<Uint8Array>;
  /** Stages a version at its path, for review. False if the session already sees exactly that. */
  restage(artifact: string, session: string): Promise<boolean>;

  /** Newest first. */
  decisions(filter?: DecisionFilter): Promise<DecisionView[]>;
  decisionsMarkdown(filter?: DecisionFilter): Promise<string>;

  /** Where a line, counted from 1, of the user's present file came from. `path` is a workspace path. */
  why(path: string, line: number): Promise<LineOrigin>;
  /** The messages, decisions and file names that have all of the words, best first; 50 at most by default. */
  search(words: string, options?: { readonly limit?: number }): Promise<HistoryHit[]>;
  /** What was sent for the response at `place`. */
  request(place: string): Promise<RequestView>;
}

/** The session under which something shows. */
export interface InSession {
  readonly session: string;
  /** The session's; for an agent's, that of the top-level session that it works for. */
  readonly title: string;
  /** The worker or the reviewer, such as `worker-2`, or a guest. Absent for a top-level session's own agent. */
  readonly agent?: string;
}

/** The task that something was done for. */
export interface TaskLabel {
  /** Such as `2.1`. */
  readonly id: string;
  readonly phase: string;
  /** Its goal on one short line. */
  readonly title: string;
}

/** What a restore changes. */
export interface RestorePreview {
  readonly session: string;
  readonly label: string;
  /** `dropped` is staged only now, `restored` only at the checkpoint; `changed` differs in text or in decisions. */
  readonly files: readonly { readonly path: string; readonly effect: 'dropped' | 'restored' | 'changed' }[];
  /** How many of the user's messages and the model's responses leave the conversation, and how many come back. */
  readonly messages: { readonly dropped: number; readonly restored: number };
  /** The session's flushes since then that were not undone, oldest first. A restore leaves them on the disk. */
  readonly flushes: readonly { readonly place: string; readonly at: string; readonly paths: readonly string[] }[];
}

/** What became of a reversal. A path in conflict is left as it was, and the others are staged all the same. */
export interface ReversalOutcome {
  readonly staged: readonly string[];
  readonly conflicts: readonly string[];
  /** For each conflict, a sentence on what is wrong and what to do. */
  readonly explanations: readonly string[];
}

/** A file that differs between two points. */
export interface ComparedFile {
  readonly path: string;
  readonly change: 'added' | 'modified' | 'deleted';
}

/** Two sides of a file, decoded. An absent side is undefined; what is not text is a sentence that describes it. */
export interface ComparedTexts {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

/** A file as one flush wrote it. */
export interface ArtifactView extends InSession {
  readonly id: string;
  readonly path: string;
  /** Counts this path's versions from 1. Unlike `id`, it shifts when a session is deleted. */
  readonly version: number;
  /** SHA-256. */
  readonly hash: string;
  readonly size: number;
  /** The worker that last changed the file, or `agent` for the session's own. */
  readonly agent: string;
  readonly task?: TaskLabel;
  /** Of the flush. */
  readonly place: string;
  readonly at: string;
  readonly undone: boolean;
}

/** A choice by an agent or by a person. */
export type DecisionView = InSession & {
  readonly place: string;
  readonly at: string;
  /** `agent`, a worker's or a reviewer's name, or a person's login name. */
  readonly by: string;
  /** What was decided on: the decision's title, the command line, the task, or the rejected hunks as `path:line`. */
  readonly subject: string;
} & (
    | {
        readonly kind: 'decision';
        readonly choice: string;
        /** Empty for the technical decisions of a report. */
        readonly reasoning: string;
        readonly alternatives: readonly string[];
      }
    | { readonly kind: 'approval' | 'denial'; readonly comment?: string }
    | {
        readonly kind: 'rejection';
        readonly hunks: readonly { readonly path: string; readonly line: number }[];
        readonly comment?: string;
      }
  );

/** Which decisions to list. All that is given must hold. */
export interface DecisionFilter {
  readonly kind?: DecisionView['kind'];
  /** Its own, its agents', and those that it inherited as a fork. */
  readonly session?: string;
  /** Rejections at or under this workspace path, and other decisions that name it or whose turn changed it. */
  readonly path?: string;
  /** Each must occur, whatever its case and accents. */
  readonly words?: string;
  /** A date or a time. */
  readonly since?: string;
}

/** Who wrote a line. */
export type LineOrigin = {
  readonly path: string;
  readonly line: number;
  readonly text: string;
} & (
  | (InSession & {
      readonly author: 'agent';
      /** Set if a worker wrote it. */
      readonly task?: TaskLabel;
      /** Where the agent staged the line; or where its task was merged, if the worker's session is deleted. */
      readonly place: string;
      /** False if a restore has taken `place` out of the conversation. */
      readonly inConversation: boolean;
      /** The user's last message before that, in the top-level session; or the goal of its workflow. */
      readonly prompt: string;
      /** Those of that turn and of the task, oldest first. */
      readonly decisions: readonly DecisionView[];
      /** Those of the turns before it. */
      readonly earlierDecisions: readonly DecisionView[];
      /** The id of the version that brought the line. */
      readonly artifact: string;
      readonly flushedAt: string;
    })
  | { readonly author: 'none'; readonly explanation: string }
);

/** Something that a search found. */
export interface HistoryHit extends InSession {
  /** `Sessions.transcript(session, { before: place })` ends with it; for a rejection's reason, where it was given. */
  readonly place: string;
  /** False if a restore has taken it out of the conversation. To read it there, fork from `place`. */
  readonly inConversation: boolean;
  readonly kind: 'prompt' | 'response' | 'files' | 'decision' | 'report' | 'review' | 'comment';
  readonly at: string;
  /** On one line. */
  readonly snippet: string;
  /** The `[start, end)` ranges of `snippet` that matched. */
  readonly highlights: readonly (readonly [number, number])[];
}

/** One step's request, before it was put into its provider's format. */
export interface RequestView extends ModelRequest {
  readonly model: ModelChoice;
}
