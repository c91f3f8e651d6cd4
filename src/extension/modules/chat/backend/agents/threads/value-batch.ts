import type { GraphValueEvent, ValueRef } from '../../model/thread-events';
import { isSameValue, nextVersion, versionAfter, type Value, type ValueVersion } from './versions';

/** A longer value gets an event of its own, which later checkpoints share and a search for a checkpoint does not read. */
const MAX_INLINE_LENGTH = 256;

/** Gathers the values of a checkpoint or of a task's writes. Its events go directly before the one that holds the refs. */
export class ValueBatch {
  private readonly kept = new Map<string, ValueVersion>();
  private readonly changed: { name: string; value: Value; like: ValueVersion | undefined; event: GraphValueEvent }[] =
    [];

  /** Adds a value as a change of `like`. With `isShown`, the messages that it gains join the conversation. */
  add(name: string, value: Value, like: ValueVersion | undefined, isShown = false): ValueRef {
    if (typeof value === 'string' && value.length <= MAX_INLINE_LENGTH) return value;
    if (like && isSameValue(like.value, value)) {
      this.kept.set(name, like);
      return like.position;
    }
    // Each goes in front, so that the distances of the earlier ones from their holder stay as they were.
    this.changed.unshift({ name, value, like, event: nextVersion(like, value, isShown) });
    return -this.changed.length;
  }

  /** The events of the values that changed, in the order to store them. */
  get events(): GraphValueEvent[] {
    return this.changed.map(({ event }) => event);
  }

  /** The values that are not inline, by name, once the events are stored from `first` on. */
  versions(first: number): Map<string, ValueVersion> {
    const added = this.changed.map(
      ({ name, value, like, event }, index) =>
        [name, versionAfter(like, { position: first + index, number: event.version, value })] as const,
    );
    return new Map([...this.kept, ...added]);
  }
}
