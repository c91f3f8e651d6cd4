import { versionCommands } from '../history/artifact-commands';
import { decisionLogCommands } from '../history/decision-log-commands';
import { lookupCommands } from '../history/lookup-commands';
import { timeTravelCommands } from '../history/time-travel-commands';
import { gateCommands } from '../hive/gate-commands';
import { taskCommands } from '../hive/task-commands';
import { workflowCommands } from '../hive/workflow-commands';
import { projectCommands } from '../project/project-commands';
import { archiveCommands } from '../upkeep/archive-commands';
import { cleanupCommands } from '../upkeep/cleanup-commands';
import { checkpointCommands } from './checkpoint-commands';
import type { Commands } from './commands';
import { conflictCommands } from './conflict-commands';
import { contextCommands } from './context-commands';
import { decisionCommands } from './decision-commands';
import { flushCommands } from './flush-commands';
import { modelCommands } from './model-commands';
import { navigationCommands } from './navigation-commands';
import type { WindowParts } from './parts';
import { runCommands } from './run-commands';
import { sessionCommands } from './session-commands';
import { storeCommands } from './store-commands';
import { terminalCommands } from './terminal-commands';
import { verifyCommands } from './verify-commands';
import { walkthroughCommands } from './walkthrough-commands';

/** Every group of commands that the manifest declares. */
export function allCommands(parts: WindowParts): Commands[] {
  return [
    sessionCommands,
    runCommands,
    workflowCommands,
    taskCommands,
    gateCommands,
    modelCommands,
    contextCommands,
    navigationCommands,
    decisionCommands,
    conflictCommands,
    flushCommands,
    verifyCommands,
    terminalCommands,
    checkpointCommands,
    timeTravelCommands,
    lookupCommands,
    versionCommands,
    decisionLogCommands,
    projectCommands,
    archiveCommands,
    cleanupCommands,
    storeCommands,
    walkthroughCommands,
  ].map((group) => group(parts));
}
