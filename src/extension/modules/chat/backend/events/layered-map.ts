/** Below this size a plain copy is as cheap. */
const SMALL = 256;

/** A map that its holder may change. */
export type MapCopy<Value> = ReadonlyMap<string, Value> & {
  set(key: string, value: Value): unknown;
  delete(key: string): unknown;
};

/**
 * Like `new Map(source)`, for a `source` that never changes again. Copying a map of n keys and changing one costs about
 * √n, so the fold can keep each state as it was without copying every staged file for each event.
 */
export function copyOfMap<Value extends object | string>(source: ReadonlyMap<string, Value>): MapCopy<Value> {
  if (source.size < SMALL) return new Map(source);
  return source instanceof LayeredMap ? (source as LayeredMap<Value>).copy() : new LayeredMap(source);
}

/** Its own changes, on top of a map that it shares with its copies. Keys keep the order that a `Map` gives them. */
class LayeredMap<Value> implements MapCopy<Value> {
  constructor(
    private shared: ReadonlyMap<string, Value>,
    /** Undefined stands for a deleted key. */
    private changes = new Map<string, Value | undefined>(),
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

  forEach(visit: (value: Value, key: string, map: this) => void): void {
    const { shared, changes } = this;
    shared.forEach((earlier, key) => {
      const value = changes.has(key) ? changes.get(key) : earlier;
      if (value !== undefined) visit(value, key, this);
    });
    for (const [key, value] of changes) if (value !== undefined && !shared.has(key)) visit(value, key, this);
  }

  keys(): MapIterator<string> {
    return this.flatten().keys();
  }

  values(): MapIterator<Value> {
    return this.flatten().values();
  }

  entries(): MapIterator<[string, Value]> {
    return this.flatten().entries();
  }

  [Symbol.iterator](): MapIterator<[string, Value]> {
    return this.entries();
  }

  /** Holds the same keys and values afterwards, with no changes on top. */
  private flatten(): ReadonlyMap<string, Value> {
    if (this.changes.size === 0) return this.shared;
    const flat = new Map<string, Value>();
    this.forEach((value, key) => flat.set(key, value));
    [this.shared, this.changes] = [flat, new Map<string, Value | undefined>()];
    return flat;
  }
}
