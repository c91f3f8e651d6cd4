/* Maps for what a plain `Map` does badly: a cache with a bound, and a large map that is copied often. */

/** A map that keeps only the keys that were set last. */
export class RecentMap<Value> extends Map<string, Value> {
  constructor(private readonly capacity: number) {
    super();
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    super.set(key, value);
    const [oldest] = this.keys();
    if (oldest !== undefined && this.size > this.capacity) this.delete(oldest);
    return this;
  }
}

/** The value under `key`, which is made and kept if there is none yet. In a `RecentMap`, either counts as setting it. */
export function remembered<Key, Value>(cache: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}

/*
 * Maps that are copied far more often than they change much, such as the overlay, which the fold copies for each event.
 * A large one is a layer of its own changes on top of a map that it shares with its copies. So copying n keys, changing
 * one and finding one by an index each cost about √n.
 */

/** Below this size, copying and searching a plain map is as cheap. */
const SMALL = 256;

/** A map that its holder may change. */
export type MapCopy<Value> = ReadonlyMap<string, Value> & {
  set(key: string, value: Value): unknown;
  delete(key: string): unknown;
};

/** Like `new Map(source)`, for a `source` that never changes again. */
export function copyOfMap<Value extends object | string>(source: ReadonlyMap<string, Value>): MapCopy<Value> {
  if (source.size < SMALL) return new Map(source);
  return source instanceof LayeredMap ? (source as LayeredMap<Value>).copy() : new LayeredMap(source);
}

/** Finds the keys of a map by the terms that their values have. */
export class MapIndex<Value> {
  private readonly ofShared = new WeakMap<object, Map<string, string[]>>();

  constructor(private readonly termsOf: (value: Value) => readonly string[]) {}

  /** The keys whose value has any of `terms`. */
  find(map: MapCopy<Value>, terms: ReadonlySet<string>): string[] {
    const layered = map instanceof LayeredMap ? (map as LayeredMap<Value>) : undefined;
    const own = layered?.changes ?? map;
    const index = layered && this.indexOf(layered.shared);
    const found = new Set([...terms].flatMap((term) => index?.get(term) ?? []).filter((key) => !own.has(key)));
    for (const [key, value] of own) {
      if (value !== undefined && this.termsOf(value).some((term) => terms.has(term))) found.add(key);
    }
    return [...found];
  }

  private indexOf(shared: ReadonlyMap<string, Value>): Map<string, string[]> {
    const known = this.ofShared.get(shared);
    if (known) return known;
    const index = new Map<string, string[]>();
    for (const [key, value] of shared) {
      for (const term of this.termsOf(value)) if (!index.get(term)?.push(key)) index.set(term, [key]);
    }
    this.ofShared.set(shared, index);
    return index;
  }
}

/** Its keys keep the order that a `Map` gives them. */
class LayeredMap<Value> implements MapCopy<Value> {
  constructor(
    public shared: ReadonlyMap<string, Value>,
    /** Undefined stands for a deleted key. */
    public changes = new Map<string, Value | undefined>(),
    public size = shared.size,
  ) {}

  copy(): LayeredMap<Value> {
    if (this.changes.size ** 2 > this.size) this.flatten();
    return new LayeredMap(this.shared, new Map(this.changes), this.size);
  }

  get(key: string): Value | undefined {
    return this.changes.has(key) ? this.changes.get(key) : this.shared.get(key);
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  set(key: string, value: Value): void {
    if (!this.has(key)) {
      // A key that comes back goes last.
      if (this.changes.has(key)) this.flatten();
      this.size++;
    }
    this.changes.set(key, value);
  }

  delete(key: string): void {
    if (!this.has(key)) return;
    this.size--;
    this.changes.set(key, undefined);
  }

  *entries(): MapIterator<[string, Value]> {
    const { shared, changes } = this;
    for (const [key, earlier] of shared) {
      const value = changes.has(key) ? changes.get(key) : earlier;
      if (value !== undefined) yield [key, value];
    }
    for (const [key, value] of changes) if (value !== undefined && !shared.has(key)) yield [key, value];
  }

  *keys(): MapIterator<string> {
    for (const [key] of this) yield key;
  }

  *values(): MapIterator<Value> {
    for (const [, value] of this) yield value;
  }

  forEach(visit: (value: Value, key: string, map: this) => void): void {
    for (const [key, value] of this) visit(value, key, this);
  }

  [Symbol.iterator](): MapIterator<[string, Value]> {
    return this.entries();
  }

  /** It holds the same keys and values afterwards, with no changes on top. */
  private flatten(): void {
    [this.shared, this.changes] = [new Map(this), new Map<string, Value | undefined>()];
  }
}
