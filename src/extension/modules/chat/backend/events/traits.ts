/* What each type of event means to the code that reads a log. An event that has no row here does not compile. */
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

/** Every trait is required, so that `null` is a choice and never an oversight. */
interface Traits<Event> {
  /** The kinds of session whose log may hold it. */
  readonly in: readonly SessionKind['kind'][];
  readonly readBy: readonly Reader[];
  /** How `search` and `recall` find it and show it. */
  readonly search: SearchTraits<Event> | null;
  /** The workspace paths in it. An import refuses any that leads out of the workspace. */
  readonly paths: ((event: Event) => EventPaths) | null;
  /** Renames the sessions that it points at, since an import may have to give them other ids. */
  readonly links: ((event: Event, rename: SessionRenamer) => Event) | null;
  /** Takes out what holds only on the machine that stored it. See `portable.ts`. */
  readonly export: ((event: Event) => Event) | null;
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
  'session-created': { in: ANY, readBy: [], search: null, paths: null, links: null, export: null },
  'session-forked': {
    in: OURS,
    readBy: ['transcript', 'delegation'],
    search: null,
    paths: ({ work }) => pathsOfWork(work),
    links: (event, rename) => ({ ...withFrom(event, rename), work: renamedWork(event.work, rename) }),
    export: (event) => ({ ...event, model: event.model && portableModel(event.model), work: portableWork(event.work) }),
  },
  'session-renamed': { in: ANY, readBy: [], search: null, paths: null, links: null, export: null, housekeeping: true },
  'session-pinned': { in: ANY, readBy: [], search: null, paths: null, links: null, export: null, housekeeping: true },
  'session-hidden': {
    in: ['chat', 'framework'],
    readBy: [],
    search: null,
    paths: null,
    links: null,
    export: null,
    housekeeping: true,
  },
  'checkpoint-made': {
    in: OURS,
    readBy: [],
    search: null,
    paths: ({ files }) => ({ written: files }),
    links: null,
    export: null,
  },
  'checkpoint-restored': {
    in: ['chat'],
    readBy: ['transcript', 'delegation'],
    search: null,
    paths: ({ work }) => pathsOfWork(work),
    links: (event, rename) => ({ ...event, work: renamedWork(event.work, rename) }),
    export: (event) => ({ ...event, work: portableWork(event.work) }),
  },
  lost: { in: ANY, readBy: ['transcript'], search: null, paths: null, links: null, export: null },

  // The conversation
  'message-queued': {
    in: OURS,
    readBy: [],
    search: null,
    paths: ({ message }) => ({ read: attachedTo([message]) }),
    links: null,
    export: null,
  },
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
    links: null,
    export: null,
  },
  'response-streamed': {
    in: OURS,
    readBy: ['transcript-detail', 'signs-of-life'],
    search: null,
    paths: null,
    links: null,
    export: null,
  },
  'response-finished': {
    in: OURS,
    readBy: ['transcript', 'request', 'signs-of-life'],
    search: {
      kind: 'response',
      source: 'The agent',
      texts: ({ parts }) => parts.map((part) => (part.type === 'text' ? part.text : undefined)),
    },
    paths: null,
    links: null,
    export: withPortableModel,
  },
  'request-retried': {
    in: OURS,
    readBy: ['transcript', 'signs-of-life'],
    search: null,
    paths: null,
    links: null,
    export: withoutLocations,
  },
  'call-finished': {
    in: OURS,
    readBy: ['transcript', 'request'],
    search: { kind: 'files', source: 'Files changed', texts: ({ changed }) => changed },
    paths: ({ changed, caller }) => ({
      written: changed,
      read: caller.kind === 'guest' ? attachedTo(caller.told) : [],
    }),
    links: null,
    export: null,
  },
  'output-dropped': { in: OURS, readBy: ['transcript'], search: null, paths: null, links: withFrom, export: null },
  'context-summarised': { in: OURS, readBy: ['transcript'], search: null, paths: null, links: withFrom, export: null },

  // Commands
  'command-started': {
    in: OURS,
    readBy: ['transcript-detail', 'signs-of-life'],
    search: null,
    paths: null,
    links: null,
    export: null,
  },
  'command-printed': {
    in: OURS,
    readBy: ['transcript-detail', 'signs-of-life'],
    search: null,
    paths: null,
    links: null,
    export: null,
  },
  'command-ended': { in: OURS, readBy: [], search: null, paths: null, links: null, export: null },
  'background-started': {
    in: OURS,
    readBy: ['transcript-detail'],
    search: null,
    paths: null,
    links: null,
    export: null,
  },
  'background-printed': {
    in: OURS,
    readBy: ['transcript-detail'],
    search: null,
    paths: null,
    links: null,
    export: null,
  },
  'background-stop-requested': { in: OURS, readBy: [], search: null, paths: null, links: null, export: null },
  'background-ended': { in: OURS, readBy: ['transcript-detail'], search: null, paths: null, links: null, export: null },
  'real-files-changed': {
    in: OURS,
    readBy: ['transcript'],
    search: null,
    paths: ({ paths, lost }) => ({ written: paths, read: lost }),
    links: null,
    export: null,
  },
  'real-files-restored': { in: OURS, readBy: [], search: null, paths: null, links: null, export: null },
  verified: {
    in: OURS,
    readBy: [],
    search: null,
    paths: null,
    links: null,
    // A check that passed elsewhere shows as out of date.
    export: (event) => ({ ...event, fingerprint: '' }),
  },

  // Gates and decisions
  'gate-opened': {
    in: OURS,
    readBy: ['transcript-detail', 'milestones', 'supervision'],
    search: null,
    paths: null,
    links: null,
    // `why` may say what this machine lacks.
    export: (event) => ({ ...event, why: undefined }),
  },
  'gate-answered': {
    in: OURS,
    readBy: ['transcript', 'decisions', 'milestones'],
    search: { kind: 'comment', source: 'The user, at a gate', texts: ({ comment }) => [comment] },
    paths: null,
    links: null,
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
    links: null,
    export: null,
  },

  // Runs
  'run-started': {
    in: OURS,
    readBy: ['transcript-detail', 'milestones', 'signs-of-life'],
    search: null,
    paths: null,
    links: null,
    export: withPortableModel,
  },
  'stop-requested': { in: OURS, readBy: [], search: null, paths: null, links: null, export: null },
  'run-ended': {
    in: OURS,
    readBy: ['transcript', 'milestones'],
    search: null,
    paths: null,
    links: null,
    export: withoutLocations,
  },

  // The overlay and its review
  'overlay-changed': {
    in: OURS,
    readBy: [],
    search: null,
    paths: ({ entries }) => ({ written: pathsOf(entries) }),
    links: null,
    export: (event) => ({ ...event, entries: event.entries.map(portableEntry) }),
  },
  'files-seen': {
    in: OURS,
    readBy: [],
    search: null,
    paths: ({ files }) => ({ read: pathsOf(files) }),
    links: null,
    export: null,
  },
  'hunks-decided': {
    in: OURS,
    readBy: ['decisions'],
    search: { kind: 'comment', source: 'The user, rejecting a change', texts: ({ reason }) => [reason] },
    paths: ({ hunks }) => ({ written: pathsOf(hunks) }),
    links: null,
    export: null,
  },
  'review-step': { in: OURS, readBy: [], search: null, paths: null, links: null, export: null },
  'review-step-undone': { in: OURS, readBy: [], search: null, paths: null, links: null, export: null },

  // Flushes
  'flush-started': {
    in: ['chat'],
    readBy: [],
    search: null,
    paths: ({ steps, entries }) => ({ written: pathsOf([...steps, ...entries]) }),
    links: null,
    export: (event) => ({ ...event, steps: event.steps.map(portableStep), entries: event.entries.map(portableEntry) }),
  },
  'flush-committed': {
    in: OURS,
    readBy: ['transcript'],
    search: null,
    paths: ({ written, leftAlone }) => ({ written: [...written, ...leftAlone] }),
    links: null,
    // Its undo would write originals that nobody at the other end has seen.
    export: (event) => ({ ...event, imported: true }),
  },
  'flush-rolled-back': {
    in: OURS,
    readBy: [],
    search: null,
    paths: ({ leftAlone }) => ({ written: leftAlone }),
    links: null,
    export: null,
  },

  // Tasks, in their supervisor's log
  'tasks-delegated': {
    in: OURS,
    readBy: ['transcript-detail', 'delegation', 'milestones'],
    search: null,
    paths: null,
    links: null,
    export: (event) => ({ ...event, tasks: event.tasks.map(approvedByPerson) }),
  },
  'task-added': {
    in: OURS,
    readBy: ['transcript', 'delegation'],
    search: null,
    paths: null,
    links: null,
    export: (event) => ({ ...event, spec: approvedByPerson(event.spec) }),
  },
  'task-started': {
    in: OURS,
    readBy: ['transcript', 'delegation', 'signs-of-life'],
    search: null,
    paths: null,
    links: (event, rename) => ({ ...event, worker: rename.newAgent(event.worker) }),
    export: null,
  },
  'paths-locked': {
    in: OURS,
    readBy: ['delegation'],
    search: null,
    paths: ({ paths }) => ({ written: paths }),
    links: null,
    export: null,
  },
  'lock-awaited': {
    in: OURS,
    readBy: ['delegation', 'milestones'],
    search: null,
    paths: ({ path }) => ({ written: [path] }),
    links: null,
    export: null,
  },
  'locks-released': {
    in: OURS,
    readBy: ['transcript', 'delegation', 'milestones'],
    search: null,
    paths: ({ paths }) => ({ written: paths }),
    links: null,
    export: null,
  },
  'task-ended': {
    in: OURS,
    readBy: ['transcript', 'decisions', 'delegation'],
    search: null,
    paths: ({ changed }) => ({ written: changed }),
    links: null,
    export: null,
  },
  'workflow-blocked': { in: OURS, readBy: ['delegation'], search: null, paths: null, links: null, export: null },
  'delegation-ended': {
    in: OURS,
    readBy: ['delegation', 'milestones'],
    search: null,
    paths: null,
    links: null,
    export: null,
  },

  // Tasks, in a worker's or a reviewer's log
  'agent-restarted': {
    in: OURS,
    readBy: ['transcript', 'milestones', 'supervision'],
    search: null,
    paths: null,
    links: null,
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
    links: null,
    export: null,
  },
  'task-checked': {
    in: OURS,
    readBy: ['transcript', 'milestones', 'supervision'],
    search: null,
    paths: null,
    links: null,
    export: null,
  },
  'review-started': {
    in: OURS,
    readBy: ['milestones', 'supervision'],
    search: null,
    paths: null,
    links: (event, rename) => ({ ...event, reviewer: rename.newAgent(event.reviewer) }),
    export: null,
  },
  'review-submitted': {
    in: OURS,
    readBy: ['transcript', 'milestones'],
    search: { kind: 'review', source: 'Review', texts: ({ review }) => [review.comments] },
    paths: null,
    links: null,
    export: null,
  },

  // Frameworks. The `path` of `thread-writes` is a task's place in a graph, and no file's.
  'item-added': {
    in: ['framework'],
    readBy: ['transcript'],
    search: frameworkSearch,
    paths: null,
    links: null,
    export: null,
  },
  'item-popped': { in: ['framework'], readBy: ['transcript'], search: null, paths: null, links: null, export: null },
  'thread-text': { in: ['framework'], readBy: [], search: null, paths: null, links: null, export: null },
  'thread-list': {
    in: ['framework'],
    readBy: ['transcript'],
    search: frameworkSearch,
    paths: null,
    links: null,
    export: null,
  },
  'thread-checkpoint': { in: ['framework'], readBy: [], search: null, paths: null, links: null, export: null },
  'thread-writes': { in: ['framework'], readBy: [], search: null, paths: null, links: null, export: null },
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
export function searchTraitsOf(type: string): SearchTraits<SessionEvent> | null {
  return Object.hasOwn(traits, type) ? traitsOf(type as EventType).search : null;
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
