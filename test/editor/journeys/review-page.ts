import type { Locator } from 'playwright-core';
import type { EditorWindow } from '../harness/editor-window';
import { ChatPage } from './chat-page';

/** The sidebar's tree, the inline review and the status bar, as a user meets them. */
export class ReviewPage {
  constructor(private readonly window: EditorWindow) {}

  get editor(): Locator {
    return this.window.page.locator('.editor-group-container.active .editor-container');
  }

  /** The tree's row whose accessible name matches, such as "cart.ts, modified, +1 −1". */
  row(name: string | RegExp): Locator {
    return this.window.page.getByRole('tree', { name: 'Sessions' }).getByRole('treeitem', { name });
  }

  /** A row, once its tree is at rest. The editor names no row for a click during a refresh. */
  async stillRow(name: string | RegExp): Promise<Locator> {
    await this.row(name).evaluate(untilStill);
    return this.row(name);
  }

  /** Clicks one of the buttons that a row shows under the pointer. */
  async act(row: string | RegExp, action: string): Promise<void> {
    await this.row(row).hover();
    await this.stillRow(row);
    await this.row(row).hover();
    await this.row(row).getByRole('button', { name: action }).click();
  }

  welcome(text: string | RegExp): Locator {
    return this.window.page.locator('.welcome-view-content', { hasText: text });
  }

  /** The lenses on screen with exactly this title. */
  lenses(title: string): Locator {
    return this.editor.locator('.codelens-decoration a:visible').getByText(title, { exact: true });
  }

  line(text: string | RegExp): Locator {
    return this.editor.locator('.view-line', { hasText: text });
  }

  status(text: string | RegExp): Locator {
    return this.window.page.locator('.statusbar-item', { hasText: text });
  }

  async waitForTab(name: string): Promise<void> {
    await this.window.page.locator('.editor-group-container.active .tab.active', { hasText: name }).waitFor();
  }

  /** Sends the first message of a new session, and waits until the agent has answered it with "Done.". */
  async ask(text: string): Promise<ChatPage> {
    await this.window.runCommand('Greenroom: New Session');
    const chat = await ChatPage.find(this.window.page);
    await chat.transcript.getByText('Done.').waitFor({ state: 'detached' });
    await chat.send(text);
    await chat.waitForText('Done.');
    await chat.waitForStatus('completed');
    return chat;
  }
}

/** Runs in the page: waits until a row's tree has not been drawn again for a second. */
const untilStill = new Function(
  'row',
  `return new Promise((resolve) => {
    let timer = setTimeout(resolve, 1000);
    new MutationObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(resolve, 1000);
    }).observe(row.parentElement, { childList: true, subtree: true });
  })`,
) as (row: unknown) => Promise<void>;
