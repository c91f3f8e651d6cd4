/* Sets up what is missing, then runs every check and suite. Usage: npm test [-- [--full] PART...] */
import os from 'node:os';
import { parseArgs } from 'node:util';
import { ensureDependencies } from './dependencies.mjs';
import { runAsScript } from './project.mjs';
import { parts } from './test/parts.mjs';
import { runJourneysAgain, runPart } from './test/run-part.mjs';

const isCi = process.env.CI === 'true';

const sampled =
  "The longest trials run on a sample, and real toolchains, llama.cpp, the MCP servers for databases, the real hosted agents, Windows under Wine, the other platforms' VSIX files and the install from a git URL are left out. For all of it: npm test -- --full";

const cores = os.availableParallelism();

/**
 * Parts share no files or ports. An editor alone keeps more than one core busy, so a large machine gets a lane for every
 * two. A small one gets four, so that its longest parts start together and no core idles while some wait for the disk.
 */
const lanes = cores === 1 ? 1 : Math.max(4, Math.floor(cores / 2));

function choose(names) {
  const known = parts.map((part) => part.name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no part called "${unknown}". Choose from: ${known.join(', ')}.`);
  if (names.length > 0) return parts.filter((part) => names.includes(part.name));
  return parts.filter((part) => !part.isLarge || process.env.GREENROOM_FULL === '1');
}

/** Sets the parts up one after another, since they share installs. Each promise says what its part still lacks. */
function prepareInTurn(chosen) {
  let previous = Promise.resolve();
  const enqueue = (part) =>
    (previous = previous.then(part.prepare).catch((error) => `Its set-up failed: ${error.message}`));
  return new Map(chosen.filter((part) => part.prepare).map((part) => [part, enqueue(part)]));
}

/** Set-ups start beside `npm ci`, and a part waits only for its own, so that the cores have work while something is being downloaded. */
async function runAll(chosen) {
  const setUps = prepareInTurn(chosen);
  await ensureDependencies();
  const results = new Map();
  const waiting = [...chosen];
  const live = chosen.length === 1 || lanes === 1;
  const lane = async () => {
    for (let part = waiting.shift(); part; part = waiting.shift()) {
      const missing = await setUps.get(part);
      const notRun = { passed: 0, failed: isCi ? 1 : 0, skipped: 0, failures: [], missing };
      results.set(part, missing ? notRun : await runPart(part, { live }));
    }
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  for (const [part, first] of results) {
    const second = await runJourneysAgain(part, first);
    if (second?.failed === 0) results.set(part, { ...first, failed: 0, flaky: first.failed });
  }
  return chosen.map((part) => ({ part, ...results.get(part) }));
}

function describe({ part, passed, failed, flaky, seconds, missing }) {
  const verdict = failed > 0 ? 'FAILED' : missing ? 'NOT RUN' : flaky ? 'FLAKY' : 'ok';
  const again = flaky ? `${flaky} passing only in a second run, ` : '';
  const tests = part.isSuite ? `${passed} passing, ${failed} failing, ${again}` : '';
  return `  ${part.name.padEnd(15)}${verdict.padEnd(9)}${missing ?? `${tests}${seconds} s`}`;
}

runAsScript(import.meta.url, async () => {
  const { values, positionals } = parseArgs({ options: { full: { type: 'boolean' } }, allowPositionals: true });
  if (values.full) process.env.GREENROOM_FULL = '1';
  const chosen = choose(positionals);
  const results = await runAll(chosen);
  const total = (count) => results.reduce((sum, result) => sum + result[count], 0);
  const skipped = total('skipped') > 0 ? `, ${total('skipped')} skipped` : '';
  // The parts' own reports lie thousands of lines above, and a CI service may show only the end of a log.
  for (const { part, failures } of results.filter((result) => result.failures.length > 0)) {
    console.log(`\nFailed in ${part.name}\n${failures.slice(0, 5).join('\n')}`);
  }
  console.log(`\nSummary\n${results.map(describe).join('\n')}\n`);
  if (process.env.GREENROOM_FULL !== '1') console.log(`${sampled}\n`);
  console.log(`${total('passed')} passed, ${total('failed')} failed${skipped}`);
  if (total('failed') > 0 || total('passed') === 0) process.exitCode = 1;
});
