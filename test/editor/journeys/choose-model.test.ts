import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from '../../support/folders';
import { startModelServer, type ModelServer } from '../../support/model-server';
import { inSteps, launchEditor, type Editor } from '../harness';
import { ChatPage } from './chat-page';

const key = 'sk-the-right-key';
const usage = { prompt_tokens: 40_000, completion_tokens: 2000, prompt_tokens_details: { cached_tokens: 30_000 } };
const answer = { choices: [{ index: 0, delta: { content: 'Hello.' }, finish_reason: 'stop' }], usage };
const listOf = (...data: object[]) => ({ body: JSON.stringify({ data }) });

describe('choosing a model, in the editor', () => {
  inSteps();

  let local: ModelServer;
  let gateway: ModelServer;
  let editor: Editor;

  before(async () => {
    local = await startModelServer([]);
    gateway = await startModelServer(({ headers }) =>
      headers.authorization === `Bearer ${key}`
        ? { raw: { body: `data: ${JSON.stringify(answer)}\n\ndata: [DONE]\n\n` } }
        : { error: { status: 401, message: 'Invalid API key' } },
    );
    const pricing = { prompt: '0.00001', completion: '0.00005', input_cache_read: '0.000001' };
    gateway.models.reply = listOf({ id: 'priced', context_length: 100_000, pricing });
    editor = await launchEditor({
      workspace: makeFolder({ 'a.txt': 'one\n' }),
      env: { OLLAMA_HOST: new URL(local.url).host },
      theme: 'light',
      settings: { 'greenroom.effort': 'low' },
    });
  });

  after(async () => {
    await editor?.close();
    await local?.close();
    await gateway?.close();
  });

  const settings = () => JSON.parse(fs.readFileSync(path.join(editor.state, 'User/settings.json'), 'utf8'));
  const picker = () => editor.page.locator('.quick-input-widget');

  it('looks for Ollama only once it is picked, and says what to do if that has no model', async () => {
    local.models.reply = listOf();
    await editor.runCommand('Greenroom: Choose Model');
    await picker().getByText('OpenRouter').waitFor();
    await editor.screenshot('choose-model-servers');
    assert.equal(local.models.asked.length, 0);

    await editor.type('Ollama', { enter: false });
    await editor.pick('Ollama');

    await picker().getByPlaceholder('ollama pull').waitFor();
    await editor.screenshot('choose-model-none');
    await editor.page.keyboard.press('Escape');
  });

  it('finds Ollama at OLLAMA_HOST with no question, and asks for a window that nobody knows', async () => {
    local.models.reply = listOf({ id: 'homemade:8b', owned_by: 'library' });
    await editor.runCommand('Greenroom: Choose Model');
    await picker().getByText('OpenRouter').waitFor();
    await editor.type('Ollama', { enter: false });
    await editor.pick('Ollama');
    await editor.pick('homemade:8b');

    await editor.type('32', { prompt: 'context window' });
    await picker().getByText('Enter a number').waitFor();
    await editor.screenshot('choose-model-window');
    await editor.type('32k');

    await editor.notification('homemade:8b answered');
    assert.deepEqual([settings()['greenroom.baseUrl'], settings()['greenroom.contextTokens']], [local.url, 32_000]);
  });

  it('says that a key is wrong without pointing at itself, and takes another', async () => {
    await editor.runCommand('Greenroom: Choose Model');
    await editor.pick('OpenAI-compatible server');
    await editor.type(gateway.url, { prompt: 'base URL' });
    await editor.type('sk-a-wrong-key', { prompt: 'API key' });
    await picker().getByText('100K context').waitFor();
    await editor.screenshot('choose-model-facts');
    await editor.pick('priced');

    const dialog = editor.page.locator('.monaco-dialog-box', { hasText: 'refused the API key' });
    await dialog.waitFor();
    await editor.screenshot('choose-model-wrong-key');
    assert.doesNotMatch(await dialog.innerText(), /Choose Model|GREENROOM_API_KEY/);
    await dialog.getByRole('button', { name: 'Go Back' }).click();
    await editor.type(gateway.url, { prompt: 'base URL' });
    await editor.type(key, { prompt: 'API key' });
    await editor.pick('priced');

    await editor.notification('priced answered');
    assert.equal(settings()['greenroom.contextTokens'], undefined);
  });

  it('asks with the effort of the settings, and shows the context, the cached share and the cost', async () => {
    await editor.runCommand('View: Show Greenroom');
    const chat = await ChatPage.find(editor.page);
    await chat.send('Say hello');

    const figures = chat.frame.getByRole('img', { name: /holds 42,000 of 100,000 tokens/ });
    await figures.waitFor();
    assert.equal((await figures.innerText()).replace(/\s/g, ' '), '42% of context · 75% cached · $0.23');
    assert.equal(gateway.requests.at(-1)!.body.reasoning_effort, 'low');
    await editor.screenshot('usage');
  });
});
