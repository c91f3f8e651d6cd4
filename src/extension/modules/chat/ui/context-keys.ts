import * as vscode from 'vscode';

/** Sets a key that the manifest's `when` clauses read as `greenroom.<name>`. */
export function setContextKey(name: string, value: string | boolean): void {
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
export function completeStep(step: 'demo' | 'ask' | 'review' | 'flush'): void {
  setContextKey(`completed.${step}`, true);
}
