/* Runs inside the extension host. Both runners load it as `extensionTestsPath`. */
import fs from 'node:fs';
import path from 'node:path';
import { format } from 'node:util';
import Mocha from 'mocha';
import { patience } from './until';

/** What the suite is told, as JSON in GREENROOM_TEST_PLAN. */
export interface SuitePlan {
  readonly grep?: string;
  /** Receives mocha's report as it is printed. */
  readonly report: string;
  /** Written last. An editor whose extension host died still exits with 0, so only this file shows a pass. */
  readonly result: string;
}

/** The content of the result file. */
export interface SuiteResult {
  readonly passes: number;
  readonly failures: number;
}

/** Runs the bundled tests that lie beside this module. */
export async function run(): Promise<void> {
  const plan = JSON.parse(process.env.GREENROOM_TEST_PLAN ?? '') as SuitePlan;
  const print = (...args: unknown[]): void => fs.appendFileSync(plan.report, `${format(...args)}\n`);
  Mocha.reporters.Base.consoleLog = print;
  try {
    const mocha = new Mocha({ timeout: patience * 2, forbidOnly: true, color: false, grep: plan.grep });
    mocha.addFile(path.join(__dirname, 'suite.js'));
    const runner = await new Promise<Mocha.Runner>((resolve) => {
      const started = mocha.run(() => setImmediate(() => resolve(started)));
    });
    const result: SuiteResult = { passes: runner.stats?.passes ?? 0, failures: runner.failures };
    fs.writeFileSync(plan.result, JSON.stringify(result));
  } catch (error) {
    print(error);
    throw error;
  }
}
