import type * as vscode from 'vscode';
import type { ChatView } from '../chat/chat-view';
import type { DecisionsTree } from '../history/decisions-tree';
import type { TaskCards } from '../hive/task-cards';
import type { MonitorPanel } from '../monitor/monitor-panel';
import type { HandMerges } from '../review/hand-merges';
import type { ReviewDocuments } from '../review/review-documents';
import type { ReviewWalk } from '../review/review-walk';
import type { StagedTerminals } from '../terminals/staged-terminals';
import type { SessionsTree } from '../tree/sessions-tree';
import type { EditorWindow } from '../window/editor-window';
import type { StagedChanges } from '../window/staged-changes';
import type { Picker } from './picker';

/** The parts of a window that commands work with. */
export interface WindowParts {
  readonly window: EditorWindow;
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
  readonly terminals: StagedTerminals;
  /** Shows what the last check printed. */
  readonly checkOutput: vscode.OutputChannel;
}
