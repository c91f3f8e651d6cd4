/** Starts work in the order asked. With one lane, an older reading never replaces a newer one. */
export class Queue {
  /** The end of each lane's last work. The lanes take turns. */
  private readonly ends: Promise<unknown>[];
  private readonly waiting = new Map<string, Promise<unknown>>();

  constructor(lanes = 1) {
    this.ends = Array.from({ length: lanes }, () => Promise.resolve());
  }

  add<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const result = Promise.resolve(this.ends.shift()).then(work);
    this.ends.push(Promise.allSettled([result]));
    return result;
  }

  /** Like `add`, but shares the result of the work under the same `key` if that has yet to start. */
  share<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const result =
      this.waiting.get(key) ??
      this.add(() => {
        this.waiting.delete(key);
        return work();
      });
    this.waiting.set(key, result);
    return result as Promise<Result>;
  }
}
