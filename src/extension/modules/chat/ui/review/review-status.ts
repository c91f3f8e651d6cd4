import * as vscode from 'vscode';
import type { AgentView, ReviewView } from '../../backend';
import { reviewScheme } from '../files/uris';
import { DisposableOwner } from '../owner';
import { setContextKey } from '../set-key';
import type { EditorWindow } from '../window/editor-window';
import type { StagedChanges } from '../window/staged-changes';
import { oneLine } from '../wording';
import { progressOf, progressOfTask } from './review-progress';
import { verificationLooks } from './verification';

const mostTitleCharacters = 24;

/** "3 of 11 reviewed" in the status bar, for the session in focus, and the review's keys. A click takes the next step. */
export class ReviewStatus extends DisposableOwner {
  private readonly item = this.own(vscode.window.createStatusBarItem('review', vscode.StatusBarAlignment.Left));
  private readonly keys = this.own(vscode.window.createStatusBarItem('reviewKeys', vscode.StatusBarAlignment.Left, -1));
  private updates = 0;

  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
  ) {
    super();
    this.item.name = 'Greenroom Review';
    this.keys.name = 'Greenroom Review Keys';
    this.keys.text = keyHint();
    this.own(changes.onDidChange(() => this.update()));
    this.own(vscode.window.onDidChangeActiveTextEditor(() => this.update()));
  }

  private async update(): Promise<void> {
    const update = ++this.updates;
    const session = this.window.sessionInFocus;
    // The tree says why a review can't be read.
    const {
      review,
      agent,
      title = '',
    } = (session === undefined ? undefined : await this.read(session).catch(() => undefined)) ?? {};
    if (update !== this.updates) return;
    setContextKey('agentInFocus', agent !== undefined);
    this.showKeys(!agent && Boolean(review?.pending));
    const progress = review && (agent ? progressOfTask(review, agent) : progressOf(review));
    if (!progress || !vscode.workspace.isTrusted) {
      this.item.hide();
      return;
    }
    this.item.text = [
      `$(${progress.icon}) ${agent ? '' : `${shortTitle(title)}: `}${progress.text}`,
      review.verification && verificationLooks[review.verification.state].text,
    ]
      .filter(Boolean)
      .join(' · ');
    this.item.tooltip = [
      `Greenroom: ${progress.tooltip}`,
      `Session: ${title}`,
      review.lastStep && `Last step: ${review.lastStep}`,
    ]
      .filter(Boolean)
      .join('\n');
    this.item.command = {
      title: progress.tooltip,
      command: progress.command,
      arguments: [{ session, task: agent?.task }],
    };
    this.item.show();
  }

  private showKeys(canDecide: boolean): void {
    const inReview = vscode.window.activeTextEditor?.document.uri.scheme === reviewScheme;
    if (canDecide && inReview && vscode.workspace.isTrusted) this.keys.show();
    else this.keys.hide();
  }

  private async read(session: string): Promise<{ review: ReviewView; agent?: AgentView; title: string }> {
    const { sessions } = await this.window.workspace();
    const [review, { agent, title }] = await Promise.all([this.changes.get(session), sessions.get(session)]);
    return { review, agent, title };
  }
}

function shortTitle(title: string): string {
  const characters = Array.from(title);
  const cut = characters.length > mostTitleCharacters;
  return oneLine(
    cut
      ? `${characters
          .slice(0, mostTitleCharacters - 1)
          .join('')
          .trimEnd()}…`
      : title,
  );
}

/** A remote extension host can't tell what kind of machine has the keyboard. */
function keyHint(): string {
  const local = process.platform === 'darwin' ? 'Cmd' : 'Ctrl';
  const modifier = vscode.env.remoteName === undefined ? local : 'Ctrl/Cmd';
  return `$(keyboard) ${modifier}+Enter accepts, ${modifier}+Backspace rejects`;
}
