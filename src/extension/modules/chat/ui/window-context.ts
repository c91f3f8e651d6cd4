import type * as vscode from 'vscode';
import type { Prompt, WorkspaceEvent, WorkspaceInfo, WorkspaceInWorker } from '../backend';

/** Whether this window has a workspace to show. An untrusted one can only be browsed. */
export type WindowState =
  | { readonly kind: 'opening' }
  | { readonly kind: 'unavailable'; readonly reason: string }
  | {
      readonly kind: 'open';
      readonly workspace: WorkspaceInWorker;
      readonly trusted: boolean;
      readonly info: WorkspaceInfo;
    };

/** What the views of one editor window share. */
export interface WindowContext {
  readonly extensionUri: vscode.Uri;
  readonly log: vscode.LogOutputChannel;
  /** The editor's storage for this workspace, which outlives a reload. */
  readonly memory: vscode.Memento;
  readonly state: WindowState;
  /** The session that this window shows, remembered over a reload. Undefined is a new, empty chat. */
  readonly session: string | undefined;
  /** Undefined until a model is chosen. */
  readonly modelLabel: string | undefined;
  /** `state`, `session` or `modelLabel` changed. */
  readonly onDidChange: vscode.Event<void>;
  readonly onDidReceive: vscode.Event<WorkspaceEvent>;
  select(session: string | undefined): void;
  /**
   * Sends to the shown session, which is made if there is none. It steers a run under way, and asks for a model if none
   * is chosen. True once the message is stored; false, after telling the user why, if it was not. The run goes on in
   * the background.
   */
  send(prompt: Prompt): Promise<boolean>;
  /** Has a run take up an answer at one of a top-level session's gates: the run under way, or else a new one. */
  actOnAnswer(session: string): Promise<void>;
}
