import { createRequire } from 'node:module';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from '../../scripts/project.mjs';
import type * as LargeWorkspaces from '../editor/large-workspace';
import { inEditor, install, markOf, type ProbedEditor } from '../editor/probed-editor';
import type { Figure } from '../measure';
import { checkoutOf } from '../peers/earlier-commit';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';

/** Version 0.1.0, to which the targets refer. */
const EARLIER_COMMIT = 'cc74534';
const LAUNCHES = 3;
const SETTLE_MS = 3000;
const AT_MOST = 0.333;

interface Times {
  readonly sidebar: number;
  readonly picker: number;
}

interface Contender {
  readonly name: string;
  readonly launch: () => Promise<Times>;
  readonly launches: Times[];
}

/** Launches the editor on a large workspace, with this checkout and with an earlier commit in turns. */
export async function measure(setup: Setup): Promise<Result> {
  const sizes = { sessions: setup.scaled(1000), messages: setup.scaled(10_000), files: setup.scaled(500) };
  const contenderIn = async (name: string, checkout: string, own: Setup): Promise<Contender> => {
    // Each writes its history itself, in its own format.
    const source = path.join(checkout, 'bench/editor/large-workspace.ts');
    const { largeWorkspace } = createRequire(__filename)(source) as typeof LargeWorkspaces;
    const { extensions } = await install(checkout);
    const launch = async (): Promise<Times> =>
      inEditor({ extensions, workspace: await largeWorkspace(own, sizes), settings: {} }, time);
    return { name, launch, launches: [] };
  };
  const contenders = [
    await contenderIn('now', root, setup),
    await contenderIn(EARLIER_COMMIT, await checkoutOf(setup, EARLIER_COMMIT), setup.within(EARLIER_COMMIT)),
  ] as const;
  for (let round = 0; round <= LAUNCHES; round++) {
    for (const { launch, launches } of contenders) launches.push(await launch());
  }

  const figuresOf = (label: string, samples: (launches: Times[]) => number[]): [Figure, Figure] => {
    const figureOf = ({ name, launches }: Contender): Figure => ({
      name: `${label}: ${name}`,
      syncs: '',
      unit: 'ms',
      samples: samples(launches),
    });
    return [figureOf(contenders[0]), figureOf(contenders[1])];
  };
  const first = figuresOf('sidebar, just installed', (all) => all.slice(0, 1).map(({ sidebar }) => sidebar));
  const sidebar = figuresOf('sidebar', (all) => all.slice(1).map(({ sidebar }) => sidebar));
  const picker = figuresOf('picker', (all) => all.slice(1).map(({ picker }) => picker));
  return {
    work: `From activation until the sidebar shows ${shown(sizes.sessions)} sessions, and the session picker`,
    figures: [...sidebar, ...picker, ...first],
    findings: [ratio(...sidebar, { atMost: AT_MOST }), ratio(...picker, { atMost: AT_MOST })],
  };
}

async function time(editor: ProbedEditor): Promise<Times> {
  const { page } = editor.window;
  // The page looks at each frame. Waiting for a locator would look ever more seldom, down to twice a second.
  const timeOf = async (selector: string): Promise<number> => {
    const found = await page.waitForFunction(`document.querySelector(${JSON.stringify(selector)}) && Date.now()`);
    return Number(await found.jsonValue());
  };

  await page.getByRole('tab', { name: 'Greenroom' }).click();
  const listed = await timeOf('[role="tree"][aria-label="Sessions"] [role="treeitem"]');
  const loading = markOf(await editor.seen(), 'willLoadExtensionCode');

  // The picker is timed in a window that has finished starting.
  await sleep(SETTLE_MS);
  await page.keyboard.press('F1');
  await page.keyboard.insertText('Greenroom: Open Session');
  await page.locator('.quick-input-list .focused', { hasText: 'Greenroom: Open Session' }).waitFor();
  const asked = Date.now();
  await page.keyboard.press('Enter');
  const offered = await timeOf('.quick-input-widget:has([placeholder^="Open which session"]) .monaco-list-row');
  return { sidebar: listed - loading, picker: offered - asked };
}
