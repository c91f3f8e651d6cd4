/** Runs work in the order that it was added. One failure does not stop the work behind it. */
export class Queue {
  /** The end of each lane's last work. These never reject. */
  private readonly ends: Promise<unknown>[];
  private readonly waiting = new Map<string, Promise<unknown>>();

  /** With several `lanes`, each takes the next work in turn, and they run side by side. */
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

  /** Waits for all the work that has been added so far. */
  async idle(): Promise<void> {
    await Promise.all(this.ends);
  }
}

/** A queue for each key, so that work under one key does not hold up the others. */
export class KeyedQueue {
  private readonly queues = new Map<string, { readonly queue: Queue; unfinished: number }>();

  /** If nothing is ahead of it under its key, `work` starts before this returns. */
  async add<Result>(key: string, work: () => Result | Promise<Result>): Promise<Result> {
    const line = this.queues.get(key) ?? { queue: new Queue(), unfinished: 0 };
    this.queues.set(key, line);
    const isFirst = line.unfinished++ === 0;
    const result: Promise<Result> = line.queue.add(() => started ?? work());
    const started = isFirst ? new Promise<Result>((resolve) => resolve(work())) : undefined;
    try {
      return await result;
    } finally {
      if (--line.unfinished === 0) this.queues.delete(key);
    }
  }

  /** Waits for all the work that has been added so far, under any key. */
  async idle(): Promise<void> {
    await Promise.all([...this.queues.values()].map(({ queue }) => queue.idle()));
  }
}
