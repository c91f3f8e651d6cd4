import assert from 'node:assert/strict';
import path from 'node:path';
import { openStoreInWorker } from '../../../src/extension/modules/chat/backend/storage/sqlite/store-thread';
import { filesHolding, makeFolder, pathsInUse, readTree, writeTree } from '../../support/folders';
import { inSteps, launchEditor, type Editor } from '../harness';
import { ChatPage } from './chat-page';
import { ReviewPage } from './review-page';
import { edit, startScriptedModel } from './scripted-edits';

const cart = `import { round } from './money';

export interface Item {
  name: string;
  price: number;
  quantity: number;
}

export function subtotal(items: Item[]): number {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return round(sum);
}

// TODO: remove once the new checkout ships
export function legacyTotal(items: Item[]): number {
  return subtotal(items) * 1.2;
}

export function count(items: Item[]): number {
  return items.length;
}

export function total(items: Item[]): number {
  const tax = subtotal(items) * 0.2;
  return subtotal(items) + tax;
}
`;
const original = {
  'README.md': '# Shop\n\nTotals include 20% tax.\n',
  'src/cart.ts': cart,
  'src/money.ts': 'export function round(amount: number): number {\n  return Math.floor(amount * 100) / 100;\n}\n',
};
const changes = {
  quantity: ['sum += item.price;', 'sum += item.price * item.quantity;'],
  legacy: [cart.slice(cart.indexOf('// TODO'), cart.indexOf('export function count')), ''],
  rate: [
    cart.slice(cart.indexOf('export function total'), -2),
    `export function total(items: Item[], rate = 0.2): number {
  const net = subtotal(items);
  if (rate < 0) throw new RangeError('The tax rate is negative.');
  return round(net * (1 + rate));
`,
  ],
  rounding: ['Math.floor', 'Math.round'],
  readme: ['20% tax.', 'tax, at 20% unless a rate is given.'],
} satisfies Record<string, [string, string]>;
const key = 'sk-journey-key';

describe('the main job, in the editor', () => {
  inSteps();

  let workspace: string;
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;
  let page: ReviewPage;

  before(async () => {
    model = await startScriptedModel();
    workspace = path.join(makeFolder(), 'shop');
    writeTree(workspace, original);
    editor = await launchEditor({ workspace });
    page = new ReviewPage(editor);
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  it('welcomes a new user, who chooses a model', async () => {
    await editor.runCommand('View: Show Greenroom');
    await ChatPage.find(editor.page);
    await page.welcome('No sessions yet').waitFor();
    await editor.screenshot('welcome');
    await page.welcome('No sessions yet').getByText('Choose a model').click();

    await editor.pick('OpenAI-compatible server');
    await editor.type(model.server.url, { prompt: 'base URL' });
    await editor.type(key, { prompt: 'API key' });
    await editor.pick('scripted');
    await editor.type('', { prompt: 'context window' });

    await editor.notification('scripted answered');
    await (await ChatPage.find(editor.page)).frame.getByText('scripted', { exact: true }).waitFor();
  });

  it('lists no command that has nothing to act on yet', async () => {
    await editor.page.keyboard.press('F1');
    await editor.type('>Greenroom: A', { enter: false });
    const listed = editor.page.locator('.quick-input-list');
    await listed.getByText('Forget API Key').waitFor();

    assert.doesNotMatch(await listed.innerText(), /Accept|Approve/);
    await editor.page.keyboard.press('Escape');
  });

  it('resumes a run whose extension host was killed, with the disk untouched', async () => {
    model.steps.push(
      {
        text: 'The subtotal ignores quantities.',
        ...edit('src/cart.ts', changes.quantity, changes.legacy, changes.rate),
      },
      { text: 'Next, the rounding', hold: new Promise(() => undefined) },
      edit('src/money.ts', changes.rounding),
      edit('README.md', changes.readme),
      { text: 'Totals now count **quantities**, take a tax rate and round to the nearest cent.' },
    );
    await (await ChatPage.find(editor.page)).send('Fix the cart totals');
    assert.equal((await model.server.received(3)).headers.authorization, `Bearer ${key}`);

    await editor.killExtensionHost();

    await page.row(/Fix the cart totals, interrupted, 1 staged/).waitFor();
    const offer = await editor.notification('was interrupted');
    await editor.screenshot('interrupted');
    await offer.getByRole('button', { name: 'Resume' }).click();
    await page.row(/Fix the cart totals, 3 staged/).waitFor();
    await (await ChatPage.find(editor.page)).waitForText('nearest cent');
    assert.equal(model.server.requests.length, 6);
    assert.deepEqual(readTree(workspace), original);
  });

  it('takes decisions by lens and by key, and carries on into the next file', async () => {
    await editor.runCommand('Notifications: Clear All Notifications');
    await page.row(/^cart\.ts/).click();
    await page.status('0 of 5 reviewed').waitFor();
    await page.status('Enter accepts').waitFor();
    await page.lenses('Accept').nth(2).waitFor();
    // Syntax colours split a line into tokens, and the first class is that of plain text.
    await page.line('RangeError').locator('span > span:not(.mtk1)', { hasText: 'throw' }).waitFor();
    await editor.screenshot('inline-review');

    await page.lenses('Reject').nth(1).click();
    await page.status('1 of 5 reviewed').waitFor();
    await page.lenses('Accept').nth(2).waitFor({ state: 'detached' });
    await page.lenses('Accept').first().click();
    await page.status('2 of 5 reviewed').waitFor();
    await page.lenses('Accept').nth(1).waitFor({ state: 'detached' });
    await editor.screenshot('inline-review-decided');
    await page.line('RangeError').click();
    await editor.page.keyboard.press('ControlOrMeta+Enter');

    await page.status('3 of 5 reviewed').waitFor();
    await page.waitForTab('money.ts');
    await page.line('Math.round').waitFor();
    await page.lenses('Accept').click();
    await page.status('4 of 5 reviewed').waitFor();
    await page.waitForTab('README.md');
    assert.deepEqual(readTree(workspace), original);
  });

  it('comes back from a reload, and flushes exactly the accepted changes', async () => {
    await editor.reload();
    await page.status('4 of 5 reviewed').waitFor();
    await page.lenses('Accept').waitFor();

    await editor.runCommand('Greenroom: Flush Accepted Changes');

    await editor.notification('Flushed 2 files from "Fix the cart totals". Left staged: 1 undecided change.');
    assert.deepEqual(readTree(workspace), {
      ...original,
      'src/cart.ts': cart.replace(...changes.quantity).replace(...changes.rate),
      'src/money.ts': original['src/money.ts'].replace(...changes.rounding),
    });
    await page.row(/Fix the cart totals, 1 staged/).waitFor();
  });

  it('takes the flush back with Undo', async () => {
    await editor.runCommand('Greenroom: Undo Last Flush');

    await editor.notification('Undid the flush');
    assert.deepEqual(readTree(workspace), original);
    await page.row(/Fix the cart totals, 3 staged/).waitFor();
  });

  it('tells the model why a change was rejected', async () => {
    await page.row(/^money\.ts/).click();
    await page.line('Math.round').click();
    await editor.page.keyboard.press('ControlOrMeta+Shift+Backspace');
    await editor.type('Accounting wants it rounded down', { prompt: 'The agent reads this' });
    await page.row(/^money\.ts/).waitFor({ state: 'detached' });

    await (await ChatPage.find(editor.page)).send('Anything else?');

    assert.match(JSON.stringify((await model.server.received(7)).messages), /Accounting wants it rounded down/);
  });

  it("opens the staged files in the editor's own diffs", async () => {
    await editor.runCommand('Greenroom: Open Multi-File Diff');
    await page.waitForTab('Staged: Fix the cart totals');
    await page.line('unless a rate is given').waitFor();
    await editor.screenshot('multi-file-diff');

    await page.row(/^cart\.ts/).click();
    await page.waitForTab('cart.ts');
    await editor.runCommand('Greenroom: Edit in Diff Editor');

    await page.editor.locator('.monaco-diff-editor .line-insert').first().waitFor();
    await page.waitForTab('cart.ts (Staged)');
    assert.ok(await editor.page.getByRole('button', { name: 'No Problems' }).isVisible());
  });

  it('restores a checkpoint from the tree, and renames and deletes the session', async () => {
    await page.row('Checkpoints').click();
    await page
      .row(/^After “/)
      .first()
      .waitFor();
    await editor.page.keyboard.press('End');
    await page.act(/^Before “Fix the cart totals”/, 'Restore Checkpoint');
    await editor.pick('Restore');
    await page.row(/^cart\.ts/).waitFor({ state: 'detached' });

    await editor.runCommand('Greenroom: Rename Session');
    await editor.type('Totals', { prompt: 'title' });
    await page.row(/^Totals,/).waitFor();
    await editor.runCommand('Greenroom: Delete Session');
    await editor.page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();

    await page.welcome('No sessions yet').waitFor();
    assert.deepEqual(readTree(workspace), original);
  });

  it('plays the demo without the chosen model, opens its review, and answers a comment', async () => {
    const asked = model.server.requests.length;

    await editor.runCommand('Greenroom: Try the Demo');

    await page.row(/^Demo \(scripted model\), \d+ staged/).waitFor();
    await page.lenses('Accept').first().waitFor();
    const chat = await ChatPage.find(editor.page);
    await chat.waitForStatus('completed');

    await page.line('Corner Shop').click();
    await editor.runCommand('Greenroom: Comment on This Line');
    await editor.page.locator('.review-widget .monaco-editor.focused').waitFor();
    await editor.page.keyboard.insertText('Name the town');
    await editor.page.keyboard.press('ControlOrMeta+Enter');
    await page.status('Send 1 comment').click();

    await chat.waitForText('so I noted it');
    await chat.waitForStatus('completed');
    assert.equal(model.server.requests.length, asked);
    await editor.screenshot('demo');
  });

  it('has ticked the steps of the walkthrough that were taken', async () => {
    await editor.runCommand('Greenroom: Getting Started');

    for (const step of ['demo', 'model', 'ask', 'review', 'flush']) {
      await editor.page.locator(`[data-done-step-id$="#${step}"].complete`).waitFor();
    }
  });

  it('goes back from a failed connection test, sends the key to no other address, and leaves it in no file', async () => {
    const other = await startScriptedModel();
    other.server.models.reply = { status: 404, body: '' };
    model.steps.push({ error: { status: 401, message: `Wrong key ${key}` } });
    other.steps.push({ error: { status: 404, message: 'The model is not found' } });
    const failure = (text: string) => editor.page.locator('.monaco-dialog-box', { hasText: text });
    try {
      const chat = await ChatPage.find(editor.page);
      await chat.button(/^Model: scripted/).click();
      await editor.pick('OpenAI-compatible server');
      await editor.type(model.server.url, { prompt: 'base URL' });
      await editor.type(key, { prompt: 'API key' });
      await editor.pick('scripted');
      await failure('refused the API key').getByRole('button', { name: 'Go Back' }).click();

      await editor.type(other.server.url, { prompt: 'base URL' });
      await editor.type('', { prompt: 'API key' });
      await editor.type('elsewhere', { prompt: 'no list of models', enter: false });
      await editor.pick('Use "elsewhere"');
      await failure('has no model "elsewhere"').getByRole('button', { name: 'Keep Anyway' }).click();
      await editor.type('', { prompt: 'context window' });
      await chat.frame.getByText('elsewhere').waitFor();
      await chat.frame.locator('textarea:focus').waitFor();

      await page.ask('Hello');

      await other.server.received(2);
      const sent = [...other.server.models.asked, ...other.server.requests.map(({ headers }) => headers)];
      assert.deepEqual(new Set(sent.map(({ authorization }) => authorization)), new Set([undefined]));
    } finally {
      await other.server.close();
    }
    const files = [editor.state, editor.home].flatMap(pathsInUse);
    assert.ok(files.some((file) => file.endsWith('Greenroom.log')));
    assert.deepEqual([...filesHolding(editor.state, key), ...filesHolding(editor.home, key)], []);
    // The store compresses records and blobs, where a search of its bytes would miss the key.
    const store = await openStoreInWorker(files.find((file) => file.endsWith('greenroom.sqlite'))!);
    try {
      const streams = [...(await store.list('session')), ...(await store.list('settings'))];
      const records = JSON.stringify(await Promise.all(streams.map(({ id }) => store.read(id))));
      assert.ok(records.includes('Hello') && !records.includes(key));
      // Records name their blobs by hash, though not every hash is a blob's.
      const named = await Promise.allSettled(records.match(/\b[0-9a-f]{64}\b/g)!.map((hash) => store.blob(hash)));
      const blobs = named.flatMap((blob) => (blob.status === 'fulfilled' ? [Buffer.from(blob.value)] : []));
      assert.ok(blobs.length > 0 && !blobs.some((bytes) => bytes.includes(key)));
    } finally {
      await store.close();
    }
  });
});
