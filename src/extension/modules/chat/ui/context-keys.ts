import * as vscode from 'vscode';

/**
 * The keys that the manifest's `when` clauses read as `greenroom.<name>`. A key that hides commands names what is
 * lacking. No key is set before the extension runs, so until then those commands are listed, and explain themselves.
 */
interface ContextKeys extends Record<`completed.${WalkthroughStep}`, true> {
  state: 'opening' | 'unavailable' | 'open';
  noFolder: boolean;
  /** There is no folder, or it is in Restricted Mode. A store that does not open sets neither key. */
  noTrustedFolder: boolean;
  noSessions: boolean;
  /** Leaves out what workers have staged. The manifest lists the commands for that by `agentInFocus`. */
  nothingStaged: boolean;
  /** The shown session has no tasks, and is no worker or reviewer. */
  noTasks: boolean;
  noTaskGate: boolean;
  noDecisions: boolean;
  decisionsFiltered: boolean;
  /** The session in focus is a worker's or a reviewer's. */
  agentInFocus: boolean;
  /** The session in focus has comments that Send Comments would send. */
  unsentComments: boolean;
  hasLostHistory: boolean;
  hasSensitiveSettings: boolean;
}

type WalkthroughStep = 'demo' | 'ask' | 'review' | 'flush';

/** Sets one of the keys. */
export function setContextKey<Name extends keyof ContextKeys>(name: Name, value: ContextKeys[Name]): void {
  void vscode.commands.executeCommand('setContext', `greenroom.${name}`, value);
}

/**
 * Makes the editor read the extensions' walkthroughs, which it puts off until one is used. Until then it ticks no step,
 * and opens its own in place of ours. Unticking a step that doesn't exist is a use that shows nothing, and then fails.
 * The command is undocumented. In an editor without it, this fails just the same, and nothing else depends on it.
 */
export function loadWalkthrough(): void {
  vscode.commands.executeCommand('welcome.markStepIncomplete', 'greenroom.none').then(undefined, () => undefined);
}

/**
 * Ticks a step of the walkthrough. Its own `onCommand` event would also count a command that was refused, and would
 * miss one that the chat or a notification runs.
 */
export function completeStep(step: WalkthroughStep): void {
  setContextKey(`completed.${step}`, true);
}
