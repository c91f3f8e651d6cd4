import * as vscode from 'vscode';
import { markedAndPending, marksInWords } from '../../../../../shared/marks';
import { visibleCommand } from '../../../../../shared/visible';
import { counted } from '../../../../../shared/wording';
import type { ReviewView } from '../../backend';

/** A dialog does not scroll. */
const mostNamed = 15;

/** Names the marked files that accepting all of `review` would take in. True if there are none, or the user goes on. */
export async function mayAcceptMarked(session: string, review: ReviewView, button: string): Promise<boolean> {
  const marked = markedAndPending(review.files);
  const [first] = marked;
  if (!first) return true;
  const lines = marked.slice(0, mostNamed).map(({ path, marks }) => visibleCommand(`${path}: ${marksInWords(marks)}`));
  if (marked.length > mostNamed) lines.push(`and ${marked.length - mostNamed} more, which the sidebar marks`);
  const question = `Accept ${counted(marked.length, 'marked file')} along with the rest?`;
  const options = { modal: true, detail: lines.join('\n') };
  const choice = await vscode.window.showWarningMessage(question, options, button, 'Review');
  if (choice === 'Review') await vscode.commands.executeCommand('greenroom.openChange', { session, path: first.path });
  return choice === button;
}
