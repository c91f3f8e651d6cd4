import { posix } from 'node:path';
import * as vscode from 'vscode';
import { markLabels } from '../../../../../shared/marks';
import { visibleCommand } from '../../../../../shared/visible';
import { age, counted } from '../../../../../shared/wording';
import {
  MANY_STAGED_FILES,
  type CheckpointView,
  type SessionStatus,
  type SessionView,
  type StagedFileView,
  type VerificationView,
} from '../../backend';
import { verificationLooks } from '../review/review-status';
import { lineCounts } from '../review/review-text';
import { overlayUri } from '../review/uris';
import { gateIcon, GateNode, LocksNode, taskNodes } from '../tasks/task-nodes';
import { contextValue, type TreeNode, type TreeRow, type TreeSource } from './tree-rows';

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
    const readsReview = view.stagedFiles > 0 && !(this.source.isFirstLook && isSlowToReview(view));
    // A review that can't be read is reported when the row is expanded; the row itself must still show.
    const review = readsReview ? await this.source.changes.get(session).catch(() => undefined) : undefined;
    const asking = this.source.gates.filter((gate) => gate.session === session && gate.task);
    const questions = asking.filter(({ kind }) => kind === 'question').length;
    // Beside a task's gate, other tasks may have been stopped or interrupted.
    const onlyAsks = view.gate !== undefined && (!view.gate.task || view.status === 'waiting');
    const summary = [
      view.source,
      !finished && view.status,
      asking.length > questions && `${asking.length - questions} to approve`,
      questions > 0 && `${questions} to answer`,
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

/** Tells whether a session stages so many files that reading its review would hold up the list. */
function isSlowToReview({ stagedFiles }: SessionView): boolean {
  return stagedFiles > MANY_STAGED_FILES;
}

function restingIcon({ status, conflicts, pinned, parent, source }: SessionView): vscode.ThemeIcon {
  if (conflicts > 0) return new vscode.ThemeIcon('warning', warning);
  if (pinned) return new vscode.ThemeIcon('pinned');
  if (source !== undefined) return new vscode.ThemeIcon('plug');
  return parent === undefined ? statusIcons[status] : new vscode.ThemeIcon('repo-forked');
}

/** A staged file. Its colour and letter come from `StagedFileDecorations`. */
class FileNode implements TreeNode {
  readonly path: string;

  constructor(
    readonly session: string,
    private readonly file: StagedFileView,
  ) {
    this.path = file.path;
  }

  item(): TreeRow {
    const { session, path, file } = this;
    const folder = posix.dirname(path);
    const conflict = file.conflict !== undefined;
    const pending = file.hunks.filter((hunk) => hunk.state === 'pending').length;
    const summary = [
      conflict && 'conflict',
      ...markLabels(file.marks),
      file.alsoStagedBy.length > 0 && `in ${file.alsoStagedBy.length + 1} sessions`,
      !conflict && pending === 0 && 'accepted',
      file.folded,
      file.change === 'moved' && `from ${file.movedFrom ?? ''}`,
      file.added + file.removed > 0 && lineCounts(file),
      folder !== '.' && folder,
    ].filter(Boolean);
    const details = [
      path,
      file.movedFrom !== undefined && `Moved from ${file.movedFrom}`,
      ...file.marks.map(({ text }) => visibleCommand(text)),
      file.conflict ?? `${pending} of ${counted(file.hunks.length, 'change')} to review`,
      ...file.alsoStagedBy.map(({ title }) => `Also staged by "${title}"`),
    ].filter(Boolean);
    return {
      id: `${session} file ${path}`,
      label: posix.basename(path),
      description: summary.join(' · '),
      tooltip: details.join('\n'),
      accessibilityInformation: { label: [posix.basename(path), file.change, ...summary].join(', ') },
      resourceUri: overlayUri({ session, path }, 'staged'),
      iconPath: fileIcon(file),
      command: { title: 'Review File', command: 'greenroom.openChange', arguments: [{ session, path }] },
      contextValue: contextValue('file', {
        conflict,
        pending: !conflict && pending > 0,
        decidable: !conflict,
        content: file.kind !== 'folder',
        present: file.kind !== 'folder' && file.change !== 'deleted',
      }),
    };
  }
}

function fileIcon(file: StagedFileView): vscode.ThemeIcon {
  if (file.conflict !== undefined) return new vscode.ThemeIcon('warning');
  if (file.marks.length > 0) return new vscode.ThemeIcon('shield', warning);
  if (file.kind === 'folder') return new vscode.ThemeIcon('new-folder');
  return file.kind === 'link' ? new vscode.ThemeIcon('file-symlink-file') : vscode.ThemeIcon.File;
}

/** The last check of a session's accepted changes. */
class VerificationNode implements TreeNode {
  constructor(
    readonly session: string,
    private readonly view: VerificationView,
  ) {}

  item(): TreeRow {
    const { session, view } = this;
    const { text, icon, color } = verificationLooks[view.state];
    return {
      id: `${session} verification`,
      label: text,
      description: view.command,
      iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
      command: { title: 'Show Output', command: 'greenroom.showVerification', arguments: [{ session }] },
      contextValue: contextValue('verification', { failed: view.state === 'failed' }),
    };
  }
}

/** The group of a session's checkpoints, newest first. */
class CheckpointsNode implements TreeNode {
  constructor(
    private readonly source: TreeSource,
    readonly session: string,
  ) {}

  item(): TreeRow {
    return {
      id: `${this.session} checkpoints`,
      label: 'Checkpoints',
      iconPath: new vscode.ThemeIcon('history'),
      collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
      contextValue: 'checkpoints',
    };
  }

  async children(): Promise<TreeNode[]> {
    const checkpoints = await this.source.workspace.checkpoints.list(this.session);
    const nodes = checkpoints.toReversed().map((view) => new CheckpointNode(this.session, view));
    return this.source.page(`checkpoints ${this.session}`, nodes);
  }
}

const mostFilesInRow = 2;
const mostFilesInTooltip = 10;

const checkpointIcons: Record<CheckpointView['reason'], string> = {
  turn: 'comment',
  flush: 'save-all',
  error: 'error',
  manual: 'bookmark',
  restore: 'history',
  reject: 'discard',
  task: 'git-merge',
  command: 'terminal',
};

/** A point that its session can go back to. */
class CheckpointNode implements TreeNode {
  readonly checkpoint: string;

  constructor(
    readonly session: string,
    private readonly view: CheckpointView,
  ) {
    this.checkpoint = view.id;
  }

  item(): TreeRow {
    const { id, label, reason, createdAt, files } = this.view;
    return {
      id: `${this.session} checkpoint ${id}`,
      label,
      description: [filesInShort(files), age(createdAt)].filter(Boolean).join(' · '),
      tooltip: [label, new Date(createdAt).toLocaleString(vscode.env.language), ...filesInFull(files)].join('\n'),
      iconPath: new vscode.ThemeIcon(checkpointIcons[reason]),
      contextValue: 'checkpoint',
    };
  }
}

function filesInShort(files: readonly string[]): string {
  return files.length > mostFilesInRow
    ? counted(files.length, 'file')
    : files.map((file) => posix.basename(file)).join(', ');
}

function filesInFull(files: readonly string[]): readonly string[] {
  const more = files.length - mostFilesInTooltip;
  return more > 0 ? [...files.slice(0, mostFilesInTooltip), `and ${more} more`] : files;
}
