/* Runs the benchmark. Usage: npm run bench -- [NAME…] [--scale FRACTION] [--runs N] [--keep FOLDER] */
import path from 'node:path';
import { ensureDependencies } from '../scripts/dependencies.mjs';
import { run } from '../scripts/programs.mjs';
import { root, runAsScript } from '../scripts/project.mjs';

runAsScript(import.meta.url, async () => {
  await ensureDependencies();
  const args = ['--require', 'tsx/cjs', path.join(root, 'bench/main.ts'), ...process.argv.slice(2)];
  await run(process.execPath, args, { cwd: root });
});
