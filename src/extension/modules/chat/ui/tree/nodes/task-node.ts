import * as vscode from 'vscode';
import type { GateView, TaskStage, TaskView } from '../../../backend';
import { counted, oneLine } from '../../wording';
import { AgentNode } from './agent-node';
import { gateIcon, GateNode } from './gate-node';
import { TaskFileNode } from './task-file-node';
import { contextValue, type TreeRow, type TreeNode, type TreeSource } from './tree-node';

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
