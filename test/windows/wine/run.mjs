/*
 * Runs the suites in Windows' own Node, under Wine, in a new Windows that is removed afterwards.
 * Usage: node test/windows/wine/run.mjs [MOCHA'S ARGUMENTS]
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { run } from '../../../scripts/programs.mjs';
import { root, runAsScript } from '../../../scripts/project.mjs';
import { linker, windowsPrograms } from './install.mjs';
import { servePosixShell } from './posix-shell.mjs';

const suites = [
  ...['registry', 'storage', 'system', 'tree', 'vfs'].map((layer) => `test/unit/backend/${layer}/**/*.test.ts`),
  'test/windows/*.test.ts',
  'test/cli/agents.test.ts',
  'test/cli/servers.test.ts',
  // These try the overlay's logic, which is the same on every system.
  '--ignore=test/unit/backend/vfs/*.property.test.ts',
  // Each waits for Wine's server for much of its time.
  ...['--parallel', '--jobs', '3'],
];

/** Wine shows all of Linux's files as the drive Z. */
const onWindows = (file) => `Z:${file.replaceAll('/', '\\')}`;

/** Makes a Windows 10 in `top`, and gives the environment that selects it. */
async function makeWindows(top) {
  const programs = await windowsPrograms();
  const [prefix, temp, modules] = ['windows', 'temp', 'node_modules'].map((name) => path.join(top, name));
  fs.mkdirSync(temp);
  fs.cpSync(programs.ripgrep, path.join(modules, '@vscode/ripgrep-win32-x64'), { recursive: true });
  const env = {
    ...{ PATH: process.env.PATH, HOME: top, LANG: 'C.UTF-8' },
    // Nothing is to offer a download, or to hold a crashed program for the debugger.
    ...{ WINEPREFIX: prefix, WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mshtml=;winedbg.exe=' },
    ...{ POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' },
  };
  // Left to itself, the server would end whenever it is idle.
  fs.mkdirSync(prefix);
  await run('wineserver', ['--persistent'], { env, stdio: 'ignore' });
  const setUp = { env: { ...env, WINEDLLOVERRIDES: 'mshtml=;mscoree=' }, stdio: 'ignore' };
  await run('wineboot', ['--init'], setUp);
  const setValue = (key, name, value) => run('wine', ['reg', 'add', key, '/v', name, '/d', value, '/f'], setUp);
  await setValue('HKCU\\Software\\Wine', 'Version', 'win10');
  for (const name of ['TEMP', 'TMP']) await setValue('HKCU\\Environment', name, onWindows(temp));
  await addRandomLibrary(prefix);
  return {
    ...env,
    WINEPATH: [programs.node, path.join(programs.powershell, 'powershell')].map(onWindows).join(';'),
    NODE_OPTIONS: `--require ${JSON.stringify(onWindows(path.join(root, 'test/windows/wine/preload.cjs')))}`,
    NODE_PATH: onWindows(modules),
    ESBUILD_BINARY_PATH: onWindows(path.join(programs.esbuild, 'esbuild.exe')),
    TEST_BASH: onWindows(path.join(programs.bash, 'Library')),
  };
}

/** Programs in Rust and Go, such as ripgrep and esbuild, get random bytes from a library that Wine 8 lacks. */
async function addRandomLibrary(prefix) {
  const definition = path.join(prefix, 'random.def');
  fs.writeFileSync(definition, 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n');
  const library = path.join(prefix, 'drive_c/windows/system32/bcryptprimitives.dll');
  if (!fs.existsSync(library)) await run(linker, ['--shared', '--entry', '0', '--output', library, definition]);
}

/** Node cannot write to a pipe that comes from Linux, so the report goes through a file. */
async function runMocha(args, env, report) {
  const output = fs.openSync(report, 'a');
  const mocha = [
    'node_modules/mocha/bin/mocha.js',
    '--timeout',
    '300s',
    '--no-color',
    '--require',
    './test/windows/wine/gaps.ts',
  ];
  const wine = spawn('wine', ['node.exe', ...mocha, ...args], { cwd: root, env, stdio: ['ignore', output, output] });
  const tail = spawn('tail', ['--lines=+1', '--follow', `--pid=${wine.pid}`, report], { stdio: 'inherit' });
  const [[code]] = await Promise.all([once(wine, 'exit'), once(tail, 'exit')]);
  return code;
}

runAsScript(import.meta.url, async () => {
  const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-wine-')));
  const endWindows = () =>
    run('wineserver', ['--kill'], { env: { ...process.env, WINEPREFIX: path.join(top, 'windows') } }).catch(() => {});
  process.on('SIGINT', () => void endWindows());
  const shell = servePosixShell(path.join(top, 'posix-shell'));
  try {
    const chosen = process.argv.slice(2);
    const env = { ...(await makeWindows(top)), TEST_POSIX_SHELL: onWindows(shell.folder) };
    const args = chosen.length > 0 ? chosen : suites;
    process.exitCode = (await runMocha(args, env, path.join(top, 'report'))) === 0 ? 0 : 1;
  } finally {
    shell.close();
    await endWindows();
    fs.rmSync(top, { recursive: true, force: true, maxRetries: 5 });
  }
});
