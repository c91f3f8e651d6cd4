import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../../scripts/project.mjs';
import { makeFolder } from '../../support/folders';
import { binary, decoded, drawn, heic, imagesIn, photo, png } from '../../support/images';
import { startModelServer, type ModelServer, type Step } from '../../support/model-server';
import { launchEditor, until, type Editor } from '../harness';
import { ChatPage } from './chat-page';

const screenshot = fs.readFileSync(path.join(root, 'docs/images/monitor.png'));

describe('images in the chat', function () {
  const steps: Step[] = [];
  let model: ModelServer;
  let editor: Editor;
  let chat: ChatPage;

  const inBox = () => chat.frame.locator('.message-box .thumbnail img[src]');
  const boxHas = (count: number) => until(`${count} images in the box`, async () => (await inBox().count()) === count);
  const sizesSent = () =>
    imagesIn(model.requests.at(-1)!)
      .map(decoded)
      .map(({ width, height }) => `${width}x${height}`);

  /** Drops a file, as from the desktop. A browser under test has no desktop to drag from. */
  const drop = (name: string, bytes: Buffer) =>
    chat.frame.evaluate(`{
      const dataTransfer = new DataTransfer();
      const bytes = Uint8Array.from(atob('${bytes.toString('base64')}'), (letter) => letter.charCodeAt(0));
      dataTransfer.items.add(new File([bytes], '${name}'));
      for (const type of ['dragenter', 'dragover', 'drop'])
        document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
    }`);

  before(async () => {
    model = await startModelServer(() => steps.shift() ?? { text: 'Done.' });
    const workspace = makeFolder({ 'logo.png': binary(png(20, 120, 120)), 'chart.png': binary(png(220, 300, 100)) });
    const settings = {
      'greenroom.provider': 'openai-compatible',
      'greenroom.model': 'scripted',
      'greenroom.baseUrl': model.url,
    };
    editor = await launchEditor({ typescript: false, workspace, settings });
    await editor.runCommand('Greenroom: New Session');
    chat = await ChatPage.find(editor.page);
  });

  afterEach(function () {
    assert.notEqual(this.currentTest?.state, 'failed', 'The rest of the journey builds on the step that failed.');
  });

  after(async () => {
    await editor?.close();
    await model?.close();
  });

  it('takes a screenshot from the clipboard', async () => {
    await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await editor.page.evaluate(`{
      const bytes = Uint8Array.from(atob('${screenshot.toString('base64')}'), (letter) => letter.charCodeAt(0));
      navigator.clipboard.write([new ClipboardItem({ 'image/png': new Blob([bytes], { type: 'image/png' }) })]);
    }`);
    await chat.input.press('ControlOrMeta+V');
    await boxHas(1);
  });

  it('takes a dropped photo, refuses a HEIC at once, and lets an image be removed', async () => {
    await drop(
      'IMG_1.JPG',
      photo(
        drawn(2400, 1200, (x) => (x < 1200 ? [90, 160, 230] : [60, 140, 60])),
        6,
      ),
    );
    await drop('wrong.png', png(1));
    await drop('IMG_2.HEIC', heic);
    await editor.notification(/IMG_2\.HEIC is in the HEIC format.*Convert it/);
    await boxHas(3);
    await chat.button('Remove wrong.png').click();
    await boxHas(2);
  });

  it("takes a tab's image by Add File to Chat or by a drag, and keeps the draft over a reload", async () => {
    await editor.page.keyboard.press('ControlOrMeta+P');
    await editor.page.keyboard.type('logo.png');
    await editor.pick(/logo\.png/);
    await editor.page.getByRole('tab', { name: /logo\.png/ }).waitFor();
    await editor.runCommand('Greenroom: Add File to Chat');
    await boxHas(3);
    await chat.button('Remove logo.png').click();
    await boxHas(2);

    const { mouse, keyboard } = editor.page;
    const box = (await chat.input.boundingBox())!;
    await editor.page.getByRole('tab', { name: /logo\.png/ }).hover();
    await mouse.down();
    await keyboard.down('Shift');
    await mouse.move(box.x + 40, box.y + 10, { steps: 10 });
    await mouse.move(box.x + 20, box.y + 10, { steps: 5 });
    await mouse.up();
    await keyboard.up('Shift');
    await boxHas(3);
    await chat.input.fill('Make it look like this');
    await editor.screenshot('images-draft');

    await editor.reload();
    chat = await ChatPage.find(editor.page);
    await boxHas(3);
  });

  it('sends them, and shows them in the conversation with one that the agent reads', async () => {
    steps.push({ calls: [{ tool: 'read_file', args: { path: 'chart.png' } }] }, { text: 'I see four images.' });
    await chat.send('Make it look like this');
    await chat.waitForText('I see four images.');

    assert.deepEqual(sizesSent().slice(1), ['1000x2000', '120x120', '300x100']);
    await boxHas(0);
    await chat.transcript.getByRole('button', { name: 'Open chart.png' }).locator('img[src]').waitFor();
    await editor.screenshot('images-sent');
    await editor.setTheme('light');
    await editor.screenshot('images-sent-light');
  });

  it("opens one in the editor's viewer", async () => {
    await chat.button('Open IMG_1.JPG').click();
    await editor.page.getByRole('tab', { name: /IMG_1\.jpeg/ }).waitFor();
    await editor.page.locator('.statusbar').getByText('1000x2000').waitFor();
  });

  it('keeps a message with only an image in the box while the model takes none', async () => {
    const list = model.models.reply;
    const data = [{ id: 'scripted', architecture: { input_modalities: ['text'] } }];
    model.models.reply = { body: JSON.stringify({ data }) };
    await drop('last.png', png(2));
    await boxHas(1);
    await chat.input.press('Enter');
    await editor.notification(/scripted takes no images/);
    await editor.screenshot('images-refused');

    model.models.reply = list;
    await chat.button('Send').click();
    await boxHas(0);
    await chat.waitForText('Done.');
    assert.equal(sizesSent().at(-1), '40x30');
  });

  it('brings the images of an edited message back into the box', async () => {
    const first = chat.transcript.getByRole('article', { name: 'You' }).first();
    await first.hover();
    await first.getByRole('button', { name: /^Edit/ }).click();
    await boxHas(3);
  });
});
