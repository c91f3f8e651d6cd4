/* Shows an image of the chat at its full size, in the editor's own viewer, without leaving a copy on the disk. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { ImageView } from '../../backend';

const scheme = 'greenroom-image';

/** Opens an image in a tab. The editor chooses its viewer by the extension. */
export async function openImage({ hash, mediaType, name = 'Image' }: ImageView): Promise<void> {
  const file = `${posix.parse(name).name || 'Image'}.${posix.basename(mediaType)}`;
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.from({ scheme, path: `/${hash}/${file}` }));
}

/** Serves those tabs the bytes of their images. */
export function serveImages(bytesOf: (hash: string) => Promise<Uint8Array>): vscode.Disposable {
  const readFile = (uri: vscode.Uri): Promise<Uint8Array> => bytesOf(uri.path.split('/')[1] ?? '');
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const nothing = (): vscode.Disposable => vscode.Disposable.from();
  const provider: vscode.FileSystemProvider = {
    readFile,
    stat: async (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: (await readFile(uri)).length }),
    readDirectory: () => [],
    onDidChangeFile: nothing,
    watch: nothing,
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(scheme, provider, { isReadonly: true, isCaseSensitive: true });
}
