/* Measures one row, and writes its result to descriptor 3. Arguments: its name, the scale and the folder of fixtures. */
import fs from 'node:fs';
import { createRequire } from 'node:module';
import type { Result } from './report';
import { Setup } from './setup';

const [name, scale, fixtures] = process.argv.slice(2) as [string, string, string];
const row = createRequire(__filename)(`./rows/${name}`) as { measure(setup: Setup): Promise<Result> };

row.measure(new Setup(Number(scale), fixtures)).then(
  (result) => fs.writeFileSync(3, JSON.stringify(result)),
  (error: unknown) => {
    console.error(error);
    // What the row had opened would keep the process alive.
    process.exit(1);
  },
);
