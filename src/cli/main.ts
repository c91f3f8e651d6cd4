import { openWorkspace, suspendOutsideLocks } from '../extension/modules/chat/backend';
import { runCli } from './program';

// Such warnings are about libraries that we bundle, so a user can do nothing about them.
// The property is read-only if Node was started with --no-deprecation.
if (process.noDeprecation !== true) process.noDeprecation = true;
handleCtrlZ();

const { stdin, stdout, stderr } = process;
void runCli(process.argv.slice(2), { stdin, stdout, stderr, openWorkspace }).then((exitCode) => {
  // Calling `process.exit` would cut off what a pipe has not taken yet.
  process.exitCode = exitCode;
});

/** Has Ctrl+Z stop this process only once it has let go of the store, which every window would otherwise wait for. */
function handleCtrlZ(): void {
  if (process.platform === 'win32') return;
  let resumed = new AbortController();
  const stop = (): void => {
    // With no listener the signal has its usual effect, and `kill` returns when the process is continued.
    process.off('SIGTSTP', onCtrlZ);
    process.kill(process.pid, 'SIGTSTP');
    process.on('SIGTSTP', onCtrlZ);
  };
  const onCtrlZ = (): void => void suspendOutsideLocks(stop, resumed.signal);
  process.on('SIGTSTP', onCtrlZ);
  // A wrapper such as npx stops at once, so the user can type `fg` before this process has stopped.
  process.on('SIGCONT', () => {
    resumed.abort();
    resumed = new AbortController();
  });
}
