/*
 * How the parts of an event travel in an archive: what an export takes out of them, and which paths and sessions an
 * import finds in them. `traits.ts` says which event has which parts.
 *
 * 1. An event travels without what holds only on the machine that stored it.
 * 2. Its portable form depends on nothing but the event, and is its own portable form. So two histories compare equal
 *    in that form, however often they have travelled.
 */
import { pathsOfAnchor } from './comments';
import type { Content, EntryContents, FlushStep } from './files';
import type { InboxMessage, ModelChoice } from './messages';
import type { Place } from './place';
import type { TaskSpec } from './tasks';
import type { WorkingState } from './working-state';

const LOCATION = /(?<=^|[\s'"(])(?:[A-Za-z]:\\|\\\\|\/|https?:\/\/)[^\s'"]+/g;

/** The event without the absolute paths and the URLs in its reason. */
export function withoutLocations<Event extends { reason?: string }>(event: Event): Event {
  return { ...event, reason: event.reason?.replace(LOCATION, '…') };
}

/** The event with `portableModel` of its model. */
export function withPortableModel<Event extends { model: ModelChoice }>(event: Event): Event {
  return { ...event, model: portableModel(event.model) };
}

/** A URL could draw the user's key, or hold one. A compatible server has no default, so the user must name it. */
export function portableModel({ provider, model, baseUrl }: ModelChoice): ModelChoice {
  return { provider: baseUrl === undefined ? provider : 'openai-compatible', model };
}

/** The state that a fork or a restore carries, with portable entries and tasks, and no words for a system prompt. */
export function portableWork({ overlay, delegation, ...work }: WorkingState): WorkingState {
  return {
    ...work,
    outset: undefined,
    overlay: new Map([...overlay].map(([path, entry]) => [path, portableEntry(entry)])),
    delegation: delegation && { ...delegation, tasks: delegation.tasks.map(approvedByPerson) },
  };
}

/** Anyone can write a review into an archive, so only a person can approve an imported task. */
export function approvedByPerson<Spec extends TaskSpec>(task: Spec): Spec {
  return { ...task, approver: 'person' };
}

/** An entry of the overlay, without its inodes. */
export function portableEntry<Entry extends EntryContents>(entry: Entry): Entry {
  const { base, accepted, staged, held } = entry;
  const contents = { base: portable(base), accepted: portable(accepted), staged: portable(staged) };
  if (!held) return { ...entry, ...contents };
  const { file, withoutAny, withoutPending } = held;
  return {
    ...entry,
    ...contents,
    held: { file: portable(file), withoutAny: portable(withoutAny), withoutPending: portable(withoutPending) },
  };
}

/** A step of a flush, without its inodes. */
export function portableStep(step: FlushStep): FlushStep {
  return { ...step, before: portable(step.before), after: portable(step.after) };
}

/** On another disk, an inode is some other file's. */
function portable(content: Content): Content {
  return content?.kind === 'file' ? { ...content, inode: undefined } : content;
}

/** The workspace paths in an event. */
export interface EventPaths {
  /** Paths that are staged, locked or flushed, none of which may be inside `.git`. */
  readonly written?: readonly string[];
  /** Paths that are only read or shown. */
  readonly read?: readonly string[];
}

/** The paths of some files, and those that they were moved from. */
export function pathsOf(files: readonly { readonly path: string; readonly movedFrom?: string }[]): string[] {
  return files.flatMap(({ path, movedFrom }) => (movedFrom === undefined ? [path] : [path, movedFrom]));
}

/** The paths of the files that are attached to some messages. The editor's problems have none. */
export function attachedTo(messages: readonly InboxMessage[]): string[] {
  return messages.flatMap((message) =>
    message.from === 'user'
      ? pathsOf(message.attachments.filter(({ path, isOutside }) => path !== '' && !isOutside))
      : [],
  );
}

/** The paths in the state that a fork or a restore carries. */
export function pathsOfWork({ overlay, delegation, inbox, seen, shown, comments = [] }: WorkingState): EventPaths {
  const ofTasks = (delegation?.tasks ?? []).flatMap(({ locks, waitsFor, end }) => [
    ...pathsOf(waitsFor ? [...locks, waitsFor] : locks),
    ...(end?.changed ?? []),
  ]);
  const commented = comments.flatMap(({ anchor }) => pathsOfAnchor(anchor));
  return {
    written: [...overlay.keys(), ...pathsOf([...overlay.values()]), ...ofTasks, ...commented],
    read: [...attachedTo(inbox), ...seen.keys(), ...shown.keys()],
  };
}

/** Gives the id that a session has after an import, or throws if the event may not name that session. */
export interface SessionRenamer {
  place(place: Place): string;
  /** For a worker that an earlier event started. */
  agent(session: string): string;
  /** For the worker or the reviewer that this event starts. */
  newAgent(session: string): string;
}

/** The event with the session of its place `from` renamed. */
export function withFrom<Event extends { from: Place }>(event: Event, rename: SessionRenamer): Event {
  return { ...event, from: { ...event.from, session: rename.place(event.from) } };
}

/** A state with its sessions renamed. An import relies on the order: the latest range first, and the workers after the sessions that they work for. */
export function renamedWork(work: WorkingState, rename: SessionRenamer): WorkingState {
  const { earlier, callStarted, summary, outputFrom, delegation } = work;
  const moved = (place: Place | undefined): Place | undefined => place && { ...place, session: rename.place(place) };
  return {
    ...work,
    earlier: earlier
      .toReversed()
      .map((range) => ({ ...range, session: rename.place({ session: range.session, position: range.through }) }))
      .reverse(),
    callStarted: moved(callStarted),
    summary: moved(summary),
    outputFrom: moved(outputFrom),
    delegation: delegation && {
      ...delegation,
      tasks: delegation.tasks.map((task) =>
        task.worker === undefined ? task : { ...task, worker: rename.agent(task.worker) },
      ),
    },
  };
}
