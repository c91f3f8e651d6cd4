/* Where a moment lies on the timeline. Times are in milliseconds, and positions are fractions of the axis, from 0 to 1. */
import type { LaneView, SpanView } from '../../extension/modules/chat/backend/workspace/views';

interface Interval {
  readonly from: number;
  readonly to: number;
}

/** A part of the axis on which time runs evenly. */
export interface AxisSegment extends Interval {
  readonly left: number;
  readonly width: number;
  /** Nobody worked for so long that it is not drawn to scale. */
  readonly folded: boolean;
}

/** The segments follow each other without gaps, in time as on the axis. */
export interface TimeAxis {
  readonly segments: readonly AxisSegment[];
  readonly ticks: readonly number[];
  /** Whether the ticks are less than a minute apart. */
  readonly showsSeconds: boolean;
}

const busyKinds: ReadonlySet<SpanView['kind']> = new Set(['working', 'verifying', 'reviewing']);

const shortestFoldMs = 10_000;
const foldPixels = 72;
const mostFoldedShare = 0.4;
const labelPixels = 76;

const tickSteps = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3_600_000),
];

/** When a span began and ended. One that lasts ends `now`. */
export function intervalOf(span: Pick<SpanView, 'from' | 'to'>, now: number): Interval {
  const from = Date.parse(span.from);
  return { from, to: Math.max(from, span.to === undefined ? now : Date.parse(span.to)) };
}

/** From the first thing that happened in `lanes` to the last. Undefined if nothing has. */
export function extentOf(lanes: readonly LaneView[], now: number): Interval | undefined {
  const all = lanes.flatMap(({ spans, restarts }) => [...spans, ...restarts.map(({ at }) => ({ from: at, to: at }))]);
  if (all.length === 0) return undefined;
  return all
    .map((span) => intervalOf(span, now))
    .reduce((one, other) => ({ from: Math.min(one.from, other.from), to: Math.max(one.to, other.to) }));
}

/** An axis of `pixels` for `lanes`, on which long waits are folded so that the work keeps most of the room. */
export function timeAxis(lanes: readonly LaneView[], now: number, pixels: number): TimeAxis {
  const { from, to } = extentOf(lanes, now) ?? { from: now, to: now };
  const extent = { from, to: Math.max(to, from + 1) };
  const busy = lanes.flatMap(({ spans }) => spans.filter(({ kind }) => busyKinds.has(kind)));
  const folds = foldsIn(
    extent,
    busy.map((span) => intervalOf(span, now)),
  );
  const foldWidth = Math.min(foldPixels / pixels, mostFoldedShare / Math.max(1, folds.length));
  const scale = (1 - foldWidth * folds.length) / (lengthOf([extent]) - lengthOf(folds));

  let left = 0;
  const segments = [...folds, ...gapsIn(extent, folds)].sort(byStart).map((interval) => {
    const folded = folds.includes(interval);
    const segment = { ...interval, folded, left, width: folded ? foldWidth : lengthOf([interval]) * scale };
    left += segment.width;
    return segment;
  });

  const labelMs = labelPixels / pixels / scale;
  const step = tickSteps.find((each) => each >= labelMs) ?? Math.ceil(labelMs / 86_400_000) * 86_400_000;
  const ticks = segments.flatMap((segment) => (segment.folded ? [] : ticksIn(segment, step, labelMs / 2)));
  return { segments, ticks, showsSeconds: step < 60_000 };
}

/** Where `time` lies on the axis. */
export function positionOf({ segments }: TimeAxis, time: number): number {
  const segment = segments.findLast(({ from }) => from <= time);
  if (!segment) return 0;
  return segment.left + segment.width * Math.min(1, (time - segment.from) / (segment.to - segment.from));
}

/** The pauses that would take more than a quarter as much room as all the work. */
function foldsIn(extent: Interval, busy: readonly Interval[]): Interval[] {
  const pauses = gapsIn(extent, busy);
  const worked = lengthOf([extent]) - lengthOf(pauses);
  return worked === 0 ? [] : pauses.filter(({ from, to }) => to - from > Math.max(shortestFoldMs, worked / 4));
}

function gapsIn(extent: Interval, covered: readonly Interval[]): Interval[] {
  const gaps: Interval[] = [];
  let reached = extent.from;
  for (const { from, to } of [...covered.toSorted(byStart), { from: extent.to, to: extent.to }]) {
    if (from > reached) gaps.push({ from: reached, to: from });
    reached = Math.max(reached, to);
  }
  return gaps;
}

/** The multiples of `step` that are far enough from both ends for a label to fit. */
function ticksIn({ from, to }: Interval, step: number, margin: number): number[] {
  const ticks: number[] = [];
  for (let tick = Math.ceil((from + margin) / step) * step; tick <= to - margin; tick += step) ticks.push(tick);
  return ticks;
}

function lengthOf(intervals: readonly Interval[]): number {
  return intervals.reduce((sum, { from, to }) => sum + to - from, 0);
}

function byStart(one: Interval, other: Interval): number {
  return one.from - other.from;
}
