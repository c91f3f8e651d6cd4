/*
 * Tells whether an object still holds what it held, at a small fraction of the cost of serializing it. Its identity
 * alone would not do, as a node may change a message in place.
 */
import {
  AIMessage,
  AIMessageChunk,
  ChatMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from '@langchain/core/messages';

/**
 * For an object and each one inside it: that object, then its items or its keys and values, then `END`. It is
 * one flat list because a long thread's imprints are all checked at every step. Strings are shared, not copied.
 */
export type Imprint = readonly unknown[];

/** The kinds of object whose properties are all of their state. A Map, a Date or a subclass may hide some. */
const TRANSPARENT = new Set<unknown>([
  null,
  ...[Object, Array, AIMessage, AIMessageChunk, ChatMessage, HumanMessage, SystemMessage, ToolMessage].map(
    (type): unknown => type.prototype,
  ),
]);

const END = Symbol('end');

/** Undefined if the object could change in a way that an imprint would miss. */
export function imprintOf(root: object): Imprint | undefined {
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
export function isUnchanged(imprint: Imprint, start = 0, end = imprint.length): boolean {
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
