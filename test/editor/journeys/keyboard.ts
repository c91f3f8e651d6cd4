import type { Locator } from 'playwright-core';
import type { EditorWindow } from '../harness/editor-window';
import { until } from '../harness/until';

/** A person without a mouse. The window's own `runCommand` and `pick` click. */
export class Keyboard {
  constructor(private readonly window: EditorWindow) {}

  press(key: string): Promise<void> {
    return this.window.page.keyboard.press(key);
  }

  /** Enters text where the focus is. */
  type(text: string): Promise<void> {
    return this.window.page.keyboard.insertText(text);
  }

  /** The palette lists what exists when it opens, and closes when a view takes focus, so it is opened until it has `title`. */
  async run(title: string): Promise<void> {
    let timeout = 0;
    await until(`"${title}" in the palette`, async () => {
      timeout += 3000;
      try {
        await this.press('F1');
        await this.list.locator('input[aria-label*="command" i]:focus').waitFor({ timeout });
        await this.type(title);
        await this.focusedRow.getByText(title, { exact: true }).first().waitFor({ timeout });
        return true;
      } catch (error) {
        if ((error as Error).name !== 'TimeoutError') throw error;
        if (await this.list.isVisible()) await this.press('Escape');
        return false;
      }
    });
    await this.press('Enter');
  }

  /** Waits for a list that has a row with `text`, and chooses that row. */
  async choose(text: string): Promise<void> {
    await this.list.locator('.monaco-list-row', { hasText: text }).waitFor();
    await this.type(text);
    await this.focusedRow.filter({ hasText: text }).waitFor();
    await this.press('Enter');
  }

  /** Comments on the selected lines of the review, which has the focus again afterwards. */
  async comment(text: string): Promise<void> {
    const { page } = this.window;
    const box = page.locator('.review-widget .monaco-editor.focused');
    await this.press('Control+/');
    await box.waitFor();
    await this.type(text);
    await this.press('Control+Enter');
    await page.locator('.review-widget .comment-body', { hasText: text }).waitFor();
    await box.waitFor({ state: 'detached' });
  }

  async reload(): Promise<void> {
    await Promise.all([this.window.page.waitForEvent('load'), this.run('Developer: Reload Window')]);
    await this.window.ready();
  }

  private get list(): Locator {
    return this.window.page.locator('.quick-input-widget');
  }

  private get focusedRow(): Locator {
    return this.list.locator('.monaco-list-row.focused');
  }
}
