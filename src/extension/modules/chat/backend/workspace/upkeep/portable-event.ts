/*
 * 1. An event travels without what holds only on the machine that stored it.
 * 2. Its portable form depends on nothing but the event, and is its own portable form. So two histories compare equal
 *    in that form, however often they have travelled.
 */
import type { SessionEvent } from '../../events/events';
import type { Content, EntryContents } from '../../events/files';
import type { ModelChoice } from '../../events/messages';
import type { TaskSpec } from '../../events/tasks';
import type { WorkingState } from '../../events/working-state';
import { decodeEvent, encodeEvent } from '../../storage/session-codec';
import type { NewRecord, StoredRecord } from '../../storage/state-store';

const LOCATION = /(?<=^|[\s'"(])(?:[A-Za-z]:\\|\\\\|\/|https?:\/\/)[^\s'"]+/g;

/** A session's record as an archive carries it. */
export function portableRecord(session: string, record: StoredRecord): NewRecord {
  return encodeEvent(portableEvent(decodeEvent(session, record)), record.at);
}

/** An event as an archive carries it. Import applies this too, since anyone can write an archive. */
export function portableEvent(event: SessionEvent): SessionEvent {
  switch (event.type) {
    // An answer holds only for the question with its hash, so an approval that was not used is asked for again.
    case 'gate-answered':
      return event.approved ? { ...event, hash: '' } : event;
    // It may say what this machine lacks.
    case 'gate-opened':
      return { ...event, why: undefined };
    // A check that passed elsewhere shows as out of date.
    case 'verified':
      return { ...event, fingerprint: '' };
    // A review may be anyone's words, so only a person here can approve an imported task.
    case 'tasks-delegated':
      return { ...event, tasks: event.tasks.map(thePersons) };
    case 'task-added':
      return { ...event, spec: thePersons(event.spec) };
    // Its undo would write originals that nobody here has seen.
    case 'flush-committed':
      return { ...event, imported: true };
    case 'run-started':
      return { ...event, model: portableModel(event.model) };
    case 'response-finished':
      return { ...event, model: portableModel(event.model) };
    case 'run-ended':
      return { ...event, reason: event.reason?.replace(LOCATION, '…') };
    case 'request-retried':
    case 'agent-restarted':
      return { ...event, reason: event.reason.replace(LOCATION, '…') };
    case 'session-forked':
      return { ...event, model: event.model && portableModel(event.model), work: portableWork(event.work) };
    case 'checkpoint-restored':
      return { ...event, work: portableWork(event.work) };
    case 'overlay-changed':
      return { ...event, entries: event.entries.map(portableEntry) };
    case 'flush-started': {
      const steps = event.steps.map((step) => ({
        ...step,
        before: portable(step.before),
        after: portable(step.after),
      }));
      return { ...event, steps, entries: event.entries.map(portableEntry) };
    }
    default:
      return event;
  }
}

/** A URL could draw the user's key, or hold one. A compatible server has no default, so the user must name it. */
function portableModel({ provider, model, baseUrl }: ModelChoice): ModelChoice {
  return { provider: baseUrl === undefined ? provider : 'openai-compatible', model };
}

function portableWork({ overlay, delegation, ...work }: WorkingState): WorkingState {
  return {
    ...work,
    overlay: new Map([...overlay].map(([path, entry]) => [path, portableEntry(entry)])),
    delegation: delegation && { ...delegation, tasks: delegation.tasks.map(thePersons) },
  };
}

function thePersons<Spec extends TaskSpec>(task: Spec): Spec {
  return { ...task, approver: 'person' };
}

function portableEntry<Entry extends EntryContents>(entry: Entry): Entry {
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

/** On another disk, an inode is some other file's. */
function portable(content: Content): Content {
  return content?.kind === 'file' ? { ...content, inode: undefined } : content;
}
