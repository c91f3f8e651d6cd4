/* What the hosts show of the history. Plain data, like every view. Times are ISO 8601. */
import type { ModelRequest } from '../../agents/providers/model';
import type { Decision } from '../../events/decision-log';
import type { ModelChoice } from '../../events/messages';
import type { HitKind } from '../../events/traits';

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

/** A decision, with where and when it was made. */
export type DecisionView = Decision &
  InSession & {
    readonly place: string;
    readonly at: string;
    /** `agent`, a worker's or a reviewer's name, or a person's login name. */
    readonly by: string;
  };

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

/** A tool call of a hosted agent's. */
export interface HostedCall {
  /** Such as `claude`. */
  readonly agent: string;
  readonly name: string;
  readonly subject: string;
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
      /** Set if a hosted agent wrote it. */
      readonly call?: HostedCall;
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
  readonly kind: HitKind;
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
