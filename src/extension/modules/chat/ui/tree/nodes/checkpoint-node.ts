import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { CheckpointView } from '../../../backend';
import { age, counted } from '../../wording';
import type { TreeRow, TreeNode } from './tree-node';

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
export class CheckpointNode implements TreeNode {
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
