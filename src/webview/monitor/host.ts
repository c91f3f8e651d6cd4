import type { PageMessage } from '../../extension/modules/chat/ui/tasks/protocol';

/** What outlives the page, which is thrown away while it is hidden and at a reload. */
interface SavedState {
  readonly session?: string;
  readonly scroll: number;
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

/** What was saved last. */
export function saved(): SavedState {
  return editor.getState() ?? { scroll: 0 };
}

/** Replaces some of the saved state. */
export function save(change: Partial<SavedState>): void {
  editor.setState({ ...saved(), ...change });
}
