import * as vscode from 'vscode';
import type { Attachment, Workspace } from '../../backend';
import { hasAttachment } from '../chat/drafts';
import { attachmentOf } from '../chat/editor-attachments';
import type { Reply } from './reply';

/** The workspace's files and lines among a request's references. The reply names any other file or folder. */
export async function attachmentsOf(
  workspace: Workspace,
  references: readonly vscode.ChatPromptReference[],
  reply: Reply,
): Promise<Attachment[]> {
  const attachments: Attachment[] = [];
  for (const { value } of references) {
    const { uri, range } = value instanceof vscode.Location ? value : { uri: value, range: undefined };
    if (!(uri instanceof vscode.Uri)) continue;
    const attachment = await attachmentOf(workspace, uri, range);
    if (!attachment || !(await isFile(uri)))
      reply.note(`Left out ${vscode.workspace.asRelativePath(uri)}: only files of the open folder can be attached.`);
    else if (!hasAttachment(attachments, attachment)) attachments.push(attachment);
  }
  return attachments;
}

function isFile(uri: vscode.Uri): Thenable<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    ({ type }) => (type & vscode.FileType.File) !== 0,
    () => false,
  );
}
