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
