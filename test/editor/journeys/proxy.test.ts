import assert from 'node:assert/strict';
import { makeFolder } from '../../support/folders';
import { closeNetwork, portOf, startProxy } from '../../support/network';
import { launchEditor, type Editor } from '../harness';
import type { Settings } from '../harness/profile';
import { ChatPage } from './chat-page';
import { startScriptedModel } from './scripted-edits';

describe('an editor behind a proxy', () => {
  const baseUrl = 'http://models.test/v1';
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;

  const wasAsked = ({ asked }: { asked: string[] }) => asked.includes(`POST ${baseUrl}/chat/completions`);

  /** Talks to the model in a new editor, and gives the proxy that its environment names. */
  async function talkWith(own: Settings) {
    const found = await startProxy(portOf(model.server.url));
    const settings = { ...model.settings, 'greenroom.baseUrl': baseUrl, ...own };
    const env = { HTTP_PROXY: found.url };
    editor = await launchEditor({ typescript: false, workspace: makeFolder(), settings, env });
    await editor.runCommand('Greenroom: New Session');
    const chat = await ChatPage.find(editor.page);
    await chat.send('Hello');
    await chat.waitForStatus('completed');
    return found;
  }

  beforeEach(async () => (model = await startScriptedModel()));
  afterEach(async () => {
    await editor?.close();
    closeNetwork();
    await model?.server.close();
  });

  it('takes the proxy that its environment names', async () => {
    assert.ok(wasAsked(await talkWith({})));
  });

  it('follows http.proxy and http.proxyAuthorization', async () => {
    const proxy = await startProxy(portOf(model.server.url), { authorization: 'Bearer t' });

    const found = await talkWith({ 'http.proxy': proxy.url, 'http.proxyAuthorization': 'Bearer t' });

    assert.deepEqual([wasAsked(proxy), wasAsked(found)], [true, false]);
  });
});
