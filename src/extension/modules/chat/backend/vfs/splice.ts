import type { LineChange } from '../model/line-change';

/** `target` with each change's `before` span replaced by its `after` span of `source`. */
export function applyChanges(target: Uint8Array, changes: readonly LineChange[], source: Uint8Array): Uint8Array {
  const pieces = changes.flatMap(({ before, after }, index) => [
    target.subarray(changes[index - 1]?.before.end ?? 0, before.start),
    source.subarray(after.start, after.end),
  ]);
  return Buffer.concat([...pieces, target.subarray(changes.at(-1)?.before.end)]);
}
