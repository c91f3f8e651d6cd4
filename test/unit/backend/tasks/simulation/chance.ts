import { createHash } from 'node:crypto';

/** Seeded luck. A question with a key always has the same answer, whenever it is asked; one without is a new draw. */
export class Chance {
  private draws = 0;

  constructor(private readonly seed: number) {}

  below(limit: number, key = `draw ${this.draws++}`) {
    return createHash('sha256').update(`${this.seed} ${key}`).digest().readUInt32BE() % limit;
  }

  percent(share: number, key?: string) {
    return this.below(100, key) < share;
  }
}
