import { posix } from 'node:path';
import * as vscode from 'vscode';
import { hasCode, messageOf } from '../../../../../shared/errors';
import { DisposableOwner } from '../disposable-owner';
import type { StagedChanges } from '../review/staged-changes';
import { openDocumentOf } from '../review/tabs';
import type { EditorWindow } from '../window';

const scheme = 'greenroom-task';

/** Shows a task's card in the editor's Markdown preview, and keeps it up to date. */
export class TaskCards extends DisposableOwner implements vscode.TextDocumentContentProvider {
  private readonly served = new Map<string, vscode.Uri>();
  private readonly changed = this.own(new vscode.EventEmitter<vscode.Uri>());
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly window: EditorWindow,
    changes: StagedChanges,
  ) {
    super();
    this.own(vscode.workspace.registerTextDocumentContentProvider(scheme, this));
    this.own(changes.onDidChange(() => this.refresh()));
  }

  async show(session: string, task: string): Promise<void> {
    const query = new URLSearchParams({ session, task }).toString();
    const uri = vscode.Uri.from({ scheme, path: `/Task ${task}.md`, query });
    await vscode.workspace.openTextDocument(uri);
    await vscode.commands.executeCommand('markdown.showPreview', uri);
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    this.served.set(uri.toString(), uri);
    const query = new URLSearchParams(uri.query);
    const { tasks } = await this.window.workspace();
    try {
      return await tasks.card(query.get('session') ?? '', query.get('task') ?? '');
    } catch (error) {
      if (hasCode(error, 'not-found')) return 'This task is gone: its session was deleted, or restored to before it.';
      throw error;
    }
  }

  /** The editor closes a document that only a preview shows after a while. Opening it again redraws the preview. */
  private refresh(): void {
    if (this.window.state.kind !== 'open') return;
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const warn = (error: unknown): void => this.window.log.warn(`Couldn't refresh a task: ${messageOf(error)}`);
    for (const [key, uri] of this.served) {
      if (openDocumentOf(uri)) this.changed.fire(uri);
      else if (!tabs.some(({ label }) => label.includes(posix.basename(uri.path)))) this.served.delete(key);
      else vscode.workspace.openTextDocument(uri).then(undefined, warn);
    }
  }
}
