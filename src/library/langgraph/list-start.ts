import { isUnchanged, type Imprint } from './imprint';

/** An object as it was when it was serialized. */
export interface SerializedObject {
  readonly imprint: Imprint;
  readonly serialized: string;
}

/**
 * The first items of a long list, as they were when they were serialized. Their imprints lie end to end, so a list that
 * has only grown is checked in one sweep, in a third of the time that looking up each item takes.
 */
export class ListPrefix {
  private readonly imprints: unknown[] = [];
  /** Where each item's imprint ends. */
  private readonly ends: number[] = [];
  private readonly serialized: string[] = [];

  /** The serialized items of `list`, up to the first that is another object or has changed. Forgets the rest. */
  match(list: readonly unknown[]): string[] {
    let [count, start] = [0, 0];
    for (const end of this.ends) {
      if (list[count] !== this.imprints[start] || !isUnchanged(this.imprints, start, end)) break;
      count += 1;
      start = end;
    }
    this.imprints.length = start;
    this.ends.length = this.serialized.length = count;
    return this.serialized.slice();
  }

  /** Takes in the item at `index`, unless one before it is missing. */
  extend(index: number, { imprint, serialized }: SerializedObject): void {
    if (index !== this.ends.length) return;
    for (const part of imprint) this.imprints.push(part);
    this.ends.push(this.imprints.length);
    this.serialized.push(serialized);
  }
}
