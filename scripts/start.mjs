/* Builds Greenroom and opens an editor with it on a copy of the sample project. Usage: npm start [-- --serve] */
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { ensureDependencies } from './dependencies.mjs';
import { editorEnvironment, installExtension, startCodeServer } from './editor/code-server.mjs';
import { codeServerAdvice, findCodeServer, findEditor, hasDisplay } from './editor/find-editor.mjs';
import { run } from './programs.mjs';
import { root, runAsScript } from './project.mjs';

const firstStep = 'In the editor, click "Try the Demo".';

/** With these the editor opens on Greenroom, in place of its own welcome page and chat. */
const opening = {
  env: (project) => ({ GREENROOM_SHOW_AT_START: path.join(project, 'README.md') }),
  settings: { 'workbench.startupEditor': 'none', 'workbench.secondarySideBar.defaultVisibility': 'hidden' },
};

function writeSettings(folder) {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'settings.json'), `${JSON.stringify(opening.settings, null, 2)}\n`);
}

/** Returns a new temporary folder, and the copy of the sample project inside it. */
async function makeSample() {
  const tsx = await import('tsx/cjs/api');
  const { writeSampleProject } = tsx.require('../src/extension/modules/chat/backend/index.ts', import.meta.url);
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-start-')));
  const project = path.join(folder, 'sample-project');
  fs.mkdirSync(project);
  await writeSampleProject(project);
  return { folder, project };
}

async function openDesktop({ executable }) {
  const { project } = await makeSample();
  // This editor has the user's own profile, so the settings go into the sample.
  writeSettings(path.join(project, '.vscode'));
  console.log(`Opening ${project}\n${firstStep}`);
  await run(executable, ['--new-window', `--extensionDevelopmentPath=${root}`, project], {
    env: { ...editorEnvironment(process.env), ...opening.env(project) },
  });
}

async function serve(codeServer) {
  const { folder, project } = await makeSample();
  const vsix = path.join(folder, 'greenroom.vsix');
  await run(process.execPath, [path.join(root, 'scripts/package.mjs'), '--out', vsix], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const profile = { state: path.join(folder, 'editor'), extensions: path.join(folder, 'extensions') };
  writeSettings(path.join(profile.state, 'User'));
  await installExtension(codeServer, { ...profile, vsix });
  // This editor keeps its stores in a temporary folder, so the user's real registry must not point at them.
  const env = { ...process.env, ...opening.env(project), GREENROOM_HOME: path.join(folder, 'home') };
  const password = randomBytes(12).toString('hex');
  const args = hasDisplay() ? ['--open', project] : [project];
  const server = await startCodeServer(codeServer, { ...profile, env, password, args });
  process.once('SIGTERM', () => server.process.kill());
  console.log(`
The editor is at  ${server.url}
Its password is   ${password}

${firstStep}
The project and its sessions are temporary, in ${folder}. Press Ctrl+C to stop.`);
  const [code] = await once(server.process, 'exit');
  if (code) throw new Error(`code-server stopped with exit code ${code}. See ${server.log}.`);
}

/** What a person might type once the demo has staged its changes. */
export const reviewOfDemo = [
  ['comment', 'src/tax.js:1', 'We ship to Spain too'],
  ['comments', 'send'],
  ['reject', 'README.md', '--reason', 'Keep the example short'],
  ['flush', '--all', '--verify', 'npm test'],
];

async function playInTerminal() {
  const cli = path.join(root, 'dist/cli.js');
  const demo = execFileSync(process.execPath, [cli, 'demo', '--json'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const { folder } = JSON.parse(demo);
  for (const args of reviewOfDemo) {
    console.log(`\n$ greenroom ${args.map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ')}`);
    await run(process.execPath, [cli, ...args], { cwd: folder });
  }
  console.log(`
There is no display here, so that was the demo in the terminal. To get the editor:
  npm start -- --serve   serves it to a browser, on loopback and with a password
  npm run package        makes a .vsix for "Extensions: Install from VSIX" in your own VS Code`);
}

runAsScript(import.meta.url, async () => {
  const { values } = parseArgs({ options: { serve: { type: 'boolean' } } });
  await ensureDependencies();
  await run(process.execPath, [path.join(root, 'esbuild.mjs')]);
  if (!values.serve && !hasDisplay()) return playInTerminal();
  const editor = await (values.serve ? findCodeServer() : findEditor());
  if (!editor) throw new Error(`Serving the editor needs code-server. ${codeServerAdvice}`);
  return editor.kind === 'desktop' ? openDesktop(editor) : serve(editor);
});
