/* Runs a program that never ends, on a Windows without PowerShell and taskkill. It can exit only once that has ended. */
import { runProcess } from '../../src/extension/modules/chat/backend/system/run-process';
import { makeFolder } from '../support/folders';

const env = { ...process.env };
process.env.SystemRoot = makeFolder();
void runProcess(
  { file: process.execPath, args: ['-e', 'setInterval(() => {}, 1000)'], cwd: process.cwd(), env: {} },
  { env, timeoutMs: 1, signal: new AbortController().signal, onOutput() {} },
).then(({ ended }) => process.send!(ended));
