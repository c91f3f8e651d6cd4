import assert from 'node:assert/strict';
import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Attachment, Problem } from '../../../../src/extension/modules/chat/backend';
import { closeProjects, edit, Project, remove, serveModel, write } from '../../../support/workspace';

const files = {
  '.gitignore': 'dist/\n',
  '.env': 'KEY=hunter2\n',
  '.env.example': 'KEY=\n',
  'dist/cart.js': '',
  'src/cart.js': 'one\n',
  'src/old.js': 'old\n',
  'src/deploy.pem': 'hunter2\n',
  'src/util/index.js': '',
  'test/index.js': '',
  'docs/a chart of taxes.md': '',
};

describe('the paths of a session', () => {
  let project: Project;

  const suggested = async (typed: string, more: object = {}) =>
    (await project.workspace.files.suggest(project.session, { typed, ...more })).map(({ path }) => path);
  const found = async (...written: string[]) =>
    (await project.workspace.files.find(project.session, written)).map((each) => each?.path);

  /** What the model reads of a message with these attachments. */
  async function sent(...attachments: Attachment[]): Promise<string> {
    const server = await serveModel(() => ({ text: 'Done.' }));
    await project.workspace.runs.send(project.session, { text: 'Look.', attachments }, { model: server.access() });
    return server.requests[0]!.messages.at(-1)!.text;
  }

  beforeEach(async () => {
    project = await Project.open(files);
    await project.agent(write('lib/new/card.js', 'new\n'), remove('src/old.js'), edit('src/cart.js', 'one', 'two'));
  });

  afterEach(closeProjects);

  describe('that are suggested', () => {
    it('start with the name that is being typed, and hold the staged files and their folders', async () => {
      assert.deepEqual(await suggested('cart'), ['src/cart.js', 'docs/a chart of taxes.md']);
      assert.deepEqual(await suggested('new'), ['lib/new', 'lib/new/card.js']);
      assert.deepEqual(await suggested('old.js'), []);
    });

    it('are the staged files and the top of the workspace at first, and what a folder holds after its slash', async () => {
      assert.deepEqual((await suggested('')).slice(0, 3), ['lib/new/card.js', 'src/cart.js', '.env.example']);
      assert.deepEqual(await suggested('src/'), ['src', 'src/cart.js', 'src/util']);
    });

    it('hold a secret only if the user has allowed it, and an ignored file only if it is typed in full', async () => {
      assert.deepEqual(await suggested('.env'), ['.env.example']);
      assert.deepEqual(await suggested('.env', { allowSecretFiles: ['.env'] }), ['.env', '.env.example']);
      assert.deepEqual(await suggested('dist/cart.js'), ['dist/cart.js']);
    });

    it('hold the closest match among thousands, whatever its case and accents', async () => {
      project.save(Object.fromEntries(Array.from({ length: 1200 }, (_, n) => [`re/s/u/m/e${n}`, ''])));
      project.save({ 'very/long/way/down/Résumé.md': '' });

      assert.equal((await suggested('resume'))[0], 'very/long/way/down/Résumé.md');
    });

    it('follow the disk', async () => {
      await suggested('index');
      project.save({ 'docs/index.md': '' });
      fs.rmSync(project.file('test/index.js'));

      assert.deepEqual(await suggested('index'), ['src/util/index.js']);
      assert.deepEqual(await suggested('index', { fresh: true }), ['docs/index.md', 'src/util/index.js']);
    });

    it("start with their root's name in a multi-root workspace", async () => {
      project = await Project.open({ 'web/cart.js': '', 'api/cart.py': '' }, ['web', 'api']);

      assert.deepEqual((await suggested('cart')).sort(), ['api/cart.py', 'web/cart.js']);
      assert.deepEqual(await suggested(''), ['api', 'web']);
    });
  });

  describe('that a model writes', () => {
    it('are found in any form, and by their end if only one file has it', async () => {
      const absolute = project.file('src/cart.js');
      const forms = ['./src/cart.js', absolute, pathToFileURL(absolute).href, 'cart.js'];

      assert.deepEqual(new Set(await found(...forms)), new Set(['src/cart.js']));
      assert.deepEqual(await found('card.js', 'util/index.js'), ['lib/new/card.js', 'src/util/index.js']);
    });

    it('are not found if they are ambiguous, deleted, outside or no path at all', async () => {
      const written = [
        'index.js',
        'src/old.js',
        '../x',
        project.query.home!,
        'and/or',
        'src/cart.js/x',
        '\0',
        'a'.repeat(400),
      ];

      assert.deepEqual(new Set(await found(...written)), new Set([undefined]));
    });
  });

  describe('that are attached', () => {
    const problem = (path: string, more: Partial<Problem> = {}): Problem => ({
      path,
      line: 1,
      column: 2,
      severity: 'error',
      message: 'Bad',
      ...more,
    });
    const problems = (...list: Problem[]): Attachment => ({ kind: 'problems', path: '', problems: list });

    it('list a folder as it is staged, without its secrets', async () => {
      assert.match(await sent({ kind: 'folder', path: 'src' }), />\nsrc\/cart.js\nsrc\/util\/\nsrc\/util\/index.js\n</);
    });

    it('list only the top of a folder that holds too much', async () => {
      project.save(Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`big/a/${n}`, ''])));
      project.save({ 'big/z.txt': '' });

      assert.match(await sent({ kind: 'folder', path: 'big' }), />\nbig\/a\/\nbig\/z.txt\n\[There is more/);
    });

    it('give errors first, say which were found without staged changes, and leave out those of a secret', async () => {
      const text = await sent(
        problems(
          problem('test/index.js', { severity: 'warning', message: 'Not\n  used', source: 'eslint' }),
          problem('src/cart.js'),
          problem('.env', { message: 'hunter2 is not quoted' }),
        ),
      );

      assert.match(
        text,
        />\nsrc\/cart.js:1:2: error: Bad \[found without.*\ntest\/index.js:1:2: warning: Not used \(eslint\)\n</,
      );
    });

    it('count the problems that do not fit', async () => {
      const text = await sent(problems(...Array.from({ length: 20_000 }, () => problem('test/index.js'))));

      assert.match(text, /Bad\n\[And [\d,]+ more problems\.\]/);
    });

    it('quote the review of a deleted file, but not that of a secret', async () => {
      assert.match(await sent({ kind: 'review', path: 'src/old.js', text: '-old' }), /as a diff">\n-old\n/);
      await assert.rejects(sent({ kind: 'staged', path: '.env', text: 'KEY=hunter2' }), /likely to hold a secret/);
    });
  });
});
