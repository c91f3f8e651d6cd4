import assert from 'node:assert/strict';
import { makeFolder } from '../../support/folders';
import { closeSites, serveSite } from '../../support/site';
import { inSteps, launchEditor, type Editor } from '../harness';
import { ChatPage } from './chat-page';
import { edit, startScriptedModel } from './scripted-edits';

describe('rules, skills and web pages, in the editor', () => {
  inSteps();

  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;

  before(async () => {
    model = await startScriptedModel();
    const workspace = makeFolder({
      'AGENTS.md': 'Use tabs. @docs/gone.md',
      'web/CLAUDE.md': 'Prices are in cents.',
      'web/cart.txt': 'old\n',
      '.claude/skills/release/SKILL.md': '---\nname: release\ndescription: Cuts a release.\n---\nTag it.\n',
    });
    editor = await launchEditor({ workspace, settings: model.settings, typescript: false });
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
    await closeSites();
  });

  it('shows what the agent was given, and fetches from a host once that is allowed', async () => {
    const site = await serveSite({ '/guide': '<h1>Guide</h1><p>Round half up.', '/faq': '<p>Ask away.' });
    const fetchUrl = (path: string) => ({ tool: 'fetch_url', args: { url: site.url(path) } });
    model.steps.push(edit('web/cart.txt', ['old', 'new']), {
      calls: [{ tool: 'read_skill', args: { name: 'release' } }, fetchUrl('/guide'), fetchUrl('/faq')],
    });
    await editor.runCommand('Greenroom: New Session');
    const chat = await ChatPage.find(editor.page);
    await chat.send('Mend the cart');

    const card = chat.frame.getByRole('region', { name: 'Fetch approval' });
    await card.getByText(site.url('/guide')).waitFor();
    await card.locator('fieldset:enabled').waitFor();
    await editor.screenshot('fetch-approval');
    assert.equal(site.visits.length, 0);
    await card.getByRole('button', { name: 'Always Allow' }).click();

    await chat.waitForStatus('completed');
    assert.match(JSON.stringify(model.server.requests.at(-1)!.messages), /in cents[^]*Tag it[^]*# Guide[^]*Ask away/);
    await editor.setTheme('light');
    for (const text of ['Rules: web/CLAUDE.md', "Can't use docs/gone.md", 'Skills available: release'])
      await chat.waitForText(text);
    await chat.transcript.getByText('Skills available: release').scrollIntoViewIfNeeded();
    await editor.screenshot('rules-light');
  });
});
