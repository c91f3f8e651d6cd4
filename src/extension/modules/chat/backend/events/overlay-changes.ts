/*
 * How an event stores a change to an entry of the overlay.
 *
 * 1. It names the entry's contents in full, so they never depend on an earlier event.
 * 2. It spells out only the hunks that are new. The others are runs of the earlier entry's hunks, shifted. So deciding
 *    one hunk stores that hunk, however many the file has.
 * 3. Runs are used only on the hunks that they were made from, as their checksum shows. Where a repair has lost an
 *    earlier event the entry is left without hunks, and the overlay finds them again from its contents.
 */
import * as z from 'zod';
import { copyOfMap } from '../../../../../shared/maps';
import {
  hunkSchema,
  isEmptyEntry,
  overlayEntrySchema,
  shiftSpan,
  type Hunk,
  type LineSpan,
  type OverlayEntry,
} from './files';

const hunkRunSchema = z.object({
  /** Where the run starts in the earlier entry's list of the same name. */
  from: z.int().nonnegative(),
  count: z.int().positive(),
  /** How far each hunk has moved: in bytes and lines on its `before` side, then on its `after` side. */
  shift: z.tuple([z.int(), z.int(), z.int(), z.int()]),
});

type HunkRun = z.infer<typeof hunkRunSchema>;

const hunksAndRuns = z.array(z.union([hunkSchema, hunkRunSchema]));

export const entryChangeSchema = overlayEntrySchema.extend({
  acceptedHunks: hunksAndRuns,
  pendingHunks: hunksAndRuns,
  /** The checksum of the earlier entry's hunks, if there are runs. */
  earlier: z.int().optional(),
});

/** What an entry of the overlay becomes. An entry with all its hunks is one too. */
export type EntryChange = z.infer<typeof entryChangeSchema>;

/** The change that makes `entry` of the `earlier` entry of its path. */
export function entryChange(entry: OverlayEntry, earlier: OverlayEntry | undefined): EntryChange {
  if (!earlier) return entry;
  const acceptedHunks = withRuns(entry.acceptedHunks, earlier.acceptedHunks);
  const pendingHunks = withRuns(entry.pendingHunks, earlier.pendingHunks);
  if (!acceptedHunks.some(isRun) && !pendingHunks.some(isRun)) return entry;
  return { ...entry, acceptedHunks, pendingHunks, earlier: checksumOf(earlier) };
}

/** The overlay after these changes. An entry that has no change left leaves it. */
export function withEntryChanges(
  overlay: ReadonlyMap<string, OverlayEntry>,
  changes: readonly EntryChange[],
): ReadonlyMap<string, OverlayEntry> {
  const changed = copyOfMap(overlay);
  for (const { earlier: checksum, ...change } of changes) {
    const found = changed.get(change.path);
    const earlier = found && checksum !== undefined && checksum === checksumOf(found) ? found : undefined;
    const entry = {
      ...change,
      acceptedHunks: withoutRuns(change.acceptedHunks, earlier?.acceptedHunks),
      pendingHunks: withoutRuns(change.pendingHunks, earlier?.pendingHunks),
    };
    if (isEmptyEntry(entry)) changed.delete(entry.path);
    else changed.set(entry.path, entry);
  }
  return changed;
}

function withRuns(hunks: readonly Hunk[], earlier: readonly Hunk[]): (Hunk | HunkRun)[] {
  const parts: (Hunk | HunkRun)[] = [];
  let places: Map<string, number> | undefined;
  for (const hunk of hunks) {
    const run = parts.at(-1);
    if (run && isRun(run) && isShifted(hunk, earlier[run.from + run.count], run.shift)) {
      run.count++;
      continue;
    }
    const from = (places ??= new Map(earlier.map(({ id }, place) => [id, place]))).get(hunk.id) ?? -1;
    const { before, after } = earlier[from] ?? hunk;
    const shift: HunkRun['shift'] = [
      hunk.before.start - before.start,
      hunk.before.line - before.line,
      hunk.after.start - after.start,
      hunk.after.line - after.line,
    ];
    parts.push(isShifted(hunk, earlier[from], shift) ? { from, count: 1, shift } : hunk);
  }
  return parts;
}

/** None if a run does not lie within `earlier`. */
function withoutRuns(parts: readonly (Hunk | HunkRun)[], earlier: readonly Hunk[] = []): Hunk[] {
  const hunks: Hunk[] = [];
  let copied = 0;
  for (const part of parts) {
    if (!isRun(part)) hunks.push(part);
    // No hunk is copied twice, so that a small event in an archive cannot make a huge list.
    else if (part.from + part.count > earlier.length || (copied += part.count) > earlier.length) return [];
    else for (const hunk of earlier.slice(part.from, part.from + part.count)) hunks.push(shifted(hunk, part.shift));
  }
  return hunks;
}

function isRun(part: Hunk | HunkRun): part is HunkRun {
  return 'from' in part;
}

function shifted(hunk: Hunk, shift: HunkRun['shift']): Hunk {
  const [before, after] = [shiftSpan(hunk.before, shift[0], shift[1]), shiftSpan(hunk.after, shift[2], shift[3])];
  return before === hunk.before && after === hunk.after ? hunk : { ...hunk, before, after };
}

function isShifted(hunk: Hunk, earlier: Hunk | undefined, shift: HunkRun['shift']): boolean {
  return (
    hunk.id === earlier?.id &&
    hunk.whole === earlier.whole &&
    isShiftedSpan(hunk.before, earlier.before, shift[0], shift[1]) &&
    isShiftedSpan(hunk.after, earlier.after, shift[2], shift[3])
  );
}

function isShiftedSpan(
  { start, end, line, lines }: LineSpan,
  was: LineSpan,
  byBytes: number,
  byLines: number,
): boolean {
  return (
    start === was.start + byBytes && end === was.end + byBytes && line === was.line + byLines && lines === was.lines
  );
}

/** FNV-1a over each hunk's id and place. It is stored, so it must never change. */
function checksumOf({ acceptedHunks, pendingHunks }: OverlayEntry): number {
  const mix = (sum: number, value: number): number => Math.imul(sum ^ value, 0x01000193);
  let sum = mix(0x811c9dc5, acceptedHunks.length);
  for (const { id, before, after } of acceptedHunks.concat(pendingHunks)) {
    for (let at = 0; at < id.length; at++) sum = mix(sum, id.charCodeAt(at));
    sum = mix(mix(mix(mix(sum, before.start), before.line), after.start), after.line);
  }
  return sum >>> 0;
}
