/* What the `greenroom` command runs first. It loads main.ts, which is a bundle of its own, with its compiled code. */
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { loadBundle, startStoreThreadEarly } from '../extension/modules/chat/backend';

/** Those that take long to compile, of the modules that a run needs. */
const nodeModules = [
  'assert',
  'child_process',
  'crypto',
  'dns',
  'fs/promises',
  'http',
  'readline',
  'stream/web',
  'tls',
];

startStoreThreadEarly();
// Node's own compiled code holds only for V8's default flags, so its modules are loaded before one changes.
for (const name of nodeModules) process.getBuiltinModule(name);
// Optimising SQLite and the HTTP parser takes more processor time than all the rest of a command, and an exit waits for it.
setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
loadBundle(join(__dirname, 'cli-main.js'));
