import { posix } from 'node:path';
import * as vscode from 'vscode';
import { callQuestion } from '../../../../../shared/gates';
import { age, counted } from '../../../../../shared/wording';
import type { GateView, LockView, TaskStage, TaskView } from '../../backend';
import { overlayUri } from '../review/uris';
import { oneLine } from '../row-text';
import { contextValue, type TreeNode, type TreeRow, type TreeSource } from '../sessions/tree-rows';

/** The icon of whatever waits for a person. */
export const gateIcon = new vscode.ThemeIcon('workspace-unknown', new vscode.ThemeColor('list.warningForeground'));

/** A question for a person. A row may cut a command short, so that is answered in the chat, which never does. */
export class GateNode implements TreeNode {
  readonly gate: string;

  constructor(private readonly view: GateView) {
    this.gate = view.id;
  }

  item(): TreeRow {
    const { id, kind, session, subject, task } = this.view;
    const row = { id: `gate ${id}`, tooltip: subject, iconPath: gateIcon };
    if (kind === 'task') {
      return {
        ...row,
        label: 'Approve this task?',
        accessibilityInformation: { label: `Approve this task? ${oneLine(subject)}` },
        command: { title: 'Open Task', command: 'greenroom.openTask', arguments: [{ session, task: task?.id }] },
        contextValue: 'gate approvable',
      };
    }
    const label = kind === 'question' ? 'Question' : callQuestion(kind);
    return {
      ...row,
      label,
      description: subject,
      accessibilityInformation: { label: `${label} ${subject}` },
      command: { title: 'Answer', command: 'greenroom.openChat', arguments: [{ session: task?.worker ?? session }] },
    };
  }
}

const busy = new vscode.ThemeIcon('loading~spin');
const failed = new vscode.ThemeIcon('error', new vscode.ThemeColor('list.errorForeground'));
const dropped = new vscode.ThemeIcon('circle-slash');

const stageIcons: Record<TaskStage, vscode.ThemeIcon> = {
  depending: new vscode.ThemeIcon('circle-large-outline'),
  queued: new vscode.ThemeIcon('circle-large-outline'),
  working: busy,
  'locked-out': new vscode.ThemeIcon('lock'),
  delegating: new vscode.ThemeIcon('type-hierarchy-sub'),
  verifying: busy,
  reviewing: busy,
  'at-gate': gateIcon,
  halted: new vscode.ThemeIcon('debug-pause'),
  merged: new vscode.ThemeIcon('pass', new vscode.ThemeColor('testing.iconPassed')),
  denied: dropped,
  conflict: failed,
  unmet: failed,
  failed,
  skipped: dropped,
  'called-off': dropped,
};

/** All of a top-level session's tasks. */
export interface TaskList {
  readonly session: string;
  readonly tasks: readonly TaskView[];
}

/** The rows of the tasks that `parent`'s worker delegated; without it, of the session's own. */
export function taskNodes(source: TreeSource, list: TaskList, parent?: string): TreeNode[] {
  const nodes = list.tasks.filter((task) => task.parent === parent).map((task) => new TaskNode(source, list, task));
  return source.page(`tasks ${list.session} ${parent ?? ''}`, nodes);
}

/** A task, over its gate, its changed files, its agents and the tasks that it delegated. */
class TaskNode implements TreeNode {
  readonly session: string;
  readonly task: string;
  readonly gate: string | undefined;
  private readonly question: GateView | undefined;

  constructor(
    private readonly source: TreeSource,
    private readonly list: TaskList,
    private readonly view: TaskView,
  ) {
    this.session = list.session;
    this.task = view.id;
    this.gate = view.gate;
    this.question = source.gates.find(({ id }) => id === view.gate);
  }

  item(): TreeRow {
    const { session, task, view, question } = this;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const title = oneLine(view.title);
    const summary = [oneLine(view.detail), view.owner, view.phase].filter(Boolean);
    const details = [
      `Task ${task}: ${view.title}`,
      summary.join(' · '),
      view.dependsOn.length > 0 && `Depends on ${view.dependsOn.join(', ')}`,
      view.corrects !== undefined && `Corrects task ${view.corrects}`,
      view.restarts > 0 && counted(view.restarts, 'restart'),
    ].filter(Boolean);
    return {
      // The editor keeps a row folded by its id, so a new id unfolds a task that comes to a gate.
      id: `${session} task ${task} ${question?.id ?? ''}`,
      label: `${task}. ${title}`,
      description: summary.join(' · '),
      tooltip: details.join('\n'),
      accessibilityInformation: { label: [`Task ${task}`, view.status, title, ...summary].join(', ') },
      iconPath: stageIcons[view.stage],
      collapsibleState: view.worker === undefined ? None : question ? Expanded : Collapsed,
      command: { title: 'Open Task', command: 'greenroom.openTask', arguments: [{ session, task }] },
      contextValue: contextValue('task', {
        changing: view.status === 'in-progress' && view.changed.length > 0,
        approvable: question?.kind === 'task',
      }),
    };
  }

  children(): Promise<TreeNode[]> {
    const { source, session, task, view, question } = this;
    const files = view.changed.map((path) => new TaskFileNode(session, view, path));
    return Promise.resolve([
      ...(question ? [new GateNode(question)] : []),
      ...source.page(`files ${session} ${task}`, files),
      ...(view.worker === undefined ? [] : [new AgentNode(session, view.worker, view.owner, 'conversation')]),
      ...view.reviewers.map((reviewer, index) => new AgentNode(session, reviewer, 'reviewer', `round ${index + 1}`)),
      ...taskNodes(source, this.list, task),
    ]);
  }
}

/** A path that a task has changed. */
class TaskFileNode implements TreeNode {
  constructor(
    private readonly session: string,
    private readonly view: TaskView,
    private readonly path: string,
  ) {}

  item(): TreeRow {
    const { session, view, path } = this;
    const folder = posix.dirname(path);
    const target = { session, task: view.id, path };
    return {
      id: `${session} task ${view.id} file ${path}`,
      label: posix.basename(path),
      description: folder === '.' ? undefined : folder,
      tooltip: path,
      accessibilityInformation: { label: `${path}, changed by task ${view.id}` },
      // The URI only picks the file's icon. The empty version has no A, M or D, which would describe more than this task.
      resourceUri: overlayUri({ session, path }, 'empty'),
      iconPath: vscode.ThemeIcon.File,
      command: { title: "Review Task's Changes", command: 'greenroom.reviewTask', arguments: [target] },
    };
  }
}

/** The conversation of a worker or a reviewer. A fork lists the same agents, so the id includes the `parent` row's session. */
class AgentNode implements TreeNode {
  constructor(
    private readonly parent: string,
    private readonly agentSession: string,
    private readonly name: string,
    private readonly description: string,
  ) {}

  item(): TreeRow {
    const { parent, agentSession: session, name, description } = this;
    return {
      id: `${parent} agent ${session}`,
      label: name,
      description,
      accessibilityInformation: { label: `${name}, ${description}` },
      iconPath: new vscode.ThemeIcon('comment-discussion'),
      command: { title: 'Open Session', command: 'greenroom.openSession', arguments: [{ session }] },
    };
  }
}

/** The group of the paths that a session's tasks have locked, with those that are waited for first. */
export class LocksNode implements TreeNode {
  constructor(
    private readonly source: TreeSource,
    private readonly session: string,
    private readonly locks: readonly LockView[],
  ) {}

  item(): TreeRow {
    const awaited = this.locks.filter(({ waiting }) => waiting.length > 0).length;
    return {
      id: `${this.session} locks`,
      label: 'Locks',
      description: `${this.locks.length} held${awaited > 0 ? ` · ${awaited} waited for` : ''}`,
      iconPath: new vscode.ThemeIcon('lock'),
      collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
    };
  }

  children(): Promise<TreeNode[]> {
    const nodes = this.locks
      .toSorted((one, other) => other.waiting.length - one.waiting.length)
      .map((lock) => new LockNode(this.session, lock));
    return Promise.resolve(this.source.page(`locks ${this.session}`, nodes));
  }
}

/** A path that only one task may write. */
class LockNode implements TreeNode {
  readonly path: string;

  constructor(
    readonly session: string,
    private readonly view: LockView,
  ) {
    this.path = view.path;
  }

  item(): TreeRow {
    const { path, task, owner, since, waiting } = this.view;
    const waiters = waiting.map((id) => `task ${id} waits`);
    return {
      id: `${this.session} lock ${task} ${path}`,
      label: path,
      description: [owner, ...waiters].join(' · '),
      tooltip: [path, `Locked by ${owner} ${age(since)}`, ...waiters].join('\n'),
      accessibilityInformation: { label: [path, `locked by ${owner}`, ...waiters].join(', ') },
      iconPath: new vscode.ThemeIcon('lock'),
      contextValue: 'lock',
    };
  }
}
