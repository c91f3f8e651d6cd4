/* Regenerates docs/images from the packaged extension in a real editor. Only the model is scripted. Usage: npm run screenshots */
import path from 'node:path';
import { demoPrompt, sampleCheck, writeSampleProject } from '../src/extension/modules/chat/backend';
import { cartEdits, readmeEdit, taxFile } from '../src/extension/modules/chat/backend/agents/demo-sample';
import { EditorWindow, themes } from '../test/editor/harness/editor-window';
import { installedExtensions } from '../test/editor/harness/installed';
import { writeSettings } from '../test/editor/harness/profile';
import { serveEditor, windowUrl } from '../test/editor/harness/served-editor';
import { ChatPage } from '../test/editor/journeys/chat-page';
import { Keyboard } from '../test/editor/journeys/keyboard';
import { ReviewPage } from '../test/editor/journeys/review-page';
import { firstTurn, secondTurn, shop } from '../test/editor/journeys/shop-in-cents';
import { makeFolder, writeTree } from '../test/support/folders';
import { startModelServer, type Script } from '../test/support/model-server';
import { agentsScript, delegate, review as approve, type AgentsPlay, type Move } from '../test/support/tasks';
import { command, read, write } from '../test/support/workspace';
import { root } from './project.mjs';

const edit = (args: object) => ({ tool: 'edit_file', args });

const fixTotals: AgentsPlay = {
  architect: [
    { text: '`subtotal` ignores quantities, and `total` has its rate built in.', calls: [read('src/cart.js')] },
    [...cartEdits.map(edit), write(taxFile.path, taxFile.content)],
    [read('README.md'), edit(readmeEdit)],
    command(sampleCheck),
    { text: 'Totals now count **quantities** and take a tax rate. The tests pass on the staged files.' },
  ],
};

/** A model that answers at once would leave the timeline nothing to show. */
function after(seconds: number, move: Move): Move {
  return () => new Promise((resolve) => setTimeout(resolve, seconds * 1000, move));
}

const addCheckout: AgentsPlay = {
  architect: [delegate('Add discount codes', 'Add shipping costs', 'Print a receipt')],
  workers: {
    1: [after(3, write('src/discount.js', 'export const codes = { WELCOME: 0.1 };\n'))],
    2: [after(6, write('src/shipping.js', 'export const shipping = 4.9;\n'))],
    3: [after(4, read('src/money.js')), { hold: new Promise(() => undefined) }],
  },
  reviewers: () => [after(1, approve())],
};

let play: AgentsPlay = {};
const script: Script = (request) => agentsScript(play)(request);

async function ask(editor: EditorWindow, prompt: string, answer: AgentsPlay): Promise<ChatPage> {
  play = answer;
  await editor.runCommand('Greenroom: New Session');
  const chat = await ChatPage.find(editor.page);
  await chat.frame.getByText('What should change?').waitFor();
  await chat.send(prompt);
  return chat;
}

async function inlineReview(editor: EditorWindow): Promise<void> {
  const earlier = await ask(editor, 'Where are prices rounded?', { architect: [{ text: 'In `src/money.js`.' }] });
  await earlier.waitForStatus('completed');
  const review = new ReviewPage(editor);
  await review.row('Checkpoints').click();
  const chat = await ask(editor, demoPrompt, fixTotals);
  await chat.waitForText('Exit code 0.');
  await chat.waitForStatus('completed');
  await review.row(/^cart\.js/).click();
  await review.lenses('Accept').nth(2).waitFor();
  await review.line('RangeError').locator('span > span:not(.mtk1)', { hasText: 'throw' }).waitFor();
  await editor.page.screenshot({ path: imageFile('inline-review') });
}

async function monitor(editor: EditorWindow): Promise<void> {
  await editor.page.setViewportSize({ width: 1280, height: 1100 });
  const chat = await ask(editor, 'Build the checkout', addCheckout);
  await chat.button('Monitor').click();
  const page = await editor.webview('.greenroom-monitor main');
  await page.getByRole('article', { name: 'Task 2' }).locator('.primary[aria-disabled="false"]').waitFor();
  await editor.runCommand('Notifications: Clear All Notifications');
  await editor.page.mouse.move(0, 0);
  await page.locator('main').screenshot({ path: imageFile('monitor') });
}

async function comments(editor: EditorWindow): Promise<void> {
  const remarks = [
    ['cart.ts', 'This drops the quantity.', 'You are right. Each line counts its quantity again.'],
    ['tax.ts', 'This can give a fraction of a cent.', 'Tax is now rounded to the nearest cent.'],
    ['format.ts', 'A euro has 100 cents.', 'It divides by 100 now.'],
  ] as const;
  const text = remarks.map(([, , answer], index) => `**Comment ${index + 1}:** ${answer}`).join('\n\n');
  const [review, keys] = [new ReviewPage(editor), new Keyboard(editor)];
  const chat = await ask(editor, 'Keep prices in cents', {
    architect: [...firstTurn, ...secondTurn.slice(0, 1), { text }],
  });
  await chat.waitForText('no longer drift');
  for (const [name, remark] of remarks) {
    await (await review.stillRow(new RegExp(`^${name}`))).click();
    await review.waitForTab(name);
    await review.line(/item\.cents;|\*\s0\.2|\/\s10\)/).click();
    await keys.comment(remark);
  }
  await editor.runCommand('Greenroom: Send Comments');
  await (await editor.notification('The agent answered')).getByRole('button', { name: 'Show What Is New' }).click();
  await review.editor.getByText('From turn 2').waitFor();
  await editor.runCommand('View: Toggle Panel Visibility');
  await review.editor.getByText(remarks[0][2]).waitFor();
  await editor.page.mouse.move(0, 0);
  await editor.page.screenshot({ path: imageFile('comments') });
}

function imageFile(name: string): string {
  return path.join(root, 'docs/images', `${name}.png`);
}

async function widenSidebar({ page }: EditorWindow, width: number): Promise<void> {
  const box = (await page.locator('.part.sidebar').boundingBox())!;
  await page.mouse.move(box.x + box.width, box.height / 2);
  await page.mouse.down();
  await page.mouse.move(box.x + width, box.height / 2);
  await page.mouse.up();
}

async function main(): Promise<void> {
  const [state, workspace] = [makeFolder(), path.join(makeFolder(), 'corner-shop')];
  await writeSampleProject(workspace);
  const model = await startModelServer(script);
  writeSettings(state, {
    'workbench.colorTheme': themes.dark.id,
    'greenroom.provider': 'openai-compatible',
    'greenroom.model': 'scripted',
    'greenroom.baseUrl': model.url,
    'greenroom.allowedCommands': [sampleCheck],
  });
  const env = { GREENROOM_HOME: makeFolder() };
  const server = await serveEditor({ state, extensions: await installedExtensions(), env, typescript: false });
  try {
    const editor = new EditorWindow(await server.browser.newPage());
    await editor.page.setViewportSize({ width: 1280, height: 900 });
    await editor.page.goto(windowUrl(server, workspace).href);
    await editor.ready();
    await editor.runCommand('View: Show Greenroom');
    await widenSidebar(editor, 400);
    await inlineReview(editor);
    await monitor(editor);

    const larger = path.join(makeFolder(), 'corner-shop');
    writeTree(larger, shop);
    await editor.page.setViewportSize({ width: 1280, height: 760 });
    await editor.page.goto(windowUrl(server, larger).href);
    await editor.ready();
    await editor.runCommand('View: Show Greenroom');
    await widenSidebar(editor, 400);
    await comments(editor);
  } finally {
    await server.close();
    await model.close();
  }
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
