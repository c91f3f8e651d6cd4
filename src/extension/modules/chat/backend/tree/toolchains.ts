/* What particular tools need in order to take a tree for the project that they were set up in. */
import fs from 'node:fs';
import os from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { statsOf, textOf } from './folders';
import type { TreeLayout } from './layout';

const PACKAGE_POINTER = /\.(pth|egg-link)$|^__editable__.*\.py$/;
const SEARCH_VARIABLE = /^(PATH|NODE_PATH|PYTHONPATH|VIRTUAL_ENV)$/i;
const MANIFEST =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(yarn|bun|uv|poetry|Pipfile|Gemfile|composer)\.lock|pyproject\.toml|requirements.*\.txt|Pipfile|Gemfile|composer\.json|environment\.ya?ml|Cargo\.(toml|lock)|go\.(mod|sum))$/;

/** Leads an environment outside the workspace, whose editable installs name the real files, to the tree. */
const SITE_CUSTOMIZE = `import json, os, sys
from importlib.machinery import PathFinder

def _in_tree(path):
    for real, copy in json.loads(os.environ.get("GREENROOM_TREE_FOLDERS", "[]")):
        if (path + os.sep).startswith(real + os.sep):
            return copy + path[len(real):]
    return path

sys.path[:] = [_in_tree(path) for path in sys.path]
for _name, _module in list(sys.modules.items()):
    if _name.startswith("__editable__") and hasattr(_module, "MAPPING"):
        _module.MAPPING.update({name: _in_tree(path) for name, path in _module.MAPPING.items()})

_hidden = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != os.path.dirname(__file__)])
if _hidden:
    exec(_hidden.loader.get_code("sitecustomize"), {"__name__": "sitecustomize", "__file__": _hidden.origin})
`;

/** Tells whether a file says what a project installs. */
export function isManifest(name: string): boolean {
  return MANIFEST.test(name);
}

/** Tells whether a file belongs to an installed package. Those are full of certificates and keys that are no secrets. */
export function isInstalled(file: string): boolean {
  return /[\\/](node_modules|site-packages)([\\/]|$)/.test(file);
}

/** Tells whether the file at `place` is one by which a Python environment names itself or its editable packages. */
export function isPythonPointer(place: string): boolean {
  const folder = dirname(place);
  if (basename(folder) === 'site-packages') return PACKAGE_POINTER.test(basename(place));
  return basename(folder) === 'bin' && statsOf(join(dirname(folder), 'pyvenv.cfg')) !== undefined;
}

/** Tells whether a folder is a build that, copied to another path, would go on reading and writing the first one. */
export function isTiedToItsPath(folder: string): boolean {
  return statsOf(join(folder, 'CMakeCache.txt')) !== undefined;
}

/** The time for a source's new content. Python trusts what it compiled while the size and the whole second are the same. */
export function timeAfter(file: string, earlier: number | undefined): number | undefined {
  if (earlier === undefined || !file.endsWith('.py')) return undefined;
  return Math.max(Date.now(), earlier - (earlier % 1000) + 1000);
}

/** What to add to `env` for a program in a tree. */
export function toolchainVariables(
  layout: TreeLayout,
  env: NodeJS.ProcessEnv,
  argv: readonly string[],
): Record<string, string> {
  return layout.isMounted ? pnpmVariables(layout, env, argv) : redirectingVariables(layout, env);
}

/** Leads the tools that fail without a cache that they can write away from a sandbox's read-only home folder. */
export function cacheVariables(temp: string): Record<string, string> {
  const caches = { npm_config_cache: 'npm', GOCACHE: 'go', UV_CACHE_DIR: 'uv', CCACHE_DIR: 'ccache' };
  return Object.fromEntries(Object.entries(caches).map(([name, tool]) => [name, join(temp, '.cache', tool)]));
}

/** pnpm takes a mount for another disk, and would start a new store in the project. */
function pnpmVariables(layout: TreeLayout, env: NodeJS.ProcessEnv, argv: readonly string[]): Record<string, string> {
  const folders = [...layout.areas.rootFolders, ...layout.areas.folders];
  const isUsed =
    argv.some((word) => /\bpnpm\b/.test(word)) ||
    folders.some((folder) => statsOf(layout.locate(join(folder, 'pnpm-lock.yaml'))));
  if (!isUsed) return {};
  const installed = folders.map((folder) => textOf(join(folder, 'node_modules', '.modules.yaml'))).join('\n');
  const home = env.PNPM_HOME ?? join(env.XDG_DATA_HOME ?? join(env.HOME ?? os.homedir(), '.local', 'share'), 'pnpm');
  const store =
    /storeDir"?: "?(.+?)\/v\d+"?,?$/m.exec(installed)?.[1] ?? env.npm_config_store_dir ?? join(home, 'store');
  return { npm_config_store_dir: store, pnpm_config_store_dir: store };
}

/** At a path of its own, a tree needs the variables by which programs and packages are found to name it. */
function redirectingVariables(layout: TreeLayout, env: NodeJS.ProcessEnv): Record<string, string> {
  const python = join(dirname(layout.top), 'python');
  fs.mkdirSync(python, { recursive: true });
  if (textOf(join(python, 'sitecustomize.py')) !== SITE_CUSTOMIZE)
    fs.writeFileSync(join(python, 'sitecustomize.py'), SITE_CUSTOMIZE);
  const searched = Object.entries(env).filter(([name]) => SEARCH_VARIABLE.test(name));
  return {
    ...Object.fromEntries(searched.map(([name, value = '']) => [name, layout.toSeen(value)])),
    PYTHONPATH: [python, layout.toSeen(env.PYTHONPATH ?? '')].filter(Boolean).join(delimiter),
    GREENROOM_TREE_FOLDERS: JSON.stringify(layout.areas.folders.map((area) => [area, layout.locate(area)])),
    // Git must not take a repository that happens to lie above the tree for the project's.
    GIT_CEILING_DIRECTORIES: dirname(layout.top),
  };
}
