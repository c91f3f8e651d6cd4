import * as vscode from 'vscode';
import type { SessionStatus, SessionView } from '../../../backend';
import { age, counted } from '../../wording';
import { CheckpointsNode } from './checkpoints-node';
import { FileNode } from './file-node';
import { gateIcon, GateNode } from './gate-node';
import { LocksNode } from './locks-node';
import { taskNodes } from './task-node';
import { contextValue, type TreeRow, type TreeNode, type TreeSource } from './tree-node';
import { VerificationNode } from './verification-node';

const warning = new vscode.ThemeColor('list.warningForeground');
const error = new vscode.ThemeColor('list.errorForeground');

const statusIcons: Record<SessionStatus, vscode.ThemeIcon> = {
  idle: new vscode.ThemeIcon('comment-discussion'),
  completed: new vscode.ThemeIcon('comment-discussion'),
  running: new vscode.ThemeIcon('loading~spin'),
  paused: new vscode.ThemeIcon('debug-pause'),
  waiting: gateIcon,
  interrupted: new vscode.ThemeIcon('debug-disconnect', warning),
  failed: new vscode.ThemeIcon('error', error),
  damaged: new vscode.ThemeIcon('circle-slash', error),
};

/** A session, over its tasks, its staged files and its checkpoints. */
export class SessionNode implements TreeNode {
  readonly session: string;

  constructor(
    private readonly source: TreeSource,
    private readonly view: SessionView,
  ) {
    this.session = view.id;
  }

  async item(): Promise<TreeRow> {
    const { session, view } = this;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const readable = view.status !== 'damaged';
    const workable = readable && view.source === undefined;
    const finished = view.status === 'idle' || view.status === 'completed';
    // A review that can't be read is reported when the row is expanded; the row itself must still show.
    const review = view.stagedFiles > 0 ? await this.source.changes.get(session).catch(() => undefined) : undefined;
    const asking = this.source.gates.filter((gate) => gate.session === session && gate.task).length;
    // Beside a task's gate, other tasks may have been stopped or interrupted.
    const onlyAsks = view.gate !== undefined && (!view.gate.task || view.status === 'waiting');
    const summary = [
      view.source,
      !finished && view.status,
      asking > 0 && `${asking} to approve`,
      view.parent !== undefined && !view.title.endsWith('(fork)') && 'fork',
      view.pinned && 'pinned',
      view.conflicts > 0 && counted(view.conflicts, 'conflict'),
      view.stagedFiles > 0 && `${view.stagedFiles} staged`,
      age(view.updatedAt),
    ].filter(Boolean);
    return {
      id: session,
      label: view.title,
      description: summary.join(' · '),
      tooltip: [view.title, summary.join(' · '), view.reason, view.model?.model].filter(Boolean).join('\n'),
      accessibilityInformation: { label: [view.title, ...summary].join(', ') },
      iconPath: finished ? restingIcon(view) : statusIcons[view.status],
      collapsibleState: !workable ? None : session === this.source.shownSession ? Expanded : Collapsed,
      command: { title: 'Open Session', command: 'greenroom.openSession', arguments: [{ session }] },
      contextValue: contextValue('session', {
        readable,
        workable,
        finished,
        running: view.status === 'running',
        deletable: view.status !== 'running',
        resumable: view.resumable && view.status !== 'running' && !onlyAsks,
        pinned: view.pinned,
        unpinned: readable && !view.pinned,
        undoable: view.undoable,
        staged: view.stagedFiles > 0,
        pending: Boolean(review?.pending),
        accepted: Boolean(review?.accepted),
        tasks: view.tasks !== undefined,
        supervising: view.tasks === 'open',
      }),
    };
  }

  async children(): Promise<TreeNode[]> {
    const { session, source } = this;
    const { files, verification } = await source.changes.get(session);
    const { gate } = this.view;
    const nodes = files.map((file) => new FileNode(session, file));
    return [
      ...(gate && !gate.task ? [new GateNode(gate)] : []),
      ...(this.view.tasks ? await this.tasksAndLocks() : []),
      ...(verification ? [new VerificationNode(session, verification)] : []),
      ...source.page(`files ${session}`, nodes),
      new CheckpointsNode(source, session),
    ];
  }

  private async tasksAndLocks(): Promise<TreeNode[]> {
    const { session, source } = this;
    const [tasks, locks] = await Promise.all([
      source.workspace.tasks.list(session),
      source.workspace.tasks.locks(session),
    ]);
    return [
      ...taskNodes(source, { session, tasks }),
      ...(locks.length > 0 ? [new LocksNode(source, session, locks)] : []),
    ];
  }
}

function restingIcon({ status, conflicts, pinned, parent, source }: SessionView): vscode.ThemeIcon {
  if (conflicts > 0) return new vscode.ThemeIcon('warning', warning);
  if (pinned) return new vscode.ThemeIcon('pinned');
  if (source !== undefined) return new vscode.ThemeIcon('plug');
  return parent === undefined ? statusIcons[status] : new vscode.ThemeIcon('repo-forked');
}
