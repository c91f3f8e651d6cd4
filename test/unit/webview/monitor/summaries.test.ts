import assert from 'node:assert/strict';
import {
  duration,
  durationOf,
  laneSummary,
  progress,
  somePaths,
  taskNames,
} from '../../../../src/webview/monitor/summaries';
import { at, iso, lane } from './lanes';

describe("the monitor's wording", () => {
  it('gives a duration in its two largest units', () => {
    const seconds = [0, 0.9, 59.9, 60, 185, 3605, 50_580, 187_200];

    assert.deepEqual(
      seconds.map((each) => duration(each * 1000)),
      ['<1 s', '<1 s', '59 s', '1 min', '3 min 5 s', '1 h', '14 h 3 min', '2 d 4 h'],
    );
  });

  it("gives no negative duration when the page's clock is behind", () => {
    assert.equal(durationOf({ from: iso(60) }, at(0)), '<1 s');
  });

  it('counts a corrected task once', () => {
    const tasks = [{ stage: 'denied', correctedBy: '3' }, { stage: 'working' }, { stage: 'merged' }] as const;

    assert.equal(progress(tasks), '1 of 2 tasks merged');
  });

  it('sums up a lane by what its agent did', () => {
    const spans = lane(['working', 0, 5], ['backing-off', 5, 6], ['working', 6, 13], ['at-gate', 13]);

    assert.equal(
      laneSummary({ ...spans, restarts: [{ at: iso(5), reason: 'Overloaded' }] }, at(193)),
      'Working 12 s, Backing off 1 s, At a gate 3 min, 1 restart',
    );
    assert.equal(laneSummary(lane(), at(0)), 'Not started');
  });

  it('lists tasks in full, and paths in short', () => {
    assert.equal(taskNames(['2']), 'task 2');
    assert.equal(taskNames(['2', '2.1', '4']), 'tasks 2, 2.1 and 4');
    assert.equal(somePaths(['a', 'b', 'c']), 'a, b, c');
    assert.equal(somePaths(['a', 'b', 'c', 'd', 'e']), 'a, b, c and 2 more');
  });
});
