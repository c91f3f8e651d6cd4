import type { Action, PageMessage, TaskAction } from '../../extension/modules/chat/ui/chat/protocol';
import { button } from '../dom';

interface SavedState {
  readonly session: string;
  readonly bookmark: Bookmark;
}

declare function acquireVsCodeApi(): {
  postMessage(message: PageMessage): void;
  getState(): SavedState | undefined;
  setState(state: SavedState): void;
};

const editor = acquireVsCodeApi();

/** Tells the extension. */
export function post(message: PageMessage): void {
  editor.postMessage(message);
}

/** A click handler that asks the extension for `action`. */
export function act(action: Action): () => void {
  return () => post({ type: 'act', action });
}

/** Where the user was in `session`, if it is the one that the page showed last. */
export function loadBookmark(session: string): Bookmark | undefined {
  const saved = editor.getState();
  return saved?.session === session ? saved.bookmark : undefined;
}

/** Keeps the user's place while the view is hidden and over a reload. */
export function saveBookmark(session: string, bookmark: Bookmark): void {
  editor.setState({ session, bookmark });
}

/** A link to a task's card or to its changes. */
export function taskLink(action: TaskAction, task: string, label: string): HTMLButtonElement {
  return button('link', () => post({ type: 'act-on-task', action, task }), label);
}

/** A point in the conversation: a row, and how far its top lies below the top of the view. */
export interface Anchor {
  readonly id: string;
  readonly offset: number;
  /** The place in the session around which the row can be read again. */
  readonly near?: string;
}

/** What it takes to show a conversation as the user left it. */
interface Bookmark {
  /** Absent at the end. */
  readonly anchor?: Anchor;
  readonly unfolded: readonly string[];
}
