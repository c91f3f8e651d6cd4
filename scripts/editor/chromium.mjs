import { findOnPath, isProgram, run } from '../programs.mjs';

const macApplications = [
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

/** What to tell someone for whom `findChromium` found nothing. */
export const chromiumAdvice =
  process.platform === 'darwin' ? 'Run: brew install --cask google-chrome' : 'Run: sudo apt-get install chromium';

/** The browser named by CHROME_PATH, else an installed Chromium or Chrome, else undefined. */
export function findChromium() {
  return (
    process.env.CHROME_PATH ||
    (findOnPath('chromium', 'chromium-browser', 'google-chrome') ?? macApplications.find(isProgram))
  );
}

/** Like `findChromium`, but root gets Debian's Chromium installed. Nobody else is asked for a password. */
export async function ensureChromium() {
  if (!findChromium() && process.getuid?.() === 0 && findOnPath('apt-get')) {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    await run('apt-get', ['update', '-qq'], { env });
    await run('apt-get', ['install', '-qq', '--yes', '--no-install-recommends', 'chromium', 'fonts-dejavu-core'], {
      env,
    });
  }
  return findChromium();
}
