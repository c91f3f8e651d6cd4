import { checkpointCommands } from './checkpoint-commands';
import type { Commands } from './commands';
import { conflictCommands } from './conflict-commands';
import { contextCommands } from './context-commands';
import { decisionCommands } from './decision-commands';
import { flushCommands } from './flush-commands';
import { modelCommands } from './model-commands';
import { navigationCommands } from './navigation-commands';
import type { Parts } from './parts';
import { runCommands } from './run-commands';
import { sessionCommands } from './session-commands';
import { storeCommands } from './store-commands';
import { terminalCommands } from './terminal-commands';
import { verifyCommands } from './verify-commands';

/** Every group of commands that the manifest declares. */
export function allCommands(parts: Parts): Commands[] {
  return [
    sessionCommands,
    runCommands,
    modelCommands,
    contextCommands,
    navigationCommands,
    decisionCommands,
    conflictCommands,
    flushCommands,
    verifyCommands,
    terminalCommands,
    checkpointCommands,
    storeCommands,
  ].map((group) => group(parts));
}
