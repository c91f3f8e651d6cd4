/*
 * Runs test/editor/suite/*.test.ts inside an extension host, on an empty workspace folder and a new GREENROOM_HOME.
 * Usage: npx tsx test/editor/harness/run-suite.ts [--grep PATTERN] [FILE...]
 */
import fs from 'node:fs';
import { SourceMap } from 'node:module';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { runTests } from '@vscode/test-electron';
import esbuild from 'esbuild';
import { findEditor } from '../../../scripts/editor/find-editor.mjs';
import { stageExtension } from '../../../scripts/package.mjs';
import { root } from '../../../scripts/project.mjs';
import { makeFolder } from '../../support/folders';
import { screenshotFile } from './editor-window';
import { testEnvironment, writeSettings, type Environment } from './profile';
import { serveEditor, windowUrl } from './served-editor';
import type { SuitePlan, SuiteResult } from './suite-in-host';

const suiteFolder = path.join(root, 'test/editor/suite');
const timeLimit = 10 * 60_000;

interface Launch {
  readonly extension: string;
  readonly tests: string;
  readonly workspace: string;
  readonly state: string;
  readonly env: Environment;
}

/** The tests go inside the extension, so that their `vscode` is the extension's own. Returns the module to run. */
async function bundleTests(extension: string, files: string[]): Promise<string> {
  const outdir = path.join(extension, 'test');
  const options = { bundle: true, platform: 'node', packages: 'external', sourcemap: true } as const;
  const contents = files.map((file) => `require(${JSON.stringify(path.resolve(file))});`).join('\n');
  await esbuild.build({ ...options, stdin: { contents, resolveDir: root }, outfile: path.join(outdir, 'suite.js') });
  await esbuild.build({ ...options, entryPoints: [path.join(__dirname, 'suite-in-host.ts')], outdir });
  // Only the tests can see these packages. The extension has to work with what it bundles.
  fs.symlinkSync(path.join(root, 'node_modules'), path.join(outdir, 'node_modules'), 'junction');
  return path.join(outdir, 'suite-in-host.js');
}

async function runOnDesktop(executable: string, launch: Launch): Promise<void> {
  // test-electron adds this process's environment, so what must not be inherited is overridden.
  const cleared = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  await runTests({
    vscodeExecutablePath: executable,
    extensionDevelopmentPath: launch.extension,
    extensionTestsPath: launch.tests,
    extensionTestsEnv: { ...cleared, ...testEnvironment(launch.env), ELECTRON_RUN_AS_NODE: undefined },
    launchArgs: [launch.workspace, `--user-data-dir=${launch.state}`, `--extensions-dir=${makeFolder()}`],
  });
}

async function runInCodeServer(launch: Launch): Promise<void> {
  const server = await serveEditor({ state: launch.state, extensions: makeFolder(), env: launch.env });
  try {
    const url = windowUrl(server, launch.workspace);
    const remote = (file: string): string => `vscode-remote://${url.host}${encodeURI(file)}`;
    const payload = { extensionDevelopmentPath: remote(launch.extension), extensionTestsPath: remote(launch.tests) };
    url.searchParams.set('payload', JSON.stringify(Object.entries(payload)));
    const page = await server.browser.newPage();
    // The workbench calls these two when it runs tests.
    await page.addInitScript(
      'window.codeAutomationLog = () => {}; window.codeAutomationExit = () => (window.done = true)',
    );
    await page.goto(url.href);
    try {
      await page.waitForFunction('window.done', undefined, { timeout: timeLimit, polling: 200 });
    } finally {
      await page.screenshot({ path: screenshotFile('end-of-suite') });
    }
  } finally {
    await server.close();
  }
}

/** Points the stack traces in `report` at the test files, since their bundle in `folder` is about to go. */
function withSourceLines(report: string, folder: string): string {
  const map = new SourceMap(JSON.parse(fs.readFileSync(path.join(folder, 'suite.js.map'), 'utf8')));
  return report.replace(/[^\s(]*suite\.js:(\d+):(\d+)/g, (place, line: string, column: string) => {
    const origin = map.findOrigin(Number(line), Number(column));
    if (!('fileName' in origin)) return place;
    return `${path.relative(root, path.resolve(folder, origin.fileName))}:${origin.lineNumber}:${origin.columnNumber}`;
  });
}

function allTestFiles(): string[] {
  const names = fs.readdirSync(suiteFolder).filter((name) => name.endsWith('.test.ts'));
  return names.sort().map((name) => path.join(suiteFolder, name));
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ options: { grep: { type: 'string' } }, allowPositionals: true });
  const [extension, state, output] = [makeFolder(), makeFolder(), makeFolder({ report: '' })];
  const plan: SuitePlan = { ...values, report: path.join(output, 'report'), result: path.join(output, 'result') };
  await stageExtension(extension);
  const tests = await bundleTests(extension, positionals.length > 0 ? positionals : allTestFiles());
  writeSettings(state);
  const env = { GREENROOM_HOME: makeFolder(), GREENROOM_TEST_PLAN: JSON.stringify(plan) };
  const launch = { extension, tests, workspace: makeFolder(), state, env };

  const editor = await findEditor();
  try {
    await (editor?.kind === 'desktop' ? runOnDesktop(editor.executable, launch) : runInCodeServer(launch));
  } finally {
    process.stdout.write(withSourceLines(fs.readFileSync(plan.report, 'utf8'), path.dirname(tests)));
  }
  if (!fs.existsSync(plan.result)) throw new Error('The extension host ended before the suite did.');
  const { passes, failures } = JSON.parse(fs.readFileSync(plan.result, 'utf8')) as SuiteResult;
  if (failures > 0 || passes === 0) process.exitCode = 1;
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
