import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { toolCache } from '../editor/tool-cache.mjs';
import { root } from '../project.mjs';

/** Ends a part that hangs, so that its output and the summary are still printed. It shares the cores with other parts. */
const mostMinutes = (part) => (part.isLarge || process.env.GREENROOM_FULL === '1' ? 120 : 45);

/** How much of a failure is repeated beside the summary. */
const linesOfFailure = 18;

/**
 * With a process space of its own too, all that a part started ends with it. Bubblewrap would cover parts of that /proc,
 * and the kernel then lets no sandbox mount another, so `unshare` makes it. The shell is there to reap orphans.
 */
export const offline = (temp, moreOptions = []) => [
  ...['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', ...moreOptions],
  // The checkout and the tools may lie in the folder that is covered.
  ...(temp ? ['--bind', temp, '/tmp', '--bind', root, root, '--bind', toolCache, toolCache] : []),
  ...(temp ? ['--setenv', 'TMPDIR', '/tmp'] : []),
  ...['unshare', ...(process.getuid?.() === 0 ? [] : ['--map-current-user']), '--pid', '--mount-proc', '--kill-child'],
  ...['/bin/sh', '-c', '"$@"; exit $?', 'sh'],
];

/**
 * Runs a part and counts its tests. Its output is shown as it comes if `live`, else in one piece at its end.
 * @param {import('./parts.mjs').Part} part
 */
export async function runPart(part, { live }) {
  const started = Date.now();
  let output = '';
  let succeeded = true;
  const temp = part.hasOwnTemp ? fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-part-')) : undefined;
  console.log(`Running ${part.name}`);
  for (const args of part.commands) {
    const [program, ...rest] = [...(part.isOffline ? offline(temp) : []), process.execPath, ...args];
    const child = spawn(program, rest, {
      cwd: root,
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: mostMinutes(part) * 60_000,
      // This is the one signal that mocha passes on to the process that runs its tests.
      killSignal: 'SIGINT',
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        output += text;
        if (live) process.stdout.write(text);
      });
    }
    const closed = once(child, 'close');
    const [code] = await once(child, 'exit');
    // A process that a failed test has left behind would hold the pipes open for good.
    await Promise.race([closed, sleep(10_000, undefined, { ref: false })]);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    succeeded &&= code === 0 && !child.killed;
  }
  if (temp) fs.rmSync(temp, { recursive: true, force: true });
  if (!live && output.trim()) console.log(`\n===== ${part.name} =====\n${output.trimEnd()}\n`);
  const plain = stripVTControlCharacters(output);
  const counts = part.isSuite ? countTests(plain, succeeded) : { passed: +succeeded, failed: +!succeeded, skipped: 0 };
  const failures = counts.failed > 0 ? failuresIn(plain) : [];
  return { ...counts, failures, seconds: Math.round((Date.now() - started) / 1000) };
}

/**
 * Runs once more the journeys of a part that failed only because a wait ran out, which a browser on a starved machine can
 * cause. A wrong value gets no second run. Returns undefined if there is nothing to run again.
 * @param {import('./parts.mjs').Part} part
 */
export async function runJourneysAgain(part, { failures }) {
  const ranOut = /^ {2}\d+\) (.+)\n[^]*(Timeout \d+ms exceeded|Gave up waiting for)/;
  const titles = failures.map((failure) => ranOut.exec(failure)?.[1]);
  if (!part.hasJourneys || titles.length === 0 || titles.includes(undefined)) return undefined;
  const grep = `--grep=^(${titles.map((title) => title.replace(/\W/g, '.')).join('|')})`;
  return runPart({ ...part, commands: part.commands.map((args) => [...args, grep]) }, { live: true });
}

/** The start of each failure in mocha's report, or else the end of the output. */
function failuresIn(output) {
  const linesOf = (text) => text.split('\n').filter((line) => line.trim() && !/\(node:|node_modules/.test(line));
  const report = output.split(/^ {2}\d+ failing\n/m)[1];
  const failures = report?.split(/^(?= {2}\d+\) )/m).map((failure) => linesOf(failure).slice(0, linesOfFailure));
  return (failures ?? [linesOf(output).slice(-linesOfFailure)])
    .map((lines) => lines.map((line) => line.replaceAll(root, '.').slice(0, 200)).join('\n'))
    .filter(Boolean);
}

/** A suite that crashes or runs no test has failed, whatever its report says. */
function countTests(output, succeeded) {
  const epilogue = /^ {2}(\d+) passing \(.*\n(?: {2}(\d+) pending\n)?(?: {2}(\d+) failing\n)?/m;
  const [, passed = 0, skipped = 0, failed = 0] = epilogue.exec(output) ?? [];
  const isSound = succeeded && Number(passed) > 0;
  return { passed: Number(passed), failed: Math.max(Number(failed), isSound ? 0 : 1), skipped: Number(skipped) };
}
