import * as z from 'zod';
import { GreenroomError, hasCode, parseJson } from '../../../../../shared/errors';
import { eventSchema, type Logged, type SessionEvent } from '../events/events';
import { contextUseSchema } from '../events/messages';
import { originSchema, type FrameworkOrigin } from '../events/session-kind';
import { commonStateSchema, sessionStateSchema, type SessionState } from '../events/session-state';
import { portableEvent, searchableText } from '../events/traits';
import { eventVersion, upgradeEvent, upgradeState } from '../events/versions';
import { isUnfinished } from '../events/working-state';
import type { NewRecord, StoredRecord, StreamHead, StreamKind } from './state-store';

/** How a session stands, so that one at rest can be listed without its log. */
const outlineSchema = commonStateSchema.pick({ status: true, reason: true, model: true, usage: true }).extend({
  unfinished: z.boolean(),
  undoable: z.boolean(),
  delegated: z.boolean(),
  context: contextUseSchema.optional(),
});

const summarySchema = z.object({
  title: z.string().optional(),
  parent: z.string().optional(),
  /** Its name, if it is a worker or a reviewer. */
  agent: z.string().optional(),
  origin: originSchema.optional(),
  pinned: z.boolean(),
  hidden: z.boolean(),
  stagedFiles: z.int(),
  flushing: z.boolean(),
  /** A gate is open, or tasks are under way, whose agents may have one. */
  asking: z.boolean(),
  outline: outlineSchema.optional().catch(undefined),
});

const unknownSummary: StoredSummary = { pinned: true, hidden: false, stagedFiles: 1, flushing: true, asking: true };

/** What is known of a session without reading its log. */
export type SessionSummary = StoredSummary & Pick<StreamHead, 'id' | 'position' | 'updatedAt'> & SummaryKind;

type StoredSummary = z.infer<typeof summarySchema>;

/** As in `SessionKind`. It follows from the stored fields, so a summary of any version has it. */
type SummaryKind =
  { kind: 'chat' } | { kind: 'agent'; agent: string; parent: string } | { kind: 'framework'; origin: FrameworkOrigin };

/** How a session stands, as far as its own log can tell. */
export type SessionOutline = z.infer<typeof outlineSchema>;

/** An event as a record. Encoding checks it against the schema, so nothing is stored that could not be read back. */
export function encodeEvent(event: SessionEvent, at: number): NewRecord {
  const { type, ...data } = z.encode(eventSchema, event);
  return { type, version: eventVersion, at, data: JSON.stringify(data), text: searchableText(event) };
}

/** The event that a record holds. */
export function decodeEvent(session: string, { type, version, position, at, data }: StoredRecord): Logged {
  if (version > eventVersion) {
    throw new GreenroomError('too-new', `Session ${session} was written by a newer Greenroom. Update to open it.`);
  }
  const event = eventSchema.safeParse(upgradeEvent(version, Object.assign({}, parseJson(data), { type })));
  if (event.success) return { ...event.data, session, position, at };
  throw new GreenroomError(
    'damaged',
    `Event ${position} of session ${session} is unreadable. Run \`greenroom doctor\`.`,
  );
}

/** A session's record as an archive carries it. */
export function portableRecord(session: string, record: StoredRecord): NewRecord {
  return encodeEvent(portableEvent(decodeEvent(session, record)), record.at);
}

/** A state as a snapshot. */
export function encodeState(state: SessionState): string {
  return JSON.stringify({ version: eventVersion, state: z.encode(sessionStateSchema, state) });
}

const snapshotSchema = z.object({ version: z.int(), state: z.unknown() });

/** The state in a snapshot, or undefined if this release cannot use it. The events can always rebuild it. */
export function decodeState(data: string): SessionState | undefined {
  const snapshot = snapshotSchema.safeParse(parseJson(data)).data;
  return snapshot && sessionStateSchema.safeParse(upgradeState(snapshot.version, snapshot.state)).data;
}

/** The outline of a state. */
export function outlineOf({ status, reason, model, usage, work, flushes }: SessionState): SessionOutline {
  const [unfinished, undoable, delegated] = [isUnfinished(work), flushes.length > 0, work.lastTask !== undefined];
  return {
    status,
    reason,
    model,
    usage,
    unfinished,
    undoable,
    delegated,
    ...(work.context && { context: work.context }),
  };
}

/** The summary that is stored with each append. */
export function encodeSummary(state: SessionState): string {
  const { title, parent, assignment, origin, pinned, hidden, work, openFlush, gate } = state;
  const summary: StoredSummary = {
    title,
    parent,
    agent: assignment?.agent,
    origin,
    pinned,
    hidden,
    stagedFiles: work.overlay.size,
    flushing: openFlush !== undefined,
    asking: (gate !== undefined && gate.answer === undefined) || work.delegation !== undefined,
    outline: outlineOf(state),
  };
  return JSON.stringify(summary);
}

/** A stream's summary. Where that is unreadable, it claims whatever makes a reader look at the log itself. */
export function decodeSummary({ id, position, updatedAt, summary }: StreamHead): SessionSummary {
  const stored = { id, position, updatedAt, ...(summarySchema.safeParse(parseJson(summary)).data ?? unknownSummary) };
  const { agent, parent = '', origin } = stored;
  if (agent !== undefined) return { ...stored, kind: 'agent', agent, parent };
  return origin ? { ...stored, kind: 'framework', origin } : { ...stored, kind: 'chat' };
}

/** The `text` that a record was stored with, which reading it does not give back. An unreadable one has none. */
export function searchTextOf(kind: StreamKind, record: NewRecord): string | undefined {
  if (kind !== 'session') return undefined;
  try {
    return searchableText(decodeEvent('', { ...record, position: 0 }));
  } catch (error) {
    if (hasCode(error, 'damaged', 'too-new')) return undefined;
    throw error;
  }
}
