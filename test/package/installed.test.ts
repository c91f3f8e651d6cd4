import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/project.mjs';
import { makeFolder, readTree, writeTree } from '../support/folders';
import { startModelServer } from '../support/model-server';
import { sized } from '../support/size';
import { describeWithFrameworks } from './frameworks';
import { installInProject, makeRepository, npm, outputOf, packTarball } from './installs';

const sources = {
  'the tarball of npm pack': async () => (await packTarball()).file,
  // npm installs all the development packages again for this, and builds twice.
  ...sized({ sample: {}, full: { 'a git URL': makeRepository } }),
};

const original = {
  '.editorconfig': 'root = true\n[*]\nend_of_line = lf\n',
  'src/price.js': 'export const taxRate = 0.2;\n',
  'src/old.js': 'export {};\n',
};

const agentSteps = [
  { calls: [{ tool: 'search', args: { pattern: 'taxRate' } }] },
  { calls: ['src/price.js', 'src/old.js'].map((file) => ({ tool: 'read_file', args: { path: file } })) },
  {
    calls: [
      { tool: 'edit_file', args: { path: 'src/price.js', old_text: '0.2', new_text: '0.25' } },
      { tool: 'write_file', args: { path: 'NOTES.md', content: 'Tax is 25%.\n' } },
      { tool: 'delete_file', args: { path: 'src/old.js' } },
    ],
  },
];

for (const [name, makeSource] of Object.entries(sources)) {
  describe(`Greenroom installed from ${name}`, () => {
    let project: string;
    const node = (...args: string[]) => outputOf(project, process.execPath, args, { GREENROOM_HOME: makeFolder() });

    before(async function () {
      this.timeout(20 * 60_000);
      project = await installInProject(await makeSource());
    });

    it('brings no package with it but ripgrep', () => {
      const { packages } = JSON.parse(fs.readFileSync(path.join(project, 'package-lock.json'), 'utf8'));
      const others = Object.keys(packages).filter((folder) => folder && !folder.includes('@vscode/ripgrep'));
      assert.deepEqual(others, ['node_modules/greenroom-agent']);
    });

    it('bundles no agent framework, and names none outside its entry point for LangGraph', () => {
      const dist = path.join(project, 'node_modules/greenroom-agent/dist');
      const read = (file: string) => fs.readFileSync(path.join(dist, file), 'utf8');
      const naming = fs
        .readdirSync(dist)
        .filter((file) => /\.(m?js|txt)$/.test(file) && /@langchain\/|@openai\/agents/.test(read(file)));
      assert.deepEqual(naming.sort(), ['langgraph.js', 'langgraph.mjs']);
    });

    it('offers the greenroom command', async () => {
      assert.match(await npm(project, 'exec', '--no', '--', 'greenroom', '--help'), /Usage: greenroom/);
    });

    it('searches, stages edits, flushes only the accepted ones and undoes them', async () => {
      const [workspace, env] = [makeFolder(original), { GREENROOM_HOME: makeFolder() }];
      const cli = path.join(project, 'node_modules/greenroom-agent/dist/cli.js');
      const greenroom = async (...args: string[]) =>
        JSON.parse(await outputOf(workspace, process.execPath, [cli, ...args, '--json'], env));
      const model = await startModelServer(agentSteps);
      try {
        const choice = ['--provider', 'openai-compatible', '--base-url', model.url, '--model', 'scripted'];
        assert.equal((await greenroom('run', 'Raise the tax', ...choice)).status, 'completed');
      } finally {
        await model.close();
      }
      const found = model.requests[1]?.messages.find(({ role }) => role === 'tool');
      assert.match(found?.text ?? '', /src\/price\.js[^]*taxRate = 0\.2/);
      assert.deepEqual(readTree(workspace), original);

      await greenroom('accept', 'src/price.js', 'NOTES.md');
      await greenroom('reject', 'src/old.js');
      assert.deepEqual((await greenroom('flush')).written.sort(), ['NOTES.md', 'src/price.js']);
      const flushed = { 'src/price.js': 'export const taxRate = 0.25;\n', 'NOTES.md': 'Tax is 25%.\n' };
      assert.deepEqual(readTree(workspace), { ...original, ...flushed });

      await greenroom('undo');
      assert.deepEqual(readTree(workspace), original);
    });

    it('loads from CommonJS what an ES module saved', async () => {
      writeTree(project, {
        'save.mjs': `
          import { SqlitePersistence } from 'greenroom-agent';
          const sessions = await SqlitePersistence.open('sessions');
          await sessions.saveSession('first', { turns: ['héllo'] });
          await sessions.close();`,
        'load.cjs': `
          require('greenroom-agent').SqlitePersistence.open('sessions').then(async (sessions) => {
            console.log(JSON.stringify([await sessions.listSessions(), await sessions.loadSession('first')]));
            await sessions.close();
          });`,
      });
      await node('save.mjs');
      assert.deepEqual(JSON.parse(await node('load.cjs')), [['first'], { turns: ['héllo'] }]);
    });

    it('has types that compile with no other package installed', async () => {
      const consumer = `
        import { FileSystemPersistence, GreenroomError, type ErrorCode, type PersistenceService } from 'greenroom-agent';
        export type { GreenroomApi } from 'greenroom-agent/extension';
        export const codeOf = (error: unknown): ErrorCode | null => (error instanceof GreenroomError ? error.code : null);
        export async function list(folder: string): Promise<readonly string[]> {
          const sessions: PersistenceService = await FileSystemPersistence.open(folder);
          // @ts-expect-error This would compile if the types had decayed to any.
          await sessions.loadSession(1);
          return sessions.listSessions();
        }`;
      const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', lib: ['es2022'], types: [] };
      writeTree(project, {
        'consumer.mts': consumer,
        'consumer.cts': consumer,
        'tsconfig.json': JSON.stringify({ compilerOptions, files: ['consumer.mts', 'consumer.cts'] }),
      });
      assert.equal(await node(path.join(root, 'node_modules/typescript/bin/tsc')), '');
    });

    if (makeSource !== makeRepository) describeWithFrameworks(() => project);
  });
}

describe('Greenroom installed globally from a git URL', () => {
  it('says which flag npm needs, instead of leaving a broken command', async () => {
    const prefix = makeFolder();
    await assert.rejects(
      npm(prefix, 'install', '--global', '--prefix', prefix, await makeRepository()),
      /Add --install-links/,
    );
  });
});
