import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { cachedFolder } from '../../scripts/editor/tool-cache.mjs';
import { npmCommand, run } from '../../scripts/programs.mjs';
import { root } from '../../scripts/project.mjs';

const source = path.join(root, 'test/servers');

/** An optimised SQLite with all its extensions takes several times as long to compile. */
const unneeded = ['FTS3', 'FTS4', 'FTS5', 'RTREE', 'GEOPOLY', 'STAT4', 'DBSTAT_VTAB'];
const cheapBuild = {
  CFLAGS: ['-O0', '-DSQLITE_OMIT_JSON', ...unneeded.map((name) => `-USQLITE_ENABLE_${name}`)].join(' '),
  CXXFLAGS: '-O0 -w',
};

/**
 * The `node_modules` that has the published servers, which are installed into the tool cache on first use.
 * @returns {Promise<string>}
 */
export function installServers() {
  return installed(source, `mcp-servers-${process.versions.modules}`, async (cwd) => {
    await npmCi(cwd);
    await buildSqlite(cwd);
  });
}

/**
 * Likewise for the servers for MongoDB and PostgreSQL. Their optional packages are clouds' SDKs and other databases' drivers.
 * @returns {Promise<string>}
 */
export function installDatabaseServers() {
  return installed(path.join(source, 'databases'), 'mcp-database-servers', (cwd) => npmCi(cwd, '--omit=optional'));
}

/**
 * Likewise for the agents that Greenroom hosts by name. Their optional packages are their programs for each platform.
 * @returns {Promise<string>}
 */
export function installAgents() {
  return installed(path.join(source, 'agents'), 'hosted-agents', npmCi);
}

async function installed(from, name, install) {
  const hash = createHash('sha256')
    .update(fs.readFileSync(path.join(from, 'package-lock.json')))
    .digest('hex');
  const folder = await cachedFolder(`${name}-${hash}`, (empty) => {
    for (const file of ['package.json', 'package-lock.json']) fs.cpSync(path.join(from, file), path.join(empty, file));
    return install(empty);
  });
  return path.join(folder, 'node_modules');
}

function npmCi(cwd, ...options) {
  return run(...npmCommand(['ci', '--ignore-scripts', '--silent', ...options]), { cwd });
}

async function buildSqlite(cwd) {
  // Its own install script would download a binary from outside the registry, and node-gyp would download headers.
  const prefix = path.dirname(path.dirname(fs.realpathSync(process.execPath)));
  const headers = fs.existsSync(path.join(prefix, 'include/node')) ? [`--nodedir=${prefix}`] : [];
  await run(...npmCommand(['run', '--silent', 'build-release', '--', '--silent', ...headers]), {
    cwd: path.join(cwd, 'node_modules/better-sqlite3'),
    env: { ...process.env, ...cheapBuild },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}
