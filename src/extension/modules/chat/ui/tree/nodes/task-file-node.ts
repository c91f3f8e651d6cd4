import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { TaskView } from '../../../backend';
import { overlayUri } from '../../files/uris';
import type { TreeRow, TreeNode } from './tree-node';

/** A path that a task has changed. */
export class TaskFileNode implements TreeNode {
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
      // It only picks the icon: the empty version gets no letter, which would be about more than this task.
      resourceUri: overlayUri({ session, path }, 'empty'),
      iconPath: vscode.ThemeIcon.File,
      command: { title: "Review Task's Changes", command: 'greenroom.reviewTask', arguments: [target] },
    };
  }
}
