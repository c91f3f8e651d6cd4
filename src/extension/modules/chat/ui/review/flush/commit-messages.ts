/* A commit's message is written in an ordinary editor. It is a file of the extension's own, so it outlives a reload. */
import fs from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../../../../../shared/errors';
import { DisposableOwner } from '../../disposable-owner';
import { isDeleted, type EditorWindow } from '../../window';
import { closeTabs, saveDocuments } from '../tabs';

/** The manifest's key and button name it too. With git's own name, the editor would offer its own Commit button. */
const NAME = 'Flush and Commit Message';
/** Holds the text that the message started from, which shows whether the user has changed it. */
const DRAFTED = 'drafted';

/** The messages that are being written, one for each session. */
export class CommitMessages extends DisposableOwner implements vscode.CodeLensProvider {
  private readonly folder: string;

  constructor(
    private readonly window: EditorWindow,
    storage: vscode.Uri,
  ) {
    super();
    this.folder = vscode.Uri.joinPath(storage, 'commits').fsPath;
    this.own(vscode.languages.registerCodeLensProvider({ scheme: 'file', pattern: `**/${NAME}` }, this));
    this.own(
      window.onDidReceive((event) => {
        if (event.type !== 'changed') return;
        this.forgetDeleted(event.sessions).catch((error: unknown) => window.log.warn(messageOf(error)));
      }),
    );
  }

  /** The session whose message `uri` is; undefined for any other document. */
  sessionOf(uri: vscode.Uri | undefined): string | undefined {
    if (uri?.scheme !== 'file' || basename(uri.fsPath) !== NAME) return undefined;
    const folder = dirname(uri.fsPath);
    return relative(this.folder, dirname(folder)) === '' ? Buffer.from(basename(folder), 'hex').toString() : undefined;
  }

  /** Opens the message as the user left it, or else `draft`. */
  async open(session: string, draft: string): Promise<void> {
    const [uri, drafted] = [this.uriOf(session), join(this.folderOf(session), DRAFTED)];
    const text = await this.read(session);
    const isEdited = text.trim() !== '' && text !== (await fs.readFile(drafted, 'utf8').catch(() => undefined));
    if (!isEdited && text !== draft) {
      await closeTabs(uri);
      await fs.mkdir(this.folderOf(session), { recursive: true });
      for (const file of [uri.fsPath, drafted]) await fs.writeFile(file, draft, { mode: 0o600 });
    }
    await vscode.window.showTextDocument(uri, { preview: false });
  }

  /** The message, which is saved first. It is empty if there is none. */
  async read(session: string): Promise<string> {
    const uri = this.uriOf(session);
    await saveDocuments((each) => each.toString() === uri.toString());
    // The editor decodes it, since it saves in the encoding of the user's settings.
    return (await this.has(session)) ? (await vscode.workspace.openTextDocument(uri)).getText() : '';
  }

  /** Closes the message and deletes it. */
  async discard(session: string): Promise<void> {
    await this.read(session);
    await closeTabs(this.uriOf(session));
    await fs.rm(this.folderOf(session), { recursive: true, force: true });
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const session = this.sessionOf(uri);
    if (session === undefined) return [];
    const key = process.platform === 'darwin' ? 'Cmd+Enter' : 'Ctrl+Enter';
    const commands = [
      { title: `$(git-commit)Flush and Commit (${key})`, command: 'greenroom.flushAndCommit', arguments: [uri] },
      { title: 'Closing this keeps the message, and writes nothing', command: '' },
    ];
    return commands.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }

  private async has(session: string): Promise<boolean> {
    return (await fs.stat(this.uriOf(session).fsPath).catch(() => undefined)) !== undefined;
  }

  private async forgetDeleted(sessions: readonly string[]): Promise<void> {
    for (const session of sessions) {
      if (!(await this.has(session))) continue;
      if (await isDeleted((await this.window.workspace()).sessions, session)) await this.discard(session);
    }
  }

  private uriOf(session: string): vscode.Uri {
    return vscode.Uri.file(join(this.folderOf(session), NAME));
  }

  /** A command's argument can name any session, so the id is no safe name as it stands. */
  private folderOf(session: string): string {
    return join(this.folder, Buffer.from(session).toString('hex'));
  }
}
