import fs from 'node:fs';
import path from 'node:path';
import type { Frame, Locator, Page } from 'playwright-core';
import { root } from '../../../scripts/project.mjs';
import { until } from './until';

/** The built-in themes: the name in settings, the label in the picker, and the class that the workbench then has. */
export const themes = {
  dark: { id: 'Dark Modern', label: 'Dark Modern', className: 'vs-dark' },
  light: { id: 'Light Modern', label: 'Light Modern', className: 'vs' },
  'high-contrast': { id: 'Default High Contrast', label: 'Dark High Contrast', className: 'hc-black' },
} as const;

/** A built-in theme. */
export type Theme = keyof typeof themes;

/** Where a screenshot called `name` is kept. */
export function screenshotFile(name: string): string {
  const folder = path.join(root, '.cache/screenshots');
  fs.mkdirSync(folder, { recursive: true });
  return path.join(folder, `${name.replace(/[^\w.-]+/g, '-').slice(0, 150)}.png`);
}

/** One browser tab on the editor, driven as a person would drive it. Every method waits for what it needs. */
export class EditorWindow {
  constructor(readonly page: Page) {}

  /** Waits until the workbench has restored its views and knows the extensions' commands. */
  async ready(): Promise<void> {
    for (const mark of ['code/didStartWorkbench', 'code/didLoadExtensions']) {
      await this.page.waitForFunction(`performance.getEntriesByName('${mark}').length > 0`);
    }
  }

  /** Runs the palette's command with exactly this title, such as "Greenroom: New Session". */
  async runCommand(title: string): Promise<void> {
    await this.choose(`>${title}`, title);
  }

  /** Waits until the palette lists the `listed` commands of Greenroom, and none of the `hidden` ones. */
  async paletteHas({ listed, hidden }: { listed: string[]; hidden: string[] }): Promise<void> {
    for (const title of [...listed, ...hidden]) {
      await until(`"${title}" to be ${listed.includes(title) ? 'in' : 'out of'} the palette`, async () => {
        await this.page.keyboard.press('F1');
        await this.type(`>Greenroom: ${title}`, { enter: false });
        await this.rows().first().waitFor();
        const isListed = await this.row(`Greenroom: ${title}`)
          .waitFor({ timeout: 1500 })
          .then(
            () => true,
            () => false,
          );
        await this.page.keyboard.press('Escape');
        return isListed === listed.includes(title);
      });
    }
  }

  /** Opens a file of the workspace by its relative path. */
  async openFile(file: string): Promise<void> {
    const name = path.posix.basename(file);
    await this.choose(file, name);
    await this.page.locator('.editor-group-container.active .tab.active', { hasText: name }).waitFor();
  }

  /** Picks the item with this label in the open quick pick: the exact match, else the first that contains it. */
  async pick(label: string | RegExp): Promise<void> {
    const containing = this.rows().filter({ hasText: label });
    await containing.first().waitFor();
    const exact = typeof label === 'string' && (await this.row(label).isVisible());
    await (exact ? this.row(label) : containing.first()).click();
  }

  /** Replaces the text of the open quick input and presses Enter. `prompt` first waits for the box that says so. */
  async type(
    text: string,
    { prompt, enter = true }: { prompt?: string | RegExp; enter?: boolean } = {},
  ): Promise<void> {
    const box = this.page.locator('.quick-input-widget', { hasText: prompt }).locator('.quick-input-box input');
    await box.fill(text);
    if (enter) await box.press('Enter');
  }

  /** Reloads the window, which also starts a new extension host. */
  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent('load'), this.runCommand('Developer: Reload Window')]);
    await this.ready();
  }

  /** Switches the colour theme. */
  async setTheme(theme: Theme): Promise<void> {
    await this.runCommand('Preferences: Color Theme');
    await this.type(themes[theme].label, { enter: false });
    await this.pick(themes[theme].label);
    await this.themeShown(theme);
  }

  /** Waits until the window is drawn in `theme`. */
  async themeShown(theme: Theme): Promise<void> {
    await this.page.locator(`.monaco-workbench.${themes[theme].className}[class*="theme-defaults"]`).waitFor();
  }

  /** The page inside a visible webview; with `selector`, the one that holds it. Ask again after a reload. */
  async webview(selector = 'body > :not(script)', besides?: Frame): Promise<Frame> {
    return until(`a webview that holds ${selector}`, async () => {
      for (const frame of this.page.frames()) {
        if (frame !== besides && (await isWebviewWith(frame, selector))) return frame;
      }
      return undefined;
    });
  }

  /** The messages of the notifications on screen now. */
  async notifications(): Promise<string[]> {
    return this.page.locator('.notification-list-item-message:visible').allInnerTexts();
  }

  /** Waits for a notification that contains `text`, and returns it so that its buttons can be clicked. */
  async notification(text: string | RegExp): Promise<Locator> {
    const item = this.page.locator('.notification-list-item:visible', { hasText: text }).first();
    await item.waitFor();
    return item;
  }

  /** Saves a picture of the window in .cache/screenshots/, except in CI, where nobody looks at it. */
  async screenshot(name: string): Promise<void> {
    if (process.env.CI !== 'true') await this.page.screenshot({ path: screenshotFile(name) });
  }

  /** The palette lists what exists when it opens, and closes when a view takes focus, so it is opened until it works. */
  private async choose(query: string, label: string): Promise<void> {
    let timeout = 0;
    await until(`"${label}" in the palette`, async () => {
      timeout += 3000;
      try {
        await this.page.keyboard.press('F1');
        await this.page.locator('.quick-input-box input[aria-label*="command" i]:focus').waitFor({ timeout });
        await this.page.locator('.quick-input-box input').fill(query, { timeout });
        return await this.row(label).evaluate(clickIfShown, undefined, { timeout });
      } catch (error) {
        if ((error as Error).name !== 'TimeoutError') throw error;
        if (await this.page.locator('.quick-input-widget').isVisible()) await this.page.keyboard.press('Escape');
        return false;
      }
    });
  }

  private rows(): Locator {
    return this.page.locator('.quick-input-list .monaco-list-row:visible');
  }

  private row(label: string): Locator {
    const exactly = new RegExp(`^\\s*${label.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')}\\s*$`);
    return this.rows()
      .filter({ has: this.page.locator('.label-name', { hasText: exactly }) })
      .first();
  }
}

/** Runs in the page as one step, so that it is known whether the click happened, and a retry never repeats a command. */
function clickIfShown(row: { checkVisibility(): boolean; click(): void }): boolean {
  if (!row.checkVisibility()) return false;
  row.click();
  return true;
}

/** A webview is two nested frames: the editor's own, and inside it the extension's page. */
async function isWebviewWith(frame: Frame, selector: string): Promise<boolean> {
  const outer = frame.parentFrame();
  if (!outer?.parentFrame()) return false;
  try {
    const [page, view] = await Promise.all([frame.frameElement(), outer.frameElement()]);
    const isShown = (await page.getAttribute('id')) === 'active-frame' && (await view.isVisible());
    return isShown && (await frame.locator(selector).count()) > 0;
  } catch {
    // The editor replaces these frames while it loads them.
    return false;
  }
}
