import * as vscode from 'vscode';
import type { ChatView } from './chat/chat-view';
import type { DecisionsTree } from './history/decisions-tree';
import { reportError } from './notifications';
import { targetOf, type Picker, type Target } from './picker';
import type { CommitMessages } from './review/flush/commit-messages';
import type { HandMerges } from './review/hand-merges';
import type { ReviewDocuments } from './review/review-documents';
import type { ReviewWalk } from './review/review-walk';
import type { StagedChanges } from './review/staged-changes';
import type { Runner } from './sessions/runner';
import type { SessionsTree } from './sessions/sessions-tree';
import type { StagedTerminals } from './sessions/staged-terminals';
import type { MonitorPanel } from './tasks/monitor-panel';
import type { TaskCards } from './tasks/task-cards';
import type { EditorWindow } from './window';

/** The parts of a window that commands work with. */
export interface WindowParts {
  readonly window: EditorWindow;
  readonly runner: Runner;
  readonly changes: StagedChanges;
  readonly picker: Picker;
  readonly tree: SessionsTree;
  readonly decisions: DecisionsTree;
  readonly chat: ChatView;
  readonly monitor: MonitorPanel;
  readonly cards: TaskCards;
  readonly documents: ReviewDocuments;
  readonly walk: ReviewWalk;
  readonly merges: HandMerges;
  readonly messages: CommitMessages;
  readonly terminals: StagedTerminals;
  /** Shows what the last check printed. */
  readonly checkOutput: vscode.OutputChannel;
}

/** A group of commands, by their names without `greenroom.`. */
export type Commands = Record<string, (target: Target) => unknown>;

/** Registers every command of `groups`. A command that fails tells the user why. */
export function registerCommands(
  groups: readonly ((parts: WindowParts) => Commands)[],
  parts: WindowParts,
): vscode.Disposable {
  const registrations = groups
    .flatMap((group) => Object.entries(group(parts)))
    .map(([name, command]) =>
      vscode.commands.registerCommand(`greenroom.${name}`, async (...args: unknown[]) => {
        try {
          await command(targetOf(args));
        } catch (error) {
          reportError(parts.window.log, error);
        }
      }),
    );
  return vscode.Disposable.from(...registrations);
}
