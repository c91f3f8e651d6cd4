import { installPackages } from '../debian-packages.mjs';
import { findOnPath, isProgram } from '../programs.mjs';

/** Chromium without its own windows, which drives an editor with less work than the whole browser. */
const headlessShell = 'chromium-headless-shell';

const macApplications = [
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

/** What to tell someone for whom `findChromium` found nothing. */
export const chromiumAdvice =
  process.platform === 'darwin'
    ? 'Run: brew install --cask google-chrome'
    : `Install Chromium or Chrome. On Debian, run: sudo apt-get install ${headlessShell}`;

/** The browser named by CHROME_PATH, else an installed Chromium or Chrome, else undefined. */
export function findChromium() {
  return (
    process.env.CHROME_PATH ||
    (findOnPath(headlessShell, 'chromium', 'chromium-browser', 'google-chrome') ?? macApplications.find(isProgram))
  );
}

/** Like `findChromium`, but root gets Debian's Chromium installed. */
export async function ensureChromium() {
  if (!findChromium()) await installPackages(headlessShell, 'fonts-dejavu-core');
  return findChromium();
}
