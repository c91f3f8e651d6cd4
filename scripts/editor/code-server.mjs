import { execFile, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';

/** Set in an editor's own terminal, these would hand the launch to that editor, or move the port or the password. */
const inheritedByMistake = /^(VSCODE_|CODE_SERVER_|ELECTRON_|PORT$|PASSWORD$|HASHED_PASSWORD$)/;

/** `env` without what would tie a new editor to the one that this process was started from. */
export function editorEnvironment(env) {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !inheritedByMistake.test(name)));
}

/** Installs `vsix` into the folder `extensions`. */
export async function installExtension(codeServer, { vsix, state, extensions }) {
  const { args, env } = invocation(codeServer, { state, extensions, env: process.env });
  await promisify(execFile)(codeServer.node, [...args, '--install-extension', vsix], { env });
}

/**
 * Starts code-server on a free loopback port, with all its files in `state`, and resolves once it listens.
 * Without a `password` it lets any local process in, which is only for tests.
 * @param {import('./find-editor.mjs').CodeServer} codeServer
 * @param {{ state: string, extensions: string, env: object, trust?: boolean, password?: string, args?: string[] }} options
 * @returns {Promise<{ url: string, process: import('node:child_process').ChildProcess, log: string }>}
 */
export function startCodeServer(codeServer, { trust, password, args: added = [], ...options }) {
  const { args, env } = invocation(codeServer, options);
  args.push('--bind-addr', '127.0.0.1:0', '--auth', password ? 'password' : 'none');
  args.push('--disable-telemetry', '--disable-update-check', '--disable-proxy');
  if (!trust) args.push('--disable-workspace-trust');
  const server = spawn(codeServer.node, [...args, ...added], {
    // VSCODE_CLI says that the environment is complete, which saves starting a login shell to read it.
    env: { ...env, VSCODE_CLI: '1', PASSWORD: password },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const log = path.join(options.state, 'code-server.log');
  const logStream = fs.createWriteStream(log);
  server.stdout.pipe(logStream, { end: false });
  server.stderr.pipe(logStream, { end: false });
  server.once('close', () => logStream.end());
  return listeningUrl(server).then((url) => ({ url, process: server, log }));
}

function invocation(codeServer, { state, extensions, env }) {
  fs.mkdirSync(state, { recursive: true });
  const config = path.join(state, 'config.yaml');
  fs.writeFileSync(config, 'cert: false\n');
  const entry = path.join(codeServer.folder, 'out/node/entry.js');
  return {
    args: [entry, '--config', config, '--user-data-dir', state, '--extensions-dir', extensions],
    // An empty gallery keeps the editor from asking a marketplace about the extension.
    env: { ...editorEnvironment(env), EXTENSIONS_GALLERY: '{}', XDG_DATA_HOME: path.join(state, 'share') },
  };
}

function listeningUrl(server) {
  return new Promise((resolve, reject) => {
    let output = '';
    const read = (chunk) => {
      output += chunk;
      const url = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      if (!url) return;
      server.stdout.off('data', read);
      server.stderr.off('data', read);
      resolve(url);
    };
    server.stdout.on('data', read);
    server.stderr.on('data', read);
    server.once('error', reject);
    server.once('close', () => reject(new Error(`code-server ended before it was ready:\n${output}`)));
  });
}
