/* Real projects go through install, edit, test, verify and flush. Their one dependency is a local one, so no registry is asked. */
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { makeFolder, type Node } from '../support/folders';
import { closeProjects, command, edit, read, write, type Project } from '../support/workspace';
import { openRepository, restoreEnvironment, setEnvironment } from '../unit/backend/agents/commands/setting';
import { heavyFile } from '../unit/backend/tree/stage';
import { pnpmFolder, python } from './install.mjs';

interface Toolchain {
  files: Record<string, Node>;
  /** What the user ran before, and the ignored folder that it made. */
  before?: [command: string, folder: string];
  /** It runs outside the sandbox, as an install from a registry has to. */
  install: string;
  /** The source in which `40` has to become `42` for the test to pass. */
  source: string;
  test: string;
  /** What the test prints when it builds. */
  builds?: RegExp;
  written: string[];
}

const user = (folder: string, line: string) => execSync(line, { cwd: folder, stdio: 'pipe' });
function tarball(name: string) {
  const folder = makeFolder({
    'package.json': `{"name":"${name}","version":"1.0.0"}`,
    'index.js': 'module.exports = 42;',
  });
  user(folder, 'npm pack --silent');
  return `${folder}/${name}-1.0.0.tgz`;
}

const javascript = {
  '.gitignore': 'node_modules\n',
  'package.json': '{ "name": "app", "scripts": { "test": "node test.js" } }\n',
  'answer.js': 'module.exports = 40;\n',
  'test.js': 'require("assert").equal(require("./answer"), require("added"));\nrequire("earlier");\n',
};

const toolchains: Record<string, () => Toolchain> = {
  npm: () => ({
    files: javascript,
    before: [`npm install --no-audit ${tarball('earlier')}`, 'node_modules'],
    install: `npm install --no-audit ${tarball('added')}`,
    ...{ source: 'answer.js', test: 'npm test', written: ['answer.js', 'package-lock.json', 'package.json'] },
  }),
  pnpm: () => ({
    files: javascript,
    before: [`pnpm add ${tarball('earlier')}`, 'node_modules'],
    install: `CI= pnpm add ${tarball('added')}`,
    ...{ source: 'answer.js', test: 'pnpm test', written: ['answer.js', 'package.json', 'pnpm-lock.yaml'] },
  }),
  cargo: () => ({
    files: {
      '.gitignore': 'target\n',
      'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\n',
      'src/lib.rs': 'pub fn answer() -> u8 { 40 }\n\n#[test]\nfn agrees() { assert_eq!(answer(), added::ANSWER); }\n',
      'added/Cargo.toml': '[package]\nname = "added"\nversion = "0.1.0"\n',
      'added/src/lib.rs': 'pub const ANSWER: u8 = 42;\n',
    },
    before: ['cargo build --offline', 'target'],
    install: 'cargo add --offline --path added',
    ...{
      source: 'src/lib.rs',
      test: 'cargo test --offline',
      builds: /Compiling/,
      written: ['Cargo.lock', 'Cargo.toml', 'src/lib.rs'],
    },
  }),
  Python: () => ({
    files: pythonProject,
    install: `${python} -m venv --system-site-packages .venv && .venv/bin/pip install --no-index --no-build-isolation -e .`,
    ...{ source: 'src/app/__init__.py', test: '.venv/bin/python check.py', written: ['src/app/__init__.py'] },
  }),
  CMake: () => ({
    files: {
      '.gitignore': 'build\n',
      'CMakeLists.txt': 'cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app main.c)\n',
      'main.c': 'int main(void) { int answer = 40; return answer - 42; }\n',
    },
    before: ['cmake -B build && cmake --build build', 'build'],
    install: 'cmake -B build',
    ...{
      source: 'main.c',
      test: 'cmake -B build && cmake --build build && build/app',
      builds: /Building C/,
      written: ['main.c'],
    },
  }),
};

const pythonProject = {
  '.gitignore': '.venv\n__pycache__\n*.egg-info\n',
  'pyproject.toml':
    '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n\n[project]\nname = "app"\nversion = "1.0"\n',
  'src/app/__init__.py': 'ANSWER = 40\n',
  'check.py': 'import app\nassert app.ANSWER == 42\n',
};

const ways = {
  'shared folders': {},
  'plain copies': { GREENROOM_STAGED_TREE: 'mirror' },
  'no sandbox': { GREENROOM_SANDBOX: 'off' },
};

for (const [way, env] of Object.entries(ways)) {
  describe(`real toolchains, with ${way}`, () => {
    beforeEach(async () => setEnvironment({ ...env, PATH: `${await pnpmFolder()}:${process.env.PATH!}` }));
    afterEach(closeProjects);
    afterEach(restoreEnvironment);

    for (const [name, make] of Object.entries(toolchains)) {
      it(`takes a project of ${name} through install, edit, test, verify and flush`, async () => {
        const { files, before, install, source, test, builds, written } = make();
        const project = await openRepository(files);
        if (before) {
          user(project.folder, before[0]);
          project.save({ [`${before[1]}/.ballast`]: heavyFile });
        }
        const run = async (line: string) =>
          (await project.attempt([command(line)], { allowedCommands: way === 'no sandbox' ? 'all' : [install] }))[0]!;
        const untouched = stampsOf(project);
        assert.match(await run(install), /\[Exit code 0\./);
        assert.match(await run(test), /\[Exit code [1-9]/);

        await project.agent(edit(source, '40', '42'));
        assert.match(await run(test), /\[Exit code 0\.[^[]*\]$/);
        if (builds) assert.doesNotMatch(await run(test), builds);

        // What was built from the fix must not make a check pass without it.
        const { flushes, review } = project.workspace;
        if (written.length > 1)
          await review.accept(project.session, { paths: written.filter((path) => path !== source) });
        assert.equal((await flushes.verify(project.session, test)).state, 'failed');
        assert.equal(stampsOf(project), untouched);
        const outcome = await flushes.flush(project.session, { all: true, verify: test });
        assert.deepEqual([outcome.unverified, outcome.written], [undefined, written]);
        assert.equal(outcome.advice !== undefined, written.length > 1);
        assert.match(fs.readFileSync(project.file(source), 'utf8'), /42/);
      });
    }

    it('fails the check of a syntax error, with an editable install in an environment outside the workspace', async () => {
      const [project, environment] = [await openRepository(pythonProject), makeFolder()];
      user(project.folder, `${python} -m venv --system-site-packages ${environment}`);
      user(project.folder, `${environment}/bin/pip install --no-index --no-build-isolation -e .`);
      await project.agent(read('src/app/__init__.py'), write('src/app/__init__.py', 'def broken(:\n'));
      const { unverified } = await project.workspace.flushes.flush(project.session, {
        all: true,
        verify: `${environment}/bin/python -c 'import app'`,
      });
      assert.match(unverified!.output, /SyntaxError/);
    });
  });
}

function stampsOf(project: Project) {
  return user(project.folder, "find . -printf '%p %s %T@\\n' | sort").toString();
}
