import assert from 'node:assert/strict';
import { durationOf, laneSummary, progress, taskNames } from '../../../../src/webview/monitor/summaries';
import { at, iso, lane } from './lanes';

describe("the monitor's wording", () => {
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

  it('lists tasks in full', () => {
    assert.equal(taskNames(['2']), 'task 2');
    assert.equal(taskNames(['2', '2.1', '4']), 'tasks 2, 2.1 and 4');
  });
});
