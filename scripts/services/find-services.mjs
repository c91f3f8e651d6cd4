import fs from 'node:fs';
import path from 'node:path';
import { cachedFolder, toolCache } from '../editor/tool-cache.mjs';
import { findOnPath, isProgram, run } from '../programs.mjs';

const debianPostgres = '/usr/lib/postgresql';
/** PostgreSQL refuses to run as root, no other user can reach root's home, and a conda prefix cannot be moved. */
const postgresCache = process.getuid?.() === 0 ? '/var/cache/greenroom-dev' : toolCache;

/** What to tell someone who lacks a server. `name` is its package in Debian. */
export function serviceAdvice(name) {
  if (process.platform === 'win32') return 'Run this part in WSL.';
  return `Install micromamba, which then fetches it, or on Debian or Ubuntu run: sudo apt-get install ${name}`;
}

/**
 * The folder that holds `postgres` and `initdb`: the installed one, else conda-forge's if micromamba is there.
 * @returns {Promise<string | undefined>}
 */
export function findPostgres() {
  // Debian keeps the server off PATH.
  const versions = fs.existsSync(debianPostgres) ? fs.readdirSync(debianPostgres).sort((a, b) => b - a) : [];
  const inDebian = versions.map((version) => path.join(debianPostgres, version, 'bin/postgres')).find(isProgram);
  return folderOf(findOnPath('postgres') ?? inDebian, 'postgresql', '18', postgresCache);
}

/**
 * The folder that holds `redis-server`: the installed one, else conda-forge's if micromamba is there.
 * @returns {Promise<string | undefined>}
 */
export function findRedis() {
  return folderOf(findOnPath('redis-server'), 'redis-server', '8', toolCache);
}

/**
 * The folder that holds `mongod`: the installed one, else conda-forge's if micromamba is there. Debian has none.
 * @returns {Promise<string | undefined>}
 */
export function findMongodb() {
  return folderOf(findOnPath('mongod'), 'mongodb', '8', toolCache);
}

/**
 * The folder that holds a `node` of version 22.13 or later: this one, else conda-forge's if micromamba is there.
 * @returns {Promise<string | undefined>}
 */
export function findNode22() {
  const isRecent = process.versions.node.localeCompare('22.13', 'en', { numeric: true }) >= 0;
  return folderOf(isRecent ? process.execPath : undefined, 'nodejs', '22', toolCache);
}

/** What to tell someone for whom `findLlama` found nothing. */
export const llamaAdvice = 'On Linux or macOS, install micromamba, which then fetches it.';

/**
 * The folder that holds conda-forge's `llama-server`. An installed one is not used, since its options change by the week.
 * @returns {Promise<string | undefined>}
 */
export function findLlama() {
  return folderOf(undefined, 'llama.cpp', '9222', toolCache, 'cpu*');
}

async function folderOf(installed, name, version, cache, build) {
  if (process.platform === 'win32') return undefined;
  if (installed) return path.dirname(fs.realpathSync(installed));
  const prefix = await condaPrefix(`${name}-${version}`, [[name, version, build].filter(Boolean).join('=')], cache);
  return prefix && path.join(prefix, 'bin');
}

/**
 * The cached folder `name`, into which micromamba installs from conda-forge what `args` ask for. Undefined without it.
 * @returns {Promise<string | undefined>}
 */
export async function condaPrefix(name, args, cache = toolCache) {
  const micromamba = findOnPath('micromamba');
  if (!micromamba) return undefined;
  const install = async (empty) => {
    console.log(`Installing ${name} from conda-forge into ${cache}`);
    // A package cache of its own keeps this install apart from any other that is under way.
    const packages = path.join(empty, 'packages');
    const where = ['--prefix', path.join(empty, 'env'), '--override-channels', '--channel', 'conda-forge'];
    await run(micromamba, ['create', '--yes', '--quiet', ...where, ...args], {
      env: { ...process.env, CONDA_PKGS_DIRS: packages },
    });
    fs.rmSync(packages, { recursive: true, force: true });
    fs.chmodSync(empty, 0o755);
  };
  return path.join(await cachedFolder(name, install, cache), 'env');
}
