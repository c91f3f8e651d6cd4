import { installAgents, installDatabaseServers, installServers } from '../../test/servers/install.mjs';
import { installToolchains } from '../../test/toolchains/install.mjs';
import { installWine } from '../../test/windows/wine/install.mjs';
import { ensurePrograms, ensureSandbox } from '../debian-packages.mjs';
import { chromiumAdvice, ensureChromium } from '../editor/chromium.mjs';
import { codeServerAdvice, findCodeServer, findEditor } from '../editor/find-editor.mjs';
import { strictCopyOf } from '../editor/strict-code-server.mjs';
import { findOnPath } from '../programs.mjs';
import {
  findLlama,
  findMongodb,
  findNode22,
  findPostgres,
  findRedis,
  llamaAdvice,
  serviceAdvice,
} from '../services/find-services.mjs';

/**
 * @typedef {object} Part
 * @property {string} name
 * @property {string[][]} commands Arguments for Node, run in turn.
 * @property {boolean} [isSuite] It prints mocha's report, and its tests are counted. Any other part counts as one.
 * @property {boolean} [hasJourneys] It drives a browser; see `runJourneysAgain`.
 * @property {boolean} [isLarge] It needs large installs, so it runs only with `--full`, or when it is named.
 * @property {boolean} [isOffline] It runs in a network of its own, which has only loopback. That needs Linux.
 * @property {boolean} [hasOwnTemp] With `isOffline`: its /tmp is a new folder, which is removed afterwards.
 * @property {() => Promise<string | undefined>} [prepare] Installs what it can, and says what is still missing.
 */

const tsc = 'node_modules/typescript/bin/tsc';
const node22Advice = 'It needs Node 22.13. Install it, or micromamba, which then fetches it.';
const mocha = (...args) => ['node_modules/mocha/bin/mocha.js', ...args];
const testsIn = (folder) => `${folder}/**/*.test.ts`;

/** The unit tests that take longest. They are a part of their own, so that they can run beside the rest. */
const trials = [
  'test/unit/backend/agents/killed.test.ts',
  'test/unit/backend/tree/interleaving.property.test.ts',
  'test/unit/backend/vfs/flush/fault-matrix.test.ts',
  'test/unit/backend/vfs/overlay-model.property.test.ts',
  'test/unit/backend/vfs/overlay.property.test.ts',
  'test/unit/backend/tasks/simulation/simulation.test.ts',
];

/** So are those of the layers that work with files, which are a third of the rest. */
const files = ['registry', 'storage', 'system', 'text', 'tree', 'vfs'].map((layer) =>
  testsIn(`test/unit/backend/${layer}`),
);

/** And those of the use cases. */
const workspace = testsIn('test/unit/backend/workspace');
const unitTests = (...args) => mocha(...args, '--file=test/unit/without-syncs.ts');

/** The journeys of the conversation. They are half of all, and run beside the others. */
const chatJourneys = [
  'asking',
  'chat',
  'chat-context',
  'choose-model',
  'hosted-agent',
  'images',
  'left-running',
  'mcp-tools',
  'proxy',
  'rules-and-pages',
  'tasks',
].map((name) => `test/editor/journeys/${name}.test.ts`);
const without = (patterns) => patterns.map((pattern) => `--ignore=${pattern}`);

/**
 * Everything that `npm test` runs. The longest come first, so that the cores finish together.
 * @type {Part[]}
 */
export const parts = [
  {
    name: 'agents',
    commands: [mocha(testsIn('test/agents'))],
    isSuite: true,
    isLarge: true,
    isOffline: true,
    // Codex's sandbox leaves an empty /tmp/.git when it is killed, which other parts' tools would find.
    hasOwnTemp: true,
    async prepare() {
      if (process.platform !== 'linux') return 'It needs Linux.';
      if (!(await findNode22())) return node22Advice;
      await installAgents();
      return (await ensureSandbox()) ?? prepareBrowserEditor(await findCodeServer());
    },
  },
  {
    name: 'journeys',
    commands: [mocha(testsIn('test/editor/journeys'), ...without(chatJourneys))],
    isSuite: true,
    hasJourneys: true,
    prepare: prepareJourneys,
  },
  {
    name: 'chat-journeys',
    commands: [mocha(...chatJourneys)],
    isSuite: true,
    hasJourneys: true,
    prepare: prepareJourneys,
  },
  {
    name: 'files',
    commands: [mocha(...files, ...without(trials))],
    isSuite: true,
    prepare: async () => (await ensureSandbox()) ?? ensureAclTools(),
  },
  {
    name: 'unit',
    commands: [unitTests(testsIn('test/unit'), ...without([...trials, ...files, workspace]))],
    isSuite: true,
    prepare: ensureSandbox,
  },
  { name: 'workspace', commands: [unitTests(workspace)], isSuite: true, prepare: ensureSandbox },
  { name: 'trials', commands: [mocha(...trials)], isSuite: true, prepare: ensureSandbox },
  { name: 'cli', commands: [mocha(testsIn('test/cli'))], isSuite: true, prepare: ensureSandbox },
  {
    name: 'windows',
    commands: [['test/windows/wine/run.mjs']],
    isSuite: true,
    isLarge: true,
    isOffline: true,
    prepare: async () => (await installWine()) ?? ensureSandbox(),
  },
  {
    name: 'toolchains',
    commands: [mocha(testsIn('test/toolchains'))],
    isSuite: true,
    isLarge: true,
    prepare: installToolchains,
  },
  {
    name: 'llama',
    commands: [mocha(testsIn('test/llama'))],
    isSuite: true,
    isLarge: true,
    prepare: async () => ((await findLlama()) ? undefined : `It needs llama.cpp. ${llamaAdvice}`),
  },
  {
    name: 'databases',
    commands: [mocha(testsIn('test/databases'))],
    isSuite: true,
    isLarge: true,
    isOffline: true,
    async prepare() {
      if (process.platform !== 'linux') return 'It needs Linux.';
      if (!(await findPostgres())) return `It needs PostgreSQL. ${serviceAdvice('postgresql')}`;
      if (!(await findMongodb())) return 'It needs MongoDB. Install it, or micromamba, which then fetches it.';
      if (!(await findNode22())) return node22Advice;
      await installDatabaseServers();
      return ensureSandbox();
    },
  },
  {
    name: 'package',
    commands: [mocha(testsIn('test/package'))],
    isSuite: true,
    async prepare() {
      const missing = (process.platform === 'win32' ? ['git'] : ['git', 'unzip']).find((name) => !findOnPath(name));
      return missing && `It needs ${missing}. On Debian or Ubuntu, run: sudo apt-get install ${missing}`;
    },
  },
  { name: 'lint', commands: [['node_modules/eslint/bin/eslint.js', '--max-warnings', '0']] },
  {
    name: 'stores',
    commands: [mocha(testsIn('test/stores'))],
    isSuite: true,
    async prepare() {
      if (!(await findPostgres())) return `It needs PostgreSQL. ${serviceAdvice('postgresql')}`;
      if (!(await findRedis())) return `It needs Redis. ${serviceAdvice('redis-server')}`;
      return prepareServers();
    },
  },
  {
    name: 'tool-servers',
    commands: [mocha(testsIn('test/tool-servers'))],
    isSuite: true,
    prepare: async () => (await ensureSandbox()) ?? prepareServers(),
  },
  {
    name: 'editor',
    commands: [['--require', 'tsx/cjs', 'test/editor/harness/run-suite.ts']],
    isSuite: true,
    async prepare() {
      const editor = await findEditor();
      return editor?.kind === 'desktop' ? undefined : prepareBrowserEditor(editor);
    },
  },
  { name: 'format', commands: [['node_modules/prettier/bin/prettier.cjs', '--check', '.']] },
  { name: 'types', commands: [[tsc], [tsc, '--project', 'src/webview']] },
  {
    name: 'langgraph',
    commands: [['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/langgraph/vitest.config.mjs']],
    isSuite: true,
  },
  { name: 'layers', commands: [['node_modules/dependency-cruiser/bin/dependency-cruise.mjs', 'src']] },
  { name: 'build', commands: [['esbuild.mjs']] },
];

async function prepareJourneys() {
  return (await ensureSandbox()) ?? prepareBrowserEditor(await findCodeServer());
}

async function prepareServers() {
  const missing = ['python3', 'make', 'c++'].find((name) => !findOnPath(name));
  if (missing) return `It needs ${missing}. On Debian or Ubuntu, run: sudo apt-get install python3 make g++`;
  await installServers();
  return undefined;
}

async function ensureAclTools() {
  return process.platform === 'linux' ? ensurePrograms({ setfacl: 'acl', setfattr: 'attr' }) : undefined;
}

async function prepareBrowserEditor(codeServer) {
  if (!codeServer) return `It needs code-server. ${codeServerAdvice}`;
  if (!(await ensureChromium())) return `It needs Chromium. ${chromiumAdvice}`;
  await strictCopyOf(codeServer);
  return undefined;
}
