/* What the hosts show. Everything here is plain data, so it can cross a thread, reach a webview or be printed as JSON. */
import type { FileMark } from '../../../../../shared/marks';
import type { CallKind } from '../../../../../shared/gates';
import type { PlanStep } from '../../../../../shared/plan';
import type { WorkspaceRoot } from '../events/files';
import type { AgentOffers } from '../events/hosted';
import type { ContextUse, ModelChoice, Usage } from '../events/messages';
import type { AgentView, ExecutionView, LaneView, LockView, PhaseView, TaskView } from '../tasks/views';

export type { PlanStep };
export type * from '../tasks/views';

/** Where a workspace and its history are. */
export interface WorkspaceInfo {
  readonly roots: readonly WorkspaceRoot[];
  /** The database's path, or the text that names another back end. */
  readonly store: string;
  /** The history ends with this process, and no other can see it. */
  readonly inMemory: boolean;
  /** What the user should hear on opening: a recovered flush, a store on a network folder. */
  readonly notices: readonly string[];
}

/** How a run ended. Stop, a budget and a lack of progress give `paused`; an open gate gives `waiting`. */
export type RunStatus = 'completed' | 'paused' | 'waiting' | 'failed';

/** `idle` has no run under way or to continue; `interrupted` lost its process mid-run; `damaged` cannot be read. */
export type SessionStatus = RunStatus | 'idle' | 'running' | 'interrupted' | 'damaged';

/** A session as lists show it. Times are ISO 8601. */
export interface SessionView {
  readonly id: string;
  readonly title: string;
  readonly status: SessionStatus;
  /** Why it is paused, failed or damaged. */
  readonly reason?: string;
  readonly updatedAt: string;
  readonly stagedFiles: number;
  /** How many of the staged files are in conflict. */
  readonly conflicts: number;
  /** The model has work left that Resume would continue. */
  readonly resumable: boolean;
  /** There is a flush to undo. */
  readonly undoable: boolean;
  /** The gate at which it is waiting; or the first at which one of its tasks is, even while others run. */
  readonly gate?: GateView;
  /** Its commands that are running in the background. */
  readonly background?: readonly { readonly id: string; readonly command: string }[];
  /** The agent's checklist. A list of sessions may leave out this and `planning`. */
  readonly plan?: readonly PlanStep[];
  /** Its present or last turn is in plan mode. */
  readonly planning?: true;
  /** Cleanup spares it. */
  readonly pinned: boolean;
  /** The session that it was forked from, which may have been deleted since. */
  readonly parent?: string;
  /** Set on the session of a worker or a reviewer, whose changes reach a review only through its task's merge. */
  readonly agent?: AgentView;
  /** The framework of the program that keeps it here, such as `LangGraph`. Greenroom shows it, and never runs it. */
  readonly source?: string;
  /** It has delegated tasks, and some may be `open` still. */
  readonly tasks?: 'open' | 'ended';
  /** The model of the last run. If a hosted agent ran it, the provider is `agent` and the model is the agent's name. */
  readonly model?: ModelChoice;
  /** The hosted agent of the last run. A list of sessions may leave it out. */
  readonly hosted?: HostedView;
  /** Its own, without its agents'. */
  readonly usage: Usage;
  /** How full the model's context was after its last response. Absent before the first, and just after a compaction. */
  readonly context?: ContextUse;
}

/** A hosted agent, with what it offers. To use a slash command, send `/NAME TEXT` as a message. */
export interface HostedView extends AgentOffers {
  readonly name: string;
  readonly title: string;
}

/** A question that blocks a session until a person answers it. */
export interface GateView {
  readonly id: string;
  readonly kind: CallKind | 'question' | 'task';
  /** The top-level session, which is the one to resume. */
  readonly session: string;
  /** The whole command line, tool call, URL or question; or a sentence that names the task, whose card has the rest. */
  readonly subject: string;
  /** The answers that the agent suggests. Only a question has the list, which may be empty. */
  readonly options?: readonly string[];
  /** Why a call is asked about. Where there is no sandbox, it says how to get one. */
  readonly why?: string;
  /** What "always allow" would allow: the command line, the tool, or the host. Only an outside call has one. */
  readonly permission?: string;
  /** The rules that would allow a command with other arguments too; none if no prefix can safely stand for it. */
  readonly rules?: readonly string[];
  /** Set if the gate is a task's, or that of a call or a question of its worker. `worker` is a session. */
  readonly task?: { readonly id: string; readonly owner: string; readonly worker: string };
  readonly createdAt: string;
}

/** A top-level session and all that works for it, at one moment. */
export interface MonitorView {
  readonly session: SessionView;
  /** Set if the session runs a workflow, or ran one. */
  readonly execution?: ExecutionView;
  /** Of the session's own tasks, in order. */
  readonly phases: readonly PhaseView[];
  readonly tasks: readonly TaskView[];
  /** The session's own first, then each task's worker and its reviewers. */
  readonly lanes: readonly LaneView[];
  readonly locks: readonly LockView[];
  readonly gates: readonly GateView[];
  /** Of every agent together. */
  readonly usage: Usage;
}

/** The last check of a session's accepted hunks. It is `out-of-date` once a flush would write something else. */
export interface VerificationView {
  readonly state: 'passed' | 'failed' | 'out-of-date';
  readonly command: string;
  /** Its start and its end, and how it ended. */
  readonly output: string;
  /** It failed with the pending hunks too, before a flush of everything. */
  readonly all?: true;
}

/** The result of a run. */
export interface RunOutcome {
  readonly session: string;
  readonly status: RunStatus;
  readonly reason?: string;
}

/** A file or a folder of the workspace, as a session sees it. */
export interface PathView {
  readonly path: string;
  readonly kind: 'file' | 'folder';
  readonly staged: boolean;
}

/** An error or a warning that the editor shows in one of the user's files. */
export interface Problem {
  readonly path: string;
  /** Both count from 1. */
  readonly line: number;
  readonly column: number;
  readonly severity: 'error' | 'warning';
  readonly message: string;
  /** Who reports it, such as `ts 2304`. */
  readonly source?: string;
}

/** What the user sends with a message: a file or some of its lines, unless it has a `kind`. */
export interface Attachment {
  /** `review` and `staged` quote `text` from the inline review or from a staged file. `problems` has the empty path. */
  readonly kind?: 'folder' | 'problems' | 'review' | 'staged';
  readonly text?: string;
  readonly problems?: readonly Problem[];
  /** A workspace path. */
  readonly path: string;
  /** From 1, inclusive. */
  readonly lines?: { readonly from: number; readonly to: number };
}

/** What the user says to the agent. */
export interface Prompt {
  readonly text: string;
  readonly attachments?: readonly Attachment[];
  readonly files?: readonly AttachedFile[];
  /** Starts a turn in plan mode, which reads and asks but stages nothing. */
  readonly plan?: boolean;
  /** The unsent comments that `text` holds, as `comments.prompt` gives them. */
  readonly comments?: readonly {
    readonly id: string;
    readonly where: string;
    readonly remarks: readonly { readonly id: string; readonly text: string }[];
  }[];
}

/** An image or a text that comes from outside the workspace, such as a pasted screenshot. Its content says which. */
export interface AttachedFile {
  readonly name: string;
  /** Where it was read, as given and with links followed. Its name alone may not show that it is a secret. Never stored. */
  readonly sources?: readonly string[];
  readonly bytes: Uint8Array;
}

/** An image in a message or a result. `images.bytes` gives its content. */
export interface ImageView {
  readonly hash: string;
  readonly mediaType: string;
  readonly name?: string;
  readonly width?: number;
  readonly height?: number;
}

/** One row of a conversation. Its id is stable, so a newer item replaces an older one with the same id. */
export type TranscriptItem = {
  readonly id: string;
  /** Names the event behind it, to fork from or to see the request of. Absent until the item is stored. */
  readonly place?: string;
} & (
  | {
      readonly kind: 'user';
      readonly text: string;
      readonly attachments: readonly Attachment[];
      readonly images?: readonly ImageView[];
      /** Sent during a run, and waiting for the next step. */
      readonly queued: boolean;
      /** It started a turn in plan mode. */
      readonly planning?: true;
      /** The agent that sent it, if the user did not. */
      readonly agent?: string;
    }
  | {
      readonly kind: 'assistant';
      /** Markdown. */
      readonly text: string;
      readonly reasoning: string;
      /** `cut` was stopped or interrupted before its end. */
      readonly state: 'streaming' | 'complete' | 'cut';
    }
  | {
      readonly kind: 'tool';
      /** The guest that made the call, if it was not our own agent. */
      readonly agent?: string;
      readonly name: string;
      /** What it acts on, in a few words: a path, a pattern. */
      readonly subject: string;
      /** Only a command or a `delegate` call is ever `running`. A command's output is then the end of what it has printed so far. */
      readonly state: 'pending' | 'running' | 'done' | 'failed';
      readonly output: string;
      readonly images?: readonly ImageView[];
      /** The workspace paths that it staged a change to. */
      readonly changed: readonly string[];
      /** Set on a `delegate` call that failed because some of its tasks were not merged. */
      readonly hasUnmergedTasks?: true;
      /** The checklist that an `update_plan` call has set. */
      readonly steps?: readonly PlanStep[];
      /** What the user said to an `ask_user` call, from the moment that they said it. */
      readonly answer?: string;
      /** For a command that was started in the background: the end of its output, and how it ended once it has. */
      readonly background?: { readonly printed: string; readonly outcome?: string };
    }
  | ({ readonly kind: 'notice' } & Notice)
);

/** What a conversation says of something that is no message. */
export interface Notice {
  readonly level: 'info' | 'error';
  readonly text: string;
  /** Set on those that a host may want to draw in a way of their own. */
  readonly topic?: 'retry' | 'compaction' | 'real-files' | 'rules';
}

/** Which part of a conversation to read; by default the latest. */
export interface TranscriptQuery {
  /** The place at which it ends. */
  readonly before?: string;
  /** Instead of `before`: a place near its middle. */
  readonly around?: string;
  /** About how many items. */
  readonly limit?: number;
}

/** A part of a conversation, oldest first. */
export interface TranscriptPage {
  readonly items: readonly TranscriptItem[];
  /** Pass it as `before` for the page before this one. Absent on the first page. */
  readonly earlier?: string;
  /** Pass it as `around` for a page that overlaps this one's end. Only on a page `around` a place, short of the latest. */
  readonly later?: string;
}

/** One change to decide on. Its id stays valid while other hunks are decided, and never names another change. */
export interface HunkView {
  readonly id: string;
  readonly state: 'pending' | 'accepted';
  /** Where it starts, from 1, in the file as accepted so far. */
  readonly line: number;
  readonly added: number;
  readonly removed: number;
  /** It is a move's new name. Accepting one of the file's edits accepts it too, and rejecting it rejects them. */
  readonly move?: true;
}

/** A path with staged changes, merged with whatever the user has done to it since. A move is one, at its new path. */
export interface StagedFileView {
  /** Relative, with `/`. In a multi-root workspace it starts with the root's name. */
  readonly path: string;
  readonly change: 'added' | 'modified' | 'deleted' | 'moved';
  readonly kind: 'file' | 'folder' | 'link';
  readonly added: number;
  readonly removed: number;
  /** In the file's order. */
  readonly hunks: readonly HunkView[];
  /** Also set where a move is shown as two files, because one of its paths has another file before or after it. */
  readonly movedFrom?: string;
  /** A program wrote it, so all that is pending in it is one hunk, whose lines are shown only on request. */
  readonly folded?: 'lockfile' | 'generated';
  readonly marks: readonly FileMark[];
  /** Why the user's changes and the staged ones cannot be merged. */
  readonly conflict?: string;
  /** The other sessions that stage this path. */
  readonly alsoStagedBy: readonly { readonly id: string; readonly title: string }[];
}

/** A session's staged changes, sorted by path. */
export interface ReviewView {
  readonly files: readonly StagedFileView[];
  /** Hunks since the last flush. "3 of 11 reviewed" is `accepted + rejected` of all three. */
  readonly pending: number;
  readonly accepted: number;
  readonly rejected: number;
  readonly verification?: VerificationView;
  /** The paths with staged changes that the user's files have too, for now. Those changes make no hunks. */
  readonly held?: readonly string[];
  /** The step that an undo would take back, such as "rejecting 2 changes in a.txt". */
  readonly lastStep?: string;
}

/** One line of the inline review. */
export interface ReviewLine {
  /** `note` describes a change that has no lines, such as a binary file, a folder or a mode. */
  readonly kind: 'context' | 'removed' | 'added' | 'note';
  /** Without a line ending. */
  readonly text: string;
  readonly oldNumber?: number;
  readonly newNumber?: number;
  /** The `[start, end)` character ranges that differ from the other side of its hunk. */
  readonly words?: readonly (readonly [number, number])[];
  /** The ranges of characters that cannot be seen, and that are no ordinary part of an emoji or a script. */
  readonly invisible?: readonly (readonly [number, number])[];
}

/** One version of a picture. `review.image` gives its bytes. */
export interface ReviewImage {
  readonly hash: string;
  readonly mediaType: string;
  readonly width: number;
  readonly height: number;
  readonly size: number;
}

/** A staged file as one document: what is accepted so far, with each pending hunk's lines interleaved. */
export interface ReviewDocument extends Pick<StagedFileView, 'path' | 'movedFrom' | 'folded' | 'marks'> {
  readonly images?: { readonly before?: ReviewImage; readonly after?: ReviewImage };
  readonly lines: readonly ReviewLine[];
  /** Each covers `lines[start]` up to but not including `lines[end]`. An accepted deletion covers none. */
  readonly hunks: readonly (HunkView & { readonly start: number; readonly end: number })[];
  readonly conflict?: string;
}

/** One side of a path's overlay. `conflict` is the user's and the agent's versions merged, with conflict markers. */
export type FileVersion = 'base' | 'accepted' | 'staged' | 'conflict';

/** A version of a file, for showing and editing. */
export interface FileText {
  /** Decoded and without a BOM. For what is not text: a sentence that describes it. */
  readonly text: string;
  readonly editable: boolean;
  /** Names this content. Saving with it merges around whatever changed in between. */
  readonly revision: string;
}

/** A point that a session can go back to. */
export interface CheckpointView {
  readonly id: string;
  readonly label: string;
  readonly reason: 'turn' | 'flush' | 'error' | 'manual' | 'restore' | 'reject' | 'task' | 'command';
  /** For one after a turn, the first few paths that the turn changed. */
  readonly files: readonly string[];
  readonly createdAt: string;
}

/** What `doctor` found and did. */
export interface DoctorReport {
  readonly agents: readonly { readonly name: string; readonly installed: boolean; readonly advice?: string }[];
  readonly ok: boolean;
  readonly store: string;
  readonly problems: readonly string[];
  /** Risks that are not damage. */
  readonly warnings: readonly string[];
  /** Whether the agent's commands can be confined on this machine; if not, how to change that. */
  readonly sandbox: { readonly works: boolean; readonly advice?: string };
  /** Where the damaged original now is, if the store was rebuilt from what was readable. */
  readonly keptAside?: string;
}
