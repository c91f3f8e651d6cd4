import { openWorkspace } from '../extension/modules/chat/backend';
import { runCli } from './program';
import { handleCtrlZ } from './suspend';

// Such warnings are about libraries that we bundle, so a user can do nothing about them.
process.noDeprecation = true;
handleCtrlZ();

const { stdin, stdout, stderr } = process;
void runCli(process.argv.slice(2), { stdin, stdout, stderr, openWorkspace }).then((exitCode) => {
  // Calling `process.exit` would cut off what a pipe has not taken yet.
  process.exitCode = exitCode;
});
