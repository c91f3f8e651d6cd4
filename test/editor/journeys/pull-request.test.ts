import assert from 'node:assert/strict';
import { makeFolder, writeTree } from '../../support/folders';
import { noGitConfig, TestRepository } from '../../support/git';
import { inSteps, launchEditor, until, type Editor } from '../harness';
import { ChatPage } from './chat-page';
import { Keyboard } from './keyboard';
import { ReviewPage } from './review-page';
import { startScriptedModel } from './scripted-edits';
import { culprit, firstTurn, secondTurn, shop } from './shop-in-cents';

describe('a change to 30 files, reviewed like a pull request by keyboard alone', () => {
  inSteps();

  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let repository: TestRepository;
  let editor: Editor;
  let review: ReviewPage;
  let keys: Keyboard;

  const lens = (text: string | RegExp) => review.editor.locator('.codelens-decoration:visible', { hasText: text });
  const thread = (text: string) => review.editor.locator('.review-widget:visible', { hasText: text });

  /** Waits until the review shows the file `name`, with the cursor in a pending change. */
  async function arriveAt(name: string) {
    await review.waitForTab(name);
    await review.editor.locator(`.monaco-editor.focused[data-uri*="${name}"]`).waitFor();
    await review.lenses('Accept').first().waitFor();
  }

  async function pressFor(key: string, name: string) {
    await keys.press(key);
    await arriveAt(name);
  }

  before(async () => {
    model = await startScriptedModel();
    repository = TestRepository.init(makeFolder(shop));
    writeTree(repository.folder, { 'notes.txt': 'Order more tea, and cups.\n' });
    editor = await launchEditor({
      workspace: repository.folder,
      settings: { ...model.settings, 'greenroom.verify': 'node check.js' },
      env: noGitConfig,
      typescript: false,
    });
    review = new ReviewPage(editor);
    keys = new Keyboard(editor);
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  it('stages the change', async () => {
    model.steps.push(...firstTurn);
    await keys.run('Greenroom: New Session');
    const chat = await ChatPage.find(editor.page);
    await chat.frame.locator('.message-box textarea:focus').waitFor();
    await keys.type('Keep prices in cents');
    await keys.press('Enter');

    await chat.waitForText('totals no longer drift');
    await chat.waitForStatus('completed');
  });

  it('shows a mark, a picture, a folded lockfile, a far change and a move, and takes five comments', async () => {
    await keys.run('Greenroom: Review Staged Changes');
    await arriveAt('ci.yml');
    await lens('CI runs this').waitFor();
    await editor.screenshot('pull-request-marked');

    await pressFor('Control+Enter', 'coin.svg');
    await (await editor.webview('figure')).locator('figure img').nth(1).waitFor();
    await editor.screenshot('pull-request-image');

    await pressFor('Alt+ArrowDown', 'package-lock.json');
    await review.lenses('Show Lines').waitFor();
    await keys.comment('Why the new versions?');
    await editor.screenshot('pull-request-folded');

    await pressFor('Alt+ArrowDown', 'cart.ts');
    await keys.comment('This drops the quantity.');

    await pressFor('Alt+ArrowDown', 'labels.ts');
    await lens('Changes far to the right').waitFor();
    await editor.screenshot('pull-request-long-line');

    await pressFor('Alt+ArrowDown', 'format.ts');
    await review.line('src/format.ts').waitFor();
    await keys.press('Alt+ArrowDown');
    await review.status(/Ln 5,/).waitFor();
    await keys.comment('A euro has 100 cents.');
    await editor.screenshot('pull-request-move');

    await pressFor('Alt+ArrowDown', 'tax.ts');
    await keys.press('ArrowDown');
    await keys.comment('Round this.');

    await pressFor('Alt+ArrowDown', 'apples.ts');
    await keys.comment('Are apples so cheap?');
    await review.status('Send 5 comments').waitFor();
  });

  it('keeps the comments and the place over a reload, and sends them as one message', async () => {
    await keys.reload();
    await thread('Are apples so cheap?').waitFor();
    await review.status('Send 5 comments').waitFor();
    model.steps.push(...secondTurn);

    await keys.run('Greenroom: Send Comments');

    await editor.notification(/answered 5 comments .* changed 3 files/);
    await thread('They cost 1.50 before too.').waitFor();
    await editor.screenshot('pull-request-answered');
    const sent = model.server.requests[firstTurn.length]!.messages.at(-1)!.text;
    assert.deepEqual(sent.match(/(?<=^Comment \d, on ).+/gm), [
      'package-lock.json',
      'src/cart.ts:7',
      'src/money/format.ts:4',
      'src/money/tax.ts:2',
      'src/products/apples.ts:3',
    ]);
  });

  it('visits only the three changed files in the second round, each with its answer', async () => {
    await keys.run('Greenroom: Show Changes Since Last Review');
    const news = [
      ['cart.ts', 'The quantity counts again.'],
      ['format.ts', 'It divides by 100 now.'],
      ['tax.ts', 'Rounded to the nearest cent.'],
    ] as const;
    for (const [name, answer] of news) {
      await arriveAt(name);
      await lens('New since you sent comments').filter({ hasText: 'From turn 2' }).waitFor();
      await thread(answer).waitFor();
      await thread('The lines were').waitFor({ state: 'hidden' });
      await editor.screenshot(`pull-request-round-${name}`);
      await keys.run('Greenroom: Resolve Comment');
      await thread(answer).waitFor({ state: 'hidden' });
      await keys.press('Alt+ArrowDown');
    }
    await arriveAt('cart.ts');
    const listed = editor.page.getByRole('treeitem', { name: /This drops the quantity/ });
    await until('each comment to be listed once', async () => (await listed.count()) === 1);
  });

  it('traces the failing check to one hunk, and rejects that', async () => {
    await keys.run('Greenroom: Accept All');
    await review.status('31 of 31 reviewed').waitFor();
    await keys.run('Greenroom: Verify Accepted Changes');
    await review.status('Verify failed').waitFor();

    await keys.run('Greenroom: Find the Breaking Change');

    await editor.page.getByRole('option', { name: `${culprit}:3` }).waitFor();
    await editor.screenshot('pull-request-breaking');
    await keys.choose('Reject 1 Change');
    await editor.page.locator('.tab', { hasText: 'honey.ts' }).waitFor({ state: 'detached' });
    assert.deepEqual(repository.status(), [' M notes.txt']);
  });

  it("commits the rest with the drafted message, and none of the user's own work", async () => {
    await keys.run('Greenroom: Flush and Commit');
    await lens('Flush and Commit (').waitFor();
    await editor.screenshot('pull-request-message');
    await keys.type('Shop: ');

    await keys.press('Control+Enter');

    await editor.notification(/Committed \w+ on main/);
    await editor.screenshot('pull-request-committed');
    assert.equal(
      repository.git('log', '-1', '--format=%an%n%B'),
      'Ada\nShop: Keep prices in cents\n\nPrices are now whole cents, so totals no longer drift.',
    );
    const committed = repository.git('show', '--format=', '--name-only', '--find-renames').split('\n');
    assert.equal(committed.length, 29);
    assert.match(repository.show(culprit), /price:/);
    assert.match(repository.show('src/money/format.ts'), /amount \/ 100/);
    assert.deepEqual(repository.status(), [' M notes.txt']);
  });
});
