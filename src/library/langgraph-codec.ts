/* Serializes a graph's values, and skips those that have not changed since the last step. */
import { isUtf8 } from 'node:buffer';
import {
  AIMessage,
  AIMessageChunk,
  ChatMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from '@langchain/core/messages';
import type { SerializerProtocol } from '@langchain/langgraph-checkpoint';
import { GreenroomError, type ChannelValue } from './backend';

/** How many characters of strings to remember the serialized form of. */
const STRING_BUDGET = 32 * 1024 * 1024;
/** A shorter list is checked quickly enough item by item. */
const LONG_LIST = 500;
/** A list whose first item keeps changing would otherwise leave a prefix behind at every step. */
const MAX_PREFIXES = 32;
/** LangGraph's serializer never fails. It writes these in place of a whole value, and of a reference to an outer object. */
const UNSERIALIZABLE = 'json,"[unable to serialize';
const CIRCULAR = '"[Circular]"';

/**
 * Puts values through a graph's serializer, but not those that it has seen and that are unchanged since. Every value is
 * looked at before a method first waits, because the graph goes on running while its checkpoint is saved.
 */
export class ValueCodec {
  private readonly objects = new WeakMap<object, SerializedObject>();
  private readonly strings = new Map<string, Pick<SerializedObject, 'serialized'>>();
  private stringCharacters = 0;
  /** By their list's first item, as a graph makes a new list of the same items at every step. */
  private prefixes = new WeakMap<object, ListPrefix>();
  private prefixCount = 0;

  constructor(readonly serde: SerializerProtocol) {}

  /** Serializes a value whole, without remembering it. */
  async dump(value: unknown): Promise<string> {
    const serialized = toSerialized(
      ...(await this.serde.dumpsTyped(value instanceof Uint8Array ? copyOf(value) : value)),
    );
    if (!holdsStandIn(serialized, value)) return serialized;
    throw new GreenroomError(
      'invalid',
      "Can't save a value that holds a BigInt or a cycle, or whose toJSON throws: LangGraph's serializer would put a note in its place. Nothing was saved. Convert the value, or open the saver with a serde that can write it.",
    );
  }

  /** The inverse of `dump`. */
  async load<Value = unknown>(serialized: string): Promise<Value> {
    return (await this.serde.loadsTyped(...fromSerialized(serialized))) as Value;
  }

  /** A list is serialized item by item. */
  async dumpChannel(value: unknown): Promise<ChannelValue> {
    if (!isList(value)) return this.recall(value)?.serialized ?? this.dumpAndRemember(value);
    const prefix = this.prefixOf(value);
    const items = prefix?.match(value) ?? [];
    const dumping: Promise<unknown>[] = [];
    for (const item of value.slice(items.length)) {
      const known = this.recall(item);
      const index = items.length;
      items.push(known?.serialized ?? '');
      if (!known) dumping.push(this.dumpAndRemember(item).then((serialized) => (items[index] = serialized)));
      else if ('imprint' in known) prefix?.extend(index, known);
    }
    await Promise.all(dumping);
    return items;
  }

  /** The inverse of `dumpChannel`. */
  async loadChannel(value: ChannelValue): Promise<unknown> {
    if (typeof value === 'string') return this.loadAndRemember(value);
    const items: unknown[] = [];
    for (const item of value) items.push(await this.loadAndRemember(item));
    return items;
  }

  private prefixOf(list: readonly unknown[]): ListPrefix | undefined {
    const [first] = list;
    if (list.length < LONG_LIST || !isObject(first)) return undefined;
    if (!this.prefixes.has(first)) {
      if (++this.prefixCount % MAX_PREFIXES === 0) this.prefixes = new WeakMap();
      this.prefixes.set(first, new ListPrefix());
    }
    return this.prefixes.get(first);
  }

  private recall(value: unknown): SerializedObject | Pick<SerializedObject, 'serialized'> | undefined {
    if (typeof value === 'string') return this.strings.get(value);
    if (!isObject(value)) return undefined;
    const known = this.objects.get(value);
    return known && isUnchanged(known.imprint) ? known : undefined;
  }

  private async dumpAndRemember(value: unknown): Promise<string> {
    const imprint = isObject(value) ? imprintOf(value) : undefined;
    const serialized = await this.dump(value);
    if (typeof value === 'string') this.rememberString(value, serialized);
    // A serializer that waits may have seen the object after a change.
    else if (isObject(value) && imprint && isUnchanged(imprint)) this.objects.set(value, { imprint, serialized });
    return serialized;
  }

  private async loadAndRemember(serialized: string): Promise<unknown> {
    const value = await this.load(serialized);
    const imprint = isObject(value) ? imprintOf(value) : undefined;
    if (typeof value === 'string') this.rememberString(value, serialized);
    else if (isObject(value) && imprint) this.objects.set(value, { imprint, serialized });
    return value;
  }

  private rememberString(value: string, serialized: string): void {
    if (this.strings.has(value)) return;
    if (this.stringCharacters > STRING_BUDGET) {
      this.strings.clear();
      this.stringCharacters = 0;
    }
    this.strings.set(value, { serialized });
    this.stringCharacters += serialized.length;
  }
}

const BINARY_MARK = ';base64';

/** What a serializer returned, as one string in the manner of a data URL: `json,{"a":1}` or `bytes;base64,/w==`. */
function toSerialized(type: string, bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const label = encodeURIComponent(type);
  return isUtf8(buffer) ? `${label},${buffer.toString()}` : `${label}${BINARY_MARK},${buffer.toString('base64')}`;
}

/** The type and the bytes that `toSerialized` was given. */
function fromSerialized(serialized: string): [type: string, bytes: Uint8Array] {
  const comma = serialized.indexOf(',');
  const label = serialized.slice(0, comma);
  const bytes = Buffer.from(serialized.slice(comma + 1), label.endsWith(BINARY_MARK) ? 'base64' : 'utf8');
  // A copy, because a small Buffer shares its memory with unrelated ones.
  return [decodeURIComponent(label.replace(BINARY_MARK, '')), new Uint8Array(bytes)];
}

/** Tells whether the serializer wrote a note in place of data, rather than data that reads like such a note. */
function holdsStandIn(serialized: string, value: unknown): boolean {
  if (serialized.startsWith(UNSERIALIZABLE)) return typeof value !== 'string';
  if (!serialized.startsWith('json,') || !serialized.includes(CIRCULAR)) return false;
  try {
    JSON.stringify(value);
    return false;
  } catch {
    return true;
  }
}

/** A vector of numbers is one value: its items are too small to be worth storing apart. */
function isList(value: unknown): value is unknown[] {
  return Array.isArray(value) && Object.getPrototypeOf(value) === Array.prototype && typeof value[0] !== 'number';
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** The default serializer hands bytes back as they are, and they could change before they are read. */
function copyOf(bytes: Uint8Array): Uint8Array {
  return Uint8Array.prototype.slice.call(bytes);
}

/** An object as it was when it was serialized. */
interface SerializedObject {
  readonly imprint: Imprint;
  readonly serialized: string;
}

/**
 * The first items of a long list, as they were when they were serialized. Their imprints lie end to end, so a list that
 * has only grown is checked in one sweep, in a third of the time that looking up each item takes.
 */
class ListPrefix {
  private readonly imprints: unknown[] = [];
  /** Where each item's imprint ends. */
  private readonly ends: number[] = [];
  private readonly serialized: string[] = [];

  /** The serialized items of `list`, up to the first that is another object or has changed. Forgets the rest. */
  match(list: readonly unknown[]): string[] {
    let [count, start] = [0, 0];
    for (const end of this.ends) {
      if (list[count] !== this.imprints[start] || !isUnchanged(this.imprints, start, end)) break;
      count += 1;
      start = end;
    }
    this.imprints.length = start;
    this.ends.length = this.serialized.length = count;
    return this.serialized.slice();
  }

  /** Takes in the item at `index`, unless one before it is missing. */
  extend(index: number, { imprint, serialized }: SerializedObject): void {
    if (index !== this.ends.length) return;
    for (const part of imprint) this.imprints.push(part);
    this.ends.push(this.imprints.length);
    this.serialized.push(serialized);
  }
}

/**
 * What an object held, to tell cheaply whether it has changed. Its identity would not do, as a node may change a message
 * in place. For the object and each one inside it, the list has that object, its items or its keys and values, and
 * `END`. The list is flat because a long conversation's imprints are all checked at every step.
 */
type Imprint = readonly unknown[];

/** The kinds of object whose properties are all of their state. A Map, a Date or a subclass may hide some. */
const TRANSPARENT = new Set<unknown>([
  null,
  ...[Object, Array, AIMessage, AIMessageChunk, ChatMessage, HumanMessage, SystemMessage, ToolMessage].map(
    (type): unknown => type.prototype,
  ),
]);

const END = Symbol('end');

/** Undefined if the object could change in a way that an imprint would miss. */
function imprintOf(root: object): Imprint | undefined {
  const imprint: unknown[] = [];
  const objects = new Set([root]);
  for (const object of objects) {
    if (!TRANSPARENT.has(Object.getPrototypeOf(object))) return undefined;
    imprint.push(object);
    const parts: unknown[] = Array.isArray(object) ? object : Object.entries(object).flat();
    for (const part of parts) {
      if (typeof part === 'function') return undefined;
      if (typeof part === 'object' && part !== null) objects.add(part);
      imprint.push(part);
    }
    imprint.push(END);
  }
  // A copy has no spare room, and a long thread keeps thousands of these.
  return imprint.slice();
}

/** Whether every object in the imprint, or in its part `[start, end)`, is as it was. */
function isUnchanged(imprint: Imprint, start = 0, end = imprint.length): boolean {
  let at = start;
  while (at < end) {
    const object = imprint[at++] as Record<string, unknown> | unknown[];
    if (Array.isArray(object)) {
      for (const item of object) if (!Object.is(item, imprint[at++])) return false;
    } else {
      for (const key in object) if (key !== imprint[at++] || !Object.is(object[key], imprint[at++])) return false;
    }
    if (imprint[at++] !== END) return false;
  }
  return true;
}
