import * as vscode from 'vscode';
import { counted, shortened } from '../../../../../shared/wording';
import type { AgentView, ReviewView, VerificationView } from '../../backend';
import { setContextKey } from '../context-keys';
import { DisposableOwner } from '../disposable-owner';
import { oneLine } from '../row-text';
import { setCommand } from '../status-bar';
import type { EditorWindow } from '../window';
import type { StagedChanges } from './staged-changes';
import { reviewScheme } from './uris';

const mostTitleCharacters = 24;

/** How each state of a check is shown. */
export const verificationLooks = {
  passed: { text: 'Verify passed', icon: 'pass', color: 'testing.iconPassed' },
  failed: { text: 'Verify failed', icon: 'error', color: 'testing.iconFailed' },
  'out-of-date': { text: 'Verify out of date', icon: 'history', color: 'testing.iconQueued' },
} as const satisfies Record<VerificationView['state'], object>;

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
    const read = session === undefined ? undefined : await this.read(session).catch(() => undefined);
    const { review, agent, title = '' } = read ?? {};
    if (update !== this.updates) return;
    setContextKey('agentInFocus', agent !== undefined);
    this.showKeys(!agent && Boolean(review?.pending));
    const progress = review && (agent ? progressOfTask(review, agent) : progressOf(review));
    if (!progress || !vscode.workspace.isTrusted) {
      this.item.hide();
      return;
    }
    this.item.text = [
      `$(${progress.icon}) ${agent ? '' : `${oneLine(shortened(title, mostTitleCharacters))}: `}${progress.text}`,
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
    setCommand(this.item, {
      title: progress.tooltip,
      command: progress.command,
      arguments: [{ session, task: agent?.task }],
    });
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

/** A remote extension host can't tell what kind of machine has the keyboard. */
function keyHint(): string {
  const local = process.platform === 'darwin' ? 'Cmd' : 'Ctrl';
  const modifier = vscode.env.remoteName === undefined ? local : 'Ctrl/Cmd';
  return `$(keyboard) With ${modifier}: Enter accepts, Backspace rejects, / comments`;
}

/** How far a review has come, and the command that takes it further. */
export interface ReviewProgress {
  readonly icon: string;
  readonly text: string;
  readonly tooltip: string;
  readonly command:
    | 'greenroom.reviewChanges'
    | 'greenroom.resolveConflict'
    | 'greenroom.findBreakingChange'
    | 'greenroom.flush'
    | 'greenroom.openTask';
}

/** What the status bar says about an agent's changes, which are approved with their task and never flushed. */
function progressOfTask({ pending }: ReviewView, { task }: AgentView): ReviewProgress {
  const text = `Task ${task} · ${counted(pending, 'change')}`;
  return { icon: 'tasklist', text, tooltip: 'Open Task', command: 'greenroom.openTask' };
}

/** What the status bar says about `review`. Undefined with nothing staged. */
function progressOf({ files, pending, accepted, rejected, verification }: ReviewView): ReviewProgress | undefined {
  if (files.length === 0) return undefined;
  const text = `${accepted + rejected} of ${accepted + rejected + pending} reviewed`;
  const conflicts = files.filter((file) => file.conflict !== undefined).length;
  if (conflicts > 0) {
    const withConflicts = `${text} · ${counted(conflicts, 'conflict')}`;
    return { icon: 'warning', text: withConflicts, tooltip: 'Resolve Conflict', command: 'greenroom.resolveConflict' };
  }
  if (verification?.state === 'failed')
    return { icon: 'error', text, tooltip: 'Find the Breaking Change', command: 'greenroom.findBreakingChange' };
  if (pending > 0)
    return { icon: 'checklist', text, tooltip: 'Review Staged Changes', command: 'greenroom.reviewChanges' };
  return { icon: 'check-all', text: `${text} · Flush`, tooltip: 'Flush Accepted Changes', command: 'greenroom.flush' };
}
