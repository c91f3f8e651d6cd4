import fs from 'node:fs';
import type { Page } from 'playwright-core';
import { screenshotFile } from './editor-window';

const openPages = new Set<Page>();

/** A journey's own clean-up closes its editor before the hook below learns of a failure, so closing takes a picture. */
let lastScreens: Buffer[] = [];

/** Has `page` photographed if a test fails while it is open. */
export function watchPage(page: Page): void {
  openPages.add(page);
  page.once('close', () => openPages.delete(page));
}

/** Photographs pages that are about to close, in case the current test turns out to have failed. */
export async function rememberScreens(pages: Page[]): Promise<void> {
  lastScreens.push(...(await capture(pages)));
}

async function capture(pages: Page[]): Promise<Buffer[]> {
  const results = await Promise.allSettled(pages.map((page) => page.screenshot({ timeout: 10_000 })));
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

beforeEach('forget the screens of earlier tests', () => {
  lastScreens = [];
});

afterEach('keep the screens of a failed test', async function () {
  if (this.currentTest?.state !== 'failed') return;
  for (const [index, screen] of [...lastScreens, ...(await capture([...openPages]))].entries()) {
    const file = screenshotFile(`failed-${index + 1}-${this.currentTest.fullTitle()}`);
    fs.writeFileSync(file, screen);
    console.log(`      The screen at this failure: ${file}`);
  }
});
