import type { Delta } from '../../model/delta';

/** `next` as runs of the items of `base`, and the items that `base` lacks. A second copy of an item counts as new. */
export function listDelta(base: readonly string[], next: readonly string[]): Delta {
  const delta: Delta = [];
  // Most lists only grow, and then none of their new items needs looking for.
  let expected = 0;
  while (expected < base.length && base[expected] === next[expected]) expected += 1;
  if (expected > 0) delta.push([0, expected]);
  if (expected === base.length) return delta.concat(next.slice(expected));

  const used = new Uint8Array(base.length).fill(1, 0, expected);
  const find = finderIn(base);
  for (const item of next.slice(expected)) {
    const start = base[expected] === item ? expected : find(item);
    if (start === undefined || used[start]) {
      delta.push(item);
      continue;
    }
    const last = delta.at(-1);
    if (start === expected && typeof last === 'object') last[1] += 1;
    else delta.push([start, 1]);
    used[start] = 1;
    expected = start + 1;
  }
  return delta;
}

/** The list that `listDelta` was given as `next`. */
export function applyListDelta(base: readonly string[], delta: Delta): string[] {
  const items: string[] = [];
  for (const part of delta) {
    if (typeof part === 'string') items.push(part);
    else for (const item of base.slice(part[0], part[0] + part[1])) items.push(item);
  }
  return items;
}

/** Most steps add a few items, and looking through a long list a few times costs less than indexing it. */
const SEARCHES_BEFORE_INDEXING = 4;

/** A function that says where an item first is in `list`. */
function finderIn(list: readonly string[]): (item: string) => number | undefined {
  let searches = 0;
  let places: Map<string, number> | undefined;
  return (item) => {
    if (++searches <= SEARCHES_BEFORE_INDEXING) {
      const place = list.indexOf(item);
      return place < 0 ? undefined : place;
    }
    places ??= new Map(list.map((known, place) => [known, place] as const).reverse());
    return places.get(item);
  };
}
