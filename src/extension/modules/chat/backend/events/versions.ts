/*
 * The versions of stored events and snapshots.
 *
 * 1. A stored event never changes. One of an older version is upgraded here each time that it is read, so the rest of
 *    Greenroom knows only the present shapes.
 * 2. An upgrade depends on nothing but the event. So two copies of a history are equal once read, whichever releases
 *    wrote them.
 * 3. A release refuses an event of a later version, and ignores such a snapshot.
 */
import * as z from 'zod';
import { textParts } from './messages';

/** Raise it once for each release in which an older one would misread an event or a snapshot, and add the upgrade here. */
export const eventVersion = 2;

/** The types that version 1 stored under another name. Stores select records by that name, and report it in a search. */
const RENAMED = new Map([
  ['guest-called', 'call-finished'],
  ['command-started', 'call-started'],
]);

/** The type of the event that a record of this type holds. */
export function currentType(stored: string): string {
  return RENAMED.get(stored) ?? stored;
}

/** The types of the records that hold events of these types. */
export function storedTypes(types: readonly string[]): string[] {
  return [...types, ...[...RENAMED].flatMap(([stored, type]) => (types.includes(type) ? [stored] : []))];
}

/** A stored event in the present shape, yet to be checked. Undefined if it did not have the shape of its version. */
export function upgradeEvent(version: number, event: { readonly type: string }): unknown {
  const upgrade = version === 1 ? eventsOfVersion1.get(event.type) : undefined;
  return upgrade ? upgrade.safeParse(event).data : event;
}

/** Like `upgradeEvent`, for the state in a snapshot. */
export function upgradeState(version: number, state: unknown): unknown {
  if (version === 1) return stateOfVersion1.safeParse(state).data;
  return version === eventVersion ? state : undefined;
}

const message = z
  .looseObject({ from: z.string(), text: z.string() })
  .transform((old) => (old.from === 'user' ? { ...old, parts: textParts(old.text) } : old));

const work = z
  .looseObject({ inbox: z.array(message) })
  .transform((old) => ({ ...old, callStarted: old.commandStarted }));

function callFinished(old: { output: string }, caller: object): object {
  return { ...old, type: 'call-finished', caller, parts: textParts(old.output) };
}

const result = z.looseObject({ output: z.string() });
const guestResult = result.extend({ told: z.array(message) });

/** The events that have changed shape. The fields that an upgrade leaves over are dropped when its result is checked. */
const eventsOfVersion1 = new Map<string, z.ZodType>([
  ['message-queued', z.looseObject({ message })],
  ['messages-sent', z.looseObject({ messages: z.array(message) })],
  ['session-forked', z.looseObject({ work })],
  ['checkpoint-restored', z.looseObject({ work })],
  ['command-started', z.looseObject({}).transform((old) => ({ ...old, type: 'call-started' }))],
  ['call-finished', result.transform((old) => callFinished(old, { kind: 'model', callId: old.callId }))],
  ['guest-called', guestResult.transform((old) => callFinished(old, { ...old, kind: 'guest', tool: old.name }))],
]);

const stateOfVersion1 = z
  .looseObject({ work })
  .transform((old) => ({ ...old, kind: old.assignment ? 'agent' : old.origin ? 'framework' : 'chat' }));
