/* Builds Greenroom and opens an editor with it on a copy of the sample project. Usage: npm start [-- --serve] */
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

const firstStep = 'In the editor, press F1 and run "Greenroom: Try the Demo".';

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
  console.log(`Opening ${project}\n${firstStep}`);
  await run(executable, ['--new-window', `--extensionDevelopmentPath=${root}`, project], {
    env: editorEnvironment(process.env),
  });
}

async function serve(codeServer) {
  const { folder, project } = await makeSample();
  const vsix = path.join(folder, 'greenroom.vsix');
  await run(process.execPath, [path.join(root, 'scripts/package.mjs'), '--out', vsix], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const profile = { state: path.join(folder, 'editor'), extensions: path.join(folder, 'extensions') };
  await installExtension(codeServer, { ...profile, vsix });
  // This editor keeps its stores in a temporary folder, so the user's real registry must not point at them.
  const env = { ...process.env, GREENROOM_HOME: path.join(folder, 'home') };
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

async function playInTerminal() {
  await run(process.execPath, [path.join(root, 'dist/cli.js'), 'demo']);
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
