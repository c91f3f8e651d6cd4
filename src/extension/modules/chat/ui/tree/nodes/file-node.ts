import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { StagedFileView } from '../../../backend';
import { overlayUri } from '../../files/uris';
import { counted, lineCounts } from '../../wording';
import { contextValue, type TreeRow, type TreeNode } from './tree-node';

/** A staged file. Its colour and letter come from `StagedFileDecorations`. */
export class FileNode implements TreeNode {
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
      file.alsoStagedBy.length > 0 && `in ${file.alsoStagedBy.length + 1} sessions`,
      !conflict && pending === 0 && 'accepted',
      file.added + file.removed > 0 && lineCounts(file),
      folder !== '.' && folder,
    ].filter(Boolean);
    const details = [
      path,
      file.movedFrom !== undefined && `Moved from ${file.movedFrom}`,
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
  if (file.kind === 'folder') return new vscode.ThemeIcon('new-folder');
  return file.kind === 'link' ? new vscode.ThemeIcon('file-symlink-file') : vscode.ThemeIcon.File;
}
