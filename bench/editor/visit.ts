import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import { until } from '../../test/editor/harness/until';
import { ChatPage } from '../../test/editor/journeys/chat-page';
import { ReviewPage } from '../../test/editor/journeys/review-page';
import { shown } from '../report';
import { LARGE_SESSION, LONG_FILE_LINES, type Sizes } from './large-workspace';
import type { ProbedEditor } from './probed-editor';

const IDLE_MS = 2000;
const MESSAGES_BACK = 600;
const PAGES_OF_SESSIONS = 3;
const HUNKS = 4;
const GLANCE_MS = 400;

/** By name, in order. */
export type Stages = Record<string, () => Promise<unknown>>;

/** What a user does in a large workspace. Each stage goes on from the last, and ends when its result is on screen. */
export class Visit {
  /** How much was drawn, against how much there is. */
  readonly drawn: string[] = [];
  private readonly review: ReviewPage;
  private readonly tree: Locator;

  constructor(
    private readonly editor: ProbedEditor,
    private readonly sizes: Sizes,
  ) {
    this.review = new ReviewPage(editor.window);
    this.tree = editor.window.page.getByRole('tree', { name: 'Sessions' });
  }

  /** Stages in which Greenroom has nothing to do, to compare the others with. They follow `openSidebar`. */
  readonly baselines: Stages = {
    idle: () => sleep(IDLE_MS),
    'opening the long file as plain text': () => this.openPlainFile(),
  };

  readonly stages: Stages = {
    'paging through the sessions': () => this.pageSessions(),
    'opening the large session': () => this.openSession(),
    'scrolling back through its chat': () => this.scrollBack(),
    'opening the review': () => this.openReview(),
    'stepping and accepting': () => this.acceptHunks(),
    'opening the multi-file diff': () => this.openOverview(),
    'accepting all and flushing': () => this.flush(),
    'a run in a new session': () => this.runAgent(),
  };

  async openSidebar(): Promise<void> {
    await this.editor.window.page.getByRole('tab', { name: 'Greenroom' }).click();
    await this.tree.getByRole('treeitem').first().waitFor();
  }

  private async openPlainFile(): Promise<void> {
    await this.editor.window.openFile('src/part000/file000.ts');
    await this.review.line('legacy').first().waitFor();
    await this.editor.window.runCommand('View: Close Editor');
  }

  private async pageSessions(): Promise<void> {
    const rows = this.tree.getByRole('treeitem');
    const listed = async (): Promise<number> => Number(await rows.first().getAttribute('aria-setsize'));
    this.drawn.push(
      `tree: ${await listed()} items, ${await rows.count()} of them drawn, for ${shown(this.sizes.sessions)} sessions`,
    );
    for (let pages = 1; pages < PAGES_OF_SESSIONS && (await listed()) < this.sizes.sessions; pages++) {
      const before = await listed();
      await this.tree.press('End');
      await this.review.row('Show More').click();
      await until('more sessions', async () => (await listed()) > before);
    }
    await this.tree.press('Home');
  }

  private async openSession(): Promise<void> {
    await this.review.row(LARGE_SESSION).click();
    const chat = await ChatPage.find(this.editor.window.page);
    await chat.transcript.locator('.row').first().waitFor();
    const items = await this.review.row('file000.ts').getAttribute('aria-setsize');
    this.drawn.push(`tree: ${items} items under the session, for ${shown(this.sizes.files)} staged files`);
  }

  private async scrollBack(): Promise<void> {
    const { transcript } = await ChatPage.find(this.editor.window.page);
    const rows = transcript.locator('.row');
    const back = Math.min(MESSAGES_BACK, this.sizes.messages / 2);
    const counts = [await rows.count()];
    await until(`the message ${back} back`, async () => {
      await transcript.evaluate((scroller) => (scroller.scrollTop = 0));
      counts.push(await rows.count());
      const first = /Message (\d+)\./.exec((await rows.first().textContent()) ?? '')?.[1];
      return Number(first) <= this.sizes.messages - back;
    });
    const most = `at most ${Math.max(...counts)} on the way ${back} back`;
    this.drawn.push(`chat: ${counts[0]} rows at first and ${most}, for ${shown(this.sizes.messages)} messages`);
  }

  private async openReview(): Promise<void> {
    await this.editor.window.runCommand('Greenroom: Review Staged Changes');
    await this.review.lenses('Accept').first().waitFor();
    const margins = await this.editor.window.page.evaluate<number>(countMargins);
    const documents = `${await this.documents('greenroom-review')} document for ${shown(this.sizes.files)} files`;
    this.drawn.push(`review: ${documents}, with margins on ${margins} of its ${shown(LONG_FILE_LINES)} lines`);
  }

  private async acceptHunks(): Promise<void> {
    const { keyboard } = this.editor.window.page;
    const reviewed = async (): Promise<number> =>
      Number(/(\d+) of /.exec(await this.review.status('reviewed').innerText())?.[1]);
    // Greenroom drops a decision that comes hard upon another.
    await until(`${HUNKS} accepted hunks`, async () => {
      for (const key of ['Alt+ArrowDown', 'ControlOrMeta+Enter']) await keyboard.press(key, { delay: GLANCE_MS });
      return (await reviewed()) >= HUNKS;
    });
  }

  private async openOverview(): Promise<void> {
    await this.editor.window.runCommand('Greenroom: Open Multi-File Diff');
    await this.review.line('modern').and(this.review.editor.locator('.multiDiffEntry *')).first().waitFor();
    const diffs = `${await this.review.editor.locator('.multiDiffEntry').count()} diffs drawn`;
    const documents = `${shown(await this.documents('greenroom'))} documents open`;
    this.drawn.push(`the editor's multi-file diff: ${diffs} and ${documents}, for ${shown(this.sizes.files)} files`);
  }

  private async flush(): Promise<void> {
    await this.editor.window.runCommand('Greenroom: Accept All and Flush');
    await this.editor.window.notification(`Flushed ${this.sizes.files} files`);
    await this.review.row('file000.ts').waitFor({ state: 'detached' });
  }

  private async runAgent(): Promise<void> {
    await this.editor.window.runCommand('Greenroom: New Session');
    const chat = await ChatPage.find(this.editor.window.page);
    await chat.transcript.locator('.row').first().waitFor({ state: 'detached' });
    await chat.send('Take some notes.');
    await chat.waitForText(/^Done\.$/);
    await chat.waitForStatus('completed');
  }

  private async documents(scheme: string): Promise<number> {
    return (await this.editor.seen()).documents.filter((each) => each === scheme).length;
  }
}

/** Runs in the page. The editor makes a style rule for each line's margin. */
const countMargins = `[...document.styleSheets]
  .flatMap((sheet) => [...sheet.cssRules])
  .filter((rule) => /TextEditorDecorationType.*::before/.test(rule.selectorText) && rule.style.content).length`;
