import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { npmCommand, run } from '../../scripts/programs.mjs';
import { root } from '../../scripts/project.mjs';
import type { Setup } from '../setup';

/** A folder with this project's files at `commit`, and the packages that they had then. */
export async function checkoutOf(setup: Setup, commit: string): Promise<string> {
  const checkoutIn = (fixture: string): string => path.join(fixture, 'checkout');
  return checkoutIn(
    await setup.fixture(`commit-${commit}`, async (fixture) => {
      const cwd = checkoutIn(fixture);
      execFileSync('git', ['clone', '--quiet', '--no-checkout', root, cwd]);
      execFileSync('git', ['checkout', '--quiet', '--detach', commit], { cwd });
      await run(...npmCommand(['ci', '--ignore-scripts', '--include=dev', '--silent']), { cwd });
    }),
  );
}
