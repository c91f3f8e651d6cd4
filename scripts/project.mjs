import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** The checkout's top folder. */
export const root = path.dirname(path.dirname(fileURLToPath(import.meta.url)));

/** Calls `main` if the module at `url` is the one that Node was started with, and prints a failure plainly. */
export function runAsScript(url, main) {
  const started = process.argv[1];
  if (!started || !fs.existsSync(started) || fs.realpathSync(started) !== fileURLToPath(url)) return;
  main().catch((error) => {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  });
}
