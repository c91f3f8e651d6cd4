/* A thread that runs one command, says so, and waits to be ended. */
import { parentPort } from 'node:worker_threads';
import { runProcess } from '../../../../src/extension/modules/chat/backend/system/run-process';

parentPort!.on('message', () => undefined);
void runProcess(
  { file: 'true', args: [], cwd: '/', env: {} },
  { env: process.env, timeoutMs: Infinity, signal: new AbortController().signal, onOutput: () => undefined },
).then(() => setTimeout(() => parentPort!.postMessage('ran')));
