/* A process that runs the command line it is given, and reports its output, until it is killed. */
import { runProcess } from '../../../../src/extension/modules/chat/backend/system/run-process';
import { shellArgv } from '../../../../src/extension/modules/chat/backend/system/shells';

const [file, ...args] = shellArgv(process.argv[2]!);
void runProcess(
  { file: file!, args, cwd: process.cwd(), env: {} },
  {
    env: process.env,
    timeoutMs: Infinity,
    signal: new AbortController().signal,
    onOutput: (bytes) => process.send!(bytes.toString()),
  },
);
