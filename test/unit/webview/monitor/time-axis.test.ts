import assert from 'node:assert/strict';
import fc from 'fast-check';
import { positionOf, timeAxis, type TimeAxis } from '../../../../src/webview/monitor/time-axis';
import { at, lane, type SpanPlan } from './lanes';

const night = 14 * 3600;

const percent = (axis: TimeAxis, seconds: number): number => Math.round(positionOf(axis, at(seconds)) * 100);

const foldsOf = ({ segments: stretches }: TimeAxis) =>
  stretches.filter(({ folded }) => folded).map(({ from, to }) => [from, to]);

describe("the monitor's time axis", () => {
  it('runs evenly from the first span to the last, with ticks at round times', () => {
    const axis = timeAxis([lane(['working', 0, 60]), lane(['working', 30, 120])], at(night), 400);

    assert.deepEqual([percent(axis, 0), percent(axis, 30), percent(axis, 120)], [0, 25, 100]);
    assert.deepEqual(axis.ticks, [at(30), at(60), at(90)]);
    assert.equal(axis.showsSeconds, true);
  });

  it('grows with a span that lasts', () => {
    const lanes = [lane(['working', 0, 10], ['reviewing', 10])];

    assert.equal(percent(timeAxis(lanes, at(20), 720), 10), 50);
    assert.equal(percent(timeAxis(lanes, at(100), 720), 10), 10);
  });

  it('folds a night at a gate, so that the work around it keeps its room', () => {
    const lanes = [lane(['delegating', 0]), lane(['working', 0, 60], ['at-gate', 60, night]), lane(['working', night])];

    const axis = timeAxis(lanes, at(night + 60), 720);

    assert.deepEqual(foldsOf(axis), [[at(60), at(night)]]);
    assert.deepEqual([percent(axis, 60), percent(axis, night)], [45, 55]);
  });

  it('folds the time in which no process ran', () => {
    const axis = timeAxis([lane(['working', 0, 60], ['working', night, night + 60])], at(2 * night), 720);

    assert.deepEqual(foldsOf(axis), [[at(60), at(night)]]);
  });

  it('folds neither a short wait, nor one during which another agent works', () => {
    const short = [lane(['working', 0, 600], ['at-gate', 600, 660])];
    const covered = [lane(['working', 0, 60], ['at-gate', 60]), lane(['working', 0])];

    assert.deepEqual(foldsOf(timeAxis(short, at(night), 720)), []);
    assert.deepEqual(foldsOf(timeAxis(covered, at(night), 720)), []);
  });

  it('keeps any spans in order and in sight, and its labels apart', () => {
    const seconds = fc.oneof(fc.nat(100), fc.nat(100 * night));
    const span = fc
      .tuple(fc.constantFrom('working', 'at-gate'), seconds, fc.option(seconds, { nil: undefined }))
      .map(([kind, from, length]): SpanPlan => [kind, from, length === undefined ? undefined : from + length]);

    fc.assert(
      fc.property(fc.array(span), seconds, fc.integer({ min: 1, max: 2000 }), (spans, now, pixels) => {
        const axis = timeAxis([lane(...spans)], at(now), pixels);
        const times = spans.flatMap(([, from, to = now]) => [at(from), at(to)]).sort((one, other) => one - other);
        const places = [0, ...times.map((time) => positionOf(axis, time)), 1];
        const labels = axis.ticks.map((time) => positionOf(axis, time) * pixels);
        const folded = axis.segments.reduce((sum, { folded, width }) => sum + (folded ? width : 0), 0);

        assert.ok(places.slice(1).every((place, index) => place >= places[index]! - 1e-9));
        assert.ok(labels.slice(1).every((label, index) => label - labels[index]! > 75));
        assert.ok(folded < 0.41);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
