import type { Frame, Locator, Page } from 'playwright-core';
import { EditorWindow } from '../harness/editor-window';
import { until } from '../harness/until';

/** The chat view as a user meets it. The editor makes a new frame whenever the view is shown, so find it again then. */
export class ChatPage {
  private constructor(readonly frame: Frame) {}

  /** Waits for the chat, which something else has revealed, to be drawn. With `besides`, for its other page. */
  static async find(page: Page, besides?: ChatPage): Promise<ChatPage> {
    const editor = new EditorWindow(page);
    return new ChatPage(
      await editor.webview('.greenroom-chat[data-availability]:not([data-availability="opening"])', besides?.frame),
    );
  }

  get input(): Locator {
    return this.frame.getByRole('textbox', { name: 'Message' });
  }

  get transcript(): Locator {
    return this.frame.getByRole('region', { name: 'Conversation' });
  }

  /** The notice that a session is interrupted, paused or failed. */
  get banner(): Locator {
    return this.frame.getByRole('region', { name: 'Session status' });
  }

  /** The card that asks whether a command may run. */
  get gate(): Locator {
    return this.frame.getByRole('region', { name: 'Command approval' });
  }

  /** The card that asks whether a task may be merged. */
  get taskGate(): Locator {
    return this.frame.getByRole('region', { name: 'Task approval' });
  }

  /** The row of the last command. */
  get command(): Locator {
    return this.transcript.getByRole('group', { name: 'Command', exact: true }).last();
  }

  button(name: string | RegExp): Locator {
    return this.frame.getByRole('button', { name, exact: true });
  }

  /** A row's buttons take clicks only while the pointer is on it, and the transcript may scroll it away meanwhile. */
  async clickWhileHovering(row: Locator, button: Locator): Promise<void> {
    await until("the row's button to take a click", async () => {
      await row.hover();
      return button.click({ trial: true, timeout: 2000 }).then(
        () => true,
        () => false,
      );
    });
    await button.click();
  }

  /** Types a message and presses Enter. Returns once the message is stored, which empties the box. */
  async send(text: string): Promise<void> {
    await this.input.fill(text);
    await this.input.press('Enter');
    await this.frame.locator('.message-box textarea:placeholder-shown').waitFor();
  }

  async stop(): Promise<void> {
    await this.button('Stop').click();
    await this.waitForStatus('paused');
  }

  async resume(): Promise<void> {
    await this.button('Resume').click();
  }

  /** Waits until the conversation shows `text`. */
  async waitForText(text: string | RegExp): Promise<void> {
    await this.transcript.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Waits until the shown session has this status. */
  async waitForStatus(
    status: 'running' | 'completed' | 'paused' | 'waiting' | 'failed' | 'interrupted',
  ): Promise<void> {
    await this.frame.locator(`body[data-status="${status}"]`).waitFor();
  }
}
