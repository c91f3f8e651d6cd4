/**
 * Makes a suite's tests the steps of one journey: after one has failed, the rest are skipped. Mocha's own `bail` would
 * also drop every later suite that has it, and so hide their failures.
 */
export function inSteps(): void {
  let hasFailed = false;
  beforeEach('skip a step after a failure', function () {
    if (hasFailed) this.skip();
  });
  afterEach('note a failed step', function () {
    hasFailed ||= this.currentTest?.state === 'failed';
  });
}
