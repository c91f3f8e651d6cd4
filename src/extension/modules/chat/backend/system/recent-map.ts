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
