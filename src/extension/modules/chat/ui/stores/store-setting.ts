import * as vscode from 'vscode';
import type { WindowState } from '../window-context';

/** The setting that names one store for all of the user's workspaces. */
export const storeSettingName = 'greenroom.store';

/** Undefined if it is empty. It has application scope, so no project can send its history elsewhere. */
export function storeSetting(): string | undefined {
  const value = vscode.workspace.getConfiguration().get(storeSettingName);
  return typeof value === 'string' && value.trim() !== '' ? value : undefined;
}

/** Tells whether the window's history is in memory, and ends with the window. */
export function keepsNothing(state: WindowState): boolean {
  return state.kind === 'open' && state.info.inMemory;
}
