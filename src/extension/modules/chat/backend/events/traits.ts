/* What each type of event means to the code that reads a log. An event that has no row here does not compile. */
import { pathsOfAnchor } from './comments';
import type { EventOf, EventType, Logged, SessionEvent } from './events';
import { frameworkMessagesOf, type FrameworkEvent } from './framework-events';
import { messageText } from './messages';
import {
  approvedByPerson,
  attachedTo,
  pathsOf,
  pathsOfWork,
  portableEntry,
  portableModel,
  portableStep,
  portableWork,
  renamedWork,
  withFrom,
  withoutLocations,
  withPortableModel,
  type EventPaths,
  type SessionRenamer,
} from './portable';
import type { SessionKind } from './session-kind';

interface Traits<Event> {
  /** The kinds of session whose log may hold it. */
  readonly in: readonly SessionKind['kind'][];
  readonly readBy: readonly Reader[];
  /** How `search` and `recall` find it and show it. */
  readonly search?: SearchTraits<Event>;
  /** The workspace paths in it. An import refuses any that leads out of the workspace, so every row must say. */
  readonly paths: ((event: Event) => EventPaths) | null;
  /** Renames the sessions that it points at, since an import may have to give them other ids. */
  readonly links?: (event: Event, rename: SessionRenamer) => Event;
  /** Takes out what holds only on the machine that stored it. See `portable.ts`. */
  readonly export?: (event: Event) => Event;
  /** It does not count as working on the session, and so does not move that up the list. */
  readonly housekeeping?: true;
}

/** A view that reads only some types of event from the store. */
type Reader =
  /** It makes an item of the transcript, and so counts towards the length of a page. */
  | 'transcript'
  /** The transcript needs it, but it mostly changes another event's item. */
  | 'transcript-detail'
  /** It becomes part of the model's next request. */
  | 'request'
  /** It may be an entry of the list of decisions. */
  | 'decisions'
  /** `foldDelegation` looks at it. */
  | 'delegation'
  /** An agent turns from one thing to another at it. There are a few for each run, gate and task. */
  | 'milestones'
  /** A milestone that a supervisor stores in a worker's log, between that worker's runs. */
  | 'supervision'
  /** Only a run stores it, so it shows how long an interrupted run lasted. */
  | 'signs-of-life';

/** What a search hit is. */
export type HitKind = 'prompt' | 'response' | 'files' | 'decision' | 'report' | 'review' | 'comment';

interface SearchTraits<Event> {
  /** The texts that the event is found by. */
  readonly texts: (event: Event) => readonly (string | undefined)[];
  readonly kind: HitKind | ((event: Event) => HitKind);
  /** How `recall` tells the model where a hit comes from. */
  readonly source: string;
}

const ANY = ['chat', 'agent', 'framework'] as const;
const OURS = ['chat', 'agent'] as const;

const frameworkSearch: SearchTraits<FrameworkEvent> = {
  kind: (event) => (frameworkMessagesOf(event).some(({ role }) => role === 'assistant') ? 'response' : 'prompt'),
  source: "Another program's conversation",
  texts: (event) =>
    frameworkMessagesOf(event).map((each) =>
      each.role === 'user' || each.role === 'assistant' ? each.text : undefined,
    ),
};

const traits = {
  // Sessions and checkpoints
  'session-created': { in: ANY, readBy: [], paths: null },
  'session-forked': {
    in: OURS,
    readBy: ['transcript', 'delegation'],
    paths: ({ work }) => pathsOfWork(work),
    links: (event, rename) => ({ ...withFrom(event, rename), work: renamedWork(event.work, rename) }),
    export: (event) => ({ ...event, model: event.model && portableModel(event.model), work: portableWork(event.work) }),
  },
  'session-renamed': { in: ANY, readBy: [], paths: null, housekeeping: true },
  'session-pinned': { in: ANY, readBy: [], paths: null, housekeeping: true },
  'session-hidden': { in: ['chat', 'framework'], readBy: [], paths: null, housekeeping: true },
  'checkpoint-made': { in: OURS, readBy: [], paths: ({ files }) => ({ written: files }) },
  'checkpoint-restored': {
    in: ['chat'],
    readBy: ['transcript', 'delegation'],
    paths: ({ work }) => pathsOfWork(work),
    links: (event, rename) => ({ ...event, work: renamedWork(event.work, rename) }),
    export: (event) => ({ ...event, work: portableWork(event.work) }),
  },
  lost: { in: ANY, readBy: ['transcript'], paths: null },

  // The conversation
  'message-queued': { in: OURS, readBy: [], paths: ({ message }) => ({ read: attachedTo([message]) }) },
  'messages-sent': {
    in: OURS,
    readBy: ['transcript', 'request'],
    search: {
      kind: 'prompt',
      source: 'The user',
      texts: ({ messages }) =>
        messages.flatMap((each) => (each.from === 'user' ? [messageText(each), ...attachedTo([each])] : [])),
    },
    paths: ({ messages }) => ({ read: attachedTo(messages) }),
  },
  'guidance-given': { in: OURS, readBy: ['transcript', 'request'], paths: null },
  'plan-updated': { in: OURS, readBy: ['transcript-detail'], paths: null },
  'response-streamed': { in: OURS, readBy: ['transcript-detail', 'signs-of-life'], paths: null },
  'response-finished': {
    in: OURS,
    readBy: ['transcript', 'request', 'signs-of-life'],
    search: {
      kind: 'response',
      source: 'The agent',
      texts: ({ parts }) => parts.map((part) => (part.type === 'text' ? part.text : undefined)),
    },
    paths: null,
    export: withPortableModel,
  },
  'response-discarded': { in: OURS, readBy: ['transcript', 'signs-of-life'], paths: null },
  'request-retried': { in: OURS, readBy: ['transcript', 'signs-of-life'], paths: null, export: withoutLocations },
  'call-finished': {
    in: OURS,
    readBy: ['transcript', 'request'],
    search: { kind: 'files', source: 'Files changed', texts: ({ changed }) => changed },
    paths: ({ changed, caller }) => ({
      written: changed,
      read: caller.kind === 'guest' ? attachedTo(caller.told) : [],
    }),
  },
  'output-dropped': { in: OURS, readBy: ['transcript'], paths: null, links: withFrom },
  'context-summarised': { in: OURS, readBy: ['transcript'], paths: null, links: withFrom },

  // Commands
  'call-started': { in: OURS, readBy: ['transcript-detail', 'signs-of-life'], paths: null },
  'command-printed': { in: OURS, readBy: ['transcript-detail', 'signs-of-life'], paths: null },
  'command-ended': { in: OURS, readBy: [], paths: null },
  'background-started': { in: OURS, readBy: ['transcript-detail'], paths: null },
  'background-printed': { in: OURS, readBy: ['transcript-detail'], paths: null },
  'background-stop-requested': { in: OURS, readBy: [], paths: null },
  'background-ended': { in: OURS, readBy: ['transcript-detail'], paths: null },
  'real-files-changed': {
    in: OURS,
    readBy: ['transcript'],
    paths: ({ paths, lost }) => ({ written: paths, read: lost }),
  },
  'real-files-restored': { in: OURS, readBy: [], paths: null },
  verified: {
    in: OURS,
    readBy: [],
    paths: null,
    // A check that passed elsewhere shows as out of date.
    export: (event) => ({ ...event, fingerprint: '' }),
  },

  // Gates and decisions
  'gate-opened': {
    in: OURS,
    readBy: ['transcript-detail', 'milestones', 'supervision'],
    paths: null,
    // `why` may say what this machine lacks.
    export: (event) => ({ ...event, why: undefined }),
  },
  'gate-answered': {
    in: OURS,
    readBy: ['transcript', 'decisions', 'milestones'],
    search: { kind: 'comment', source: 'The user, at a gate', texts: ({ comment }) => [comment] },
    paths: null,
    // An answer holds only for the question with its hash, so an approval that was not used is asked for again.
    export: (event) => (event.approved ? { ...event, hash: '' } : event),
  },
  'decision-recorded': {
    in: OURS,
    readBy: ['decisions'],
    search: {
      kind: 'decision',
      source: 'Decision',
      texts: ({ title, choice, reasoning, alternatives }) => [title, choice, reasoning, ...alternatives],
    },
    paths: null,
  },

  // Runs
  'run-started': {
    in: OURS,
    readBy: ['transcript-detail', 'milestones', 'signs-of-life'],
    paths: null,
    // No text from an archive may become part of a system prompt.
    export: (event) => ({ ...withPortableModel(event), outset: undefined }),
  },
  'tools-added': { in: OURS, readBy: ['transcript-detail', 'signs-of-life'], paths: null, export: withoutLocations },
  'stop-requested': { in: OURS, readBy: [], paths: null },
  'run-ended': { in: OURS, readBy: ['transcript', 'milestones'], paths: null, export: withoutLocations },

  // Hosted agents
  'agent-started': {
    in: OURS,
    readBy: ['transcript-detail', 'signs-of-life'],
    paths: null,
    // An archive must not pick one of the sessions that an agent has on this machine.
    export: (event) => ({ ...withoutLocations(event), id: '', folder: '' }),
  },
  'agent-offered': { in: OURS, readBy: [], paths: null },
  'agent-mode-chosen': {
    in: OURS,
    readBy: [],
    paths: null,
    // A mode may let the agent act without asking, which is for the person at the other end to choose.
    export: (event) => ({ ...event, mode: '' }),
  },

  // The overlay and its review
  'overlay-changed': {
    in: OURS,
    readBy: [],
    paths: ({ entries }) => ({ written: pathsOf(entries) }),
    export: (event) => ({ ...event, entries: event.entries.map(portableEntry) }),
  },
  'files-seen': { in: OURS, readBy: [], paths: ({ files }) => ({ read: pathsOf(files) }) },
  'hunks-decided': {
    in: OURS,
    readBy: ['decisions'],
    search: { kind: 'comment', source: 'The user, rejecting a change', texts: ({ reason }) => [reason] },
    paths: ({ hunks }) => ({ written: pathsOf(hunks) }),
  },
  'review-step': { in: OURS, readBy: [], paths: null },
  'review-step-undone': { in: OURS, readBy: [], paths: null },

  // Comments. A search finds one by the message that sent it, so that `recall` never shows the agent a draft.
  'comment-added': { in: ['chat'], readBy: [], paths: ({ anchor }) => ({ written: pathsOfAnchor(anchor) }) },
  'comment-written': { in: ['chat'], readBy: [], paths: null },
  'comment-deleted': { in: ['chat'], readBy: [], paths: null },
  'comment-resolved': { in: ['chat'], readBy: [], paths: null },
  'comments-sent': { in: ['chat'], readBy: [], paths: null },

  // Flushes
  'flush-started': {
    in: ['chat'],
    readBy: [],
    paths: ({ steps, entries }) => ({ written: pathsOf([...steps, ...entries]) }),
    export: (event) => ({ ...event, steps: event.steps.map(portableStep), entries: event.entries.map(portableEntry) }),
  },
  'flush-committed': {
    in: OURS,
    readBy: ['transcript'],
    paths: ({ written, leftAlone }) => ({ written: [...written, ...leftAlone] }),
    // Its undo would write originals that nobody at the other end has seen.
    export: (event) => ({ ...event, imported: true }),
  },
  'flush-rolled-back': { in: OURS, readBy: [], paths: ({ leftAlone }) => ({ written: leftAlone }) },

  // Branches and commits
  'branches-noted': { in: ['chat'], readBy: [], paths: null, housekeeping: true },
  'git-commit-requested': {
    in: ['chat'],
    readBy: [],
    paths: null,
    // An archive must not word a commit that is made in the name of whoever imports it.
    export: (event) => ({ ...event, flushes: [], message: '' }),
  },
  'git-hook-edited': {
    in: ['chat'],
    readBy: [],
    paths: ({ steps }) => ({ written: pathsOf(steps) }),
    // It must not add to a commit of a flush that is made at the other end.
    export: (event) => ({ ...event, flushes: [], steps: event.steps.map(portableStep) }),
  },
  'git-committed': { in: ['chat'], readBy: ['transcript'], paths: ({ paths }) => ({ written: paths }) },

  // Tasks, in their supervisor's log
  'tasks-delegated': {
    in: OURS,
    readBy: ['transcript-detail', 'delegation', 'milestones'],
    paths: null,
    export: (event) => ({ ...event, tasks: event.tasks.map(approvedByPerson) }),
  },
  'task-added': {
    in: OURS,
    readBy: ['transcript', 'delegation'],
    paths: null,
    export: (event) => ({ ...event, spec: approvedByPerson(event.spec) }),
  },
  'task-started': {
    in: OURS,
    readBy: ['transcript', 'delegation', 'signs-of-life'],
    paths: null,
    links: (event, rename) => ({ ...event, worker: rename.newAgent(event.worker) }),
  },
  'paths-locked': { in: OURS, readBy: ['delegation'], paths: ({ paths }) => ({ written: paths }) },
  'lock-awaited': { in: OURS, readBy: ['delegation', 'milestones'], paths: ({ path }) => ({ written: [path] }) },
  'locks-released': {
    in: OURS,
    readBy: ['transcript', 'delegation', 'milestones'],
    paths: ({ paths }) => ({ written: paths }),
  },
  'task-ended': {
    in: OURS,
    readBy: ['transcript', 'decisions', 'delegation'],
    paths: ({ changed }) => ({ written: changed }),
  },
  'workflow-blocked': { in: OURS, readBy: ['delegation'], paths: null },
  'delegation-ended': { in: OURS, readBy: ['delegation', 'milestones'], paths: null },

  // Tasks, in a worker's or a reviewer's log
  'agent-restarted': {
    in: OURS,
    readBy: ['transcript', 'milestones', 'supervision'],
    paths: null,
    export: withoutLocations,
  },
  'report-submitted': {
    in: OURS,
    readBy: ['transcript', 'decisions'],
    search: {
      kind: 'report',
      source: 'Report',
      texts: ({ report }) => [report.changes, report.decisions, report.evidence, report.deviations],
    },
    paths: null,
  },
  'task-checked': { in: OURS, readBy: ['transcript', 'milestones', 'supervision'], paths: null },
  'review-started': {
    in: OURS,
    readBy: ['milestones', 'supervision'],
    paths: null,
    links: (event, rename) => ({ ...event, reviewer: rename.newAgent(event.reviewer) }),
  },
  'review-submitted': {
    in: OURS,
    readBy: ['transcript', 'milestones'],
    search: { kind: 'review', source: 'Review', texts: ({ review }) => [review.comments] },
    paths: null,
  },

  // Frameworks. The `path` of `thread-writes` is a task's place in a graph, and no file's.
  'item-added': { in: ['framework'], readBy: ['transcript'], search: frameworkSearch, paths: null },
  'item-popped': { in: ['framework'], readBy: ['transcript'], paths: null },
  'thread-text': { in: ['framework'], readBy: [], paths: null },
  'thread-list': { in: ['framework'], readBy: ['transcript'], search: frameworkSearch, paths: null },
  'thread-checkpoint': { in: ['framework'], readBy: [], paths: null },
  'thread-writes': { in: ['framework'], readBy: [], paths: null },
} satisfies { readonly [Type in EventType]: Traits<EventOf<Type>> };

/** The traits of a type of event. Its functions must be given only events of that type. */
export function traitsOf(type: EventType): Traits<SessionEvent> {
  return traits[type] as Traits<SessionEvent>;
}

type TypeReadBy<Name extends Reader, Type = EventType> = Type extends keyof typeof traits
  ? Name extends (typeof traits)[Type]['readBy'][number]
    ? Type
    : never
  : never;

/** The events that a reader is given. A `switch` over them stops compiling when the table adds one. */
export type EventReadBy<Name extends Reader> = Logged<EventOf<TypeReadBy<Name>>>;

/** The types of event that any of these readers asks the store for. */
export function typesReadBy<Name extends Reader>(...readers: Name[]): TypeReadBy<Name>[] {
  const types = Object.keys(traits) as EventType[];
  return types.filter((type): type is TypeReadBy<Name> => readers.some((name) => traitsOf(type).readBy.includes(name)));
}

/** How to show a search hit. Its type comes from the store, and may be one that only a newer release knows. */
export function searchTraitsOf(type: string): SearchTraits<SessionEvent> | undefined {
  return Object.hasOwn(traits, type) ? traitsOf(type as EventType).search : undefined;
}

/** The text that a search finds an event by, if it has any. */
export function searchableText(event: SessionEvent): string | undefined {
  const text = traitsOf(event.type).search?.texts(event).filter(Boolean).join('\n');
  return text === '' ? undefined : text;
}

/** An event as an archive carries it. An import applies this too, since anyone can write an archive. */
export function portableEvent(event: SessionEvent): SessionEvent {
  return traitsOf(event.type).export?.(event) ?? event;
}
