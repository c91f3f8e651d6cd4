/** Hands out call ids, each only once. */
export class CallIds {
  private readonly taken = new Set<string>();

  /** `id` itself if it is usable and still free, else a fresh one. */
  claim(id: string): string {
    if (id === '' || this.taken.has(id)) return this.fresh();
    this.taken.add(id);
    return id;
  }

  /** Nine letters and digits, which is the only form that every server takes. */
  fresh(): string {
    for (let number = this.taken.size; ; number++) {
      const id = `call${String(number).padStart(5, '0')}`;
      if (!this.taken.has(id)) return this.claim(id);
    }
  }
}
