import { posix } from 'node:path';
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../shared/errors';
import type { Attachment, Workspace } from '../../backend';
import { reportError } from '../notifications';
import { workspacePathOf } from '../review/uris';
import type { Runner } from '../sessions/runner';
import { isDeleted, type EditorWindow } from '../window';
import { Drafts, hasAttachment } from './drafts';
import type { HostMessage } from './protocol';

/** The extension's half of the message box: the shown session's draft, what is attached to it, and sending it. */
export class Composer {
  private readonly drafts: Drafts;
  private session: string | undefined;
  private offer: Attachment | undefined;
  /** The session that sending has just made of the new chat. What the page still types for the new chat belongs to it. */
  private adopted: string | undefined;
  /** Whose draft is being sent. */
  private sending: { session: string | undefined } | undefined;

  constructor(
    private readonly window: EditorWindow,
    private readonly runner: Runner,
    private readonly post: (message: HostMessage) => void,
  ) {
    this.drafts = new Drafts(window.memory, (error) => reportError(window.log, error));
    this.session = window.session;
  }

  /** Puts a session's draft in the box. The draft of a new chat follows it into the session that sending makes. */
  show(session: string | undefined): void {
    const { sending } = this;
    const leavesNewChat = this.session === undefined && session !== undefined;
    if (sending && sending.session === undefined && leavesNewChat && this.drafts.adopt(session)) {
      sending.session = this.adopted = session;
      this.post({ type: 'show', session });
    } else {
      this.adopted = undefined;
      this.post({ type: 'show', session: session ?? null, draft: this.drafts.get(session).text });
    }
    this.session = session;
    this.showContext();
  }

  /** Keeps what was typed for `session`, which the window may just have left. */
  type(session: string | undefined, text: string): void {
    this.drafts.type(session ?? this.adopted, text);
  }

  /** Sends the draft, which is cleared only once the message is stored. */
  async send(text: string, plan?: boolean): Promise<void> {
    if (this.sending) {
      // Refuse at once. Otherwise the page would take the earlier message's `sent` for this one's, and empty its box.
      this.post({ type: 'sent', stored: false });
      return;
    }
    this.drafts.type(this.session, text);
    const draft = this.drafts.get(this.session);
    const sending = (this.sending = { session: this.session });
    let stored = false;
    try {
      stored = await this.runner.send({ text: text.trim(), attachments: draft.attachments, plan });
      if (stored) this.drafts.removeSent(sending.session, draft);
    } finally {
      this.sending = undefined;
      this.post({ type: 'sent', stored });
      this.showContext();
    }
  }

  async attach(uri: vscode.Uri, selection?: vscode.Selection): Promise<void> {
    const attachment = await this.attachmentOf(uri, selection);
    if (!attachment) {
      const name = vscode.workspace.asRelativePath(uri);
      throw new GreenroomError('invalid', `Can't attach ${name}: only files saved in the open folder can be attached.`);
    }
    this.drafts.attach(this.session, attachment);
    this.showContext();
  }

  attachOffer(): void {
    if (this.offer) this.drafts.attach(this.session, this.offer);
    this.showContext();
  }

  detach(index: number): void {
    this.drafts.detach(this.session, index);
    this.showContext();
  }

  /** Offers the active editor's selection, or its file. */
  async updateOffer(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const offer = editor && (await this.attachmentOf(editor.document.uri, editor.selection));
    if (editor !== vscode.window.activeTextEditor) return;
    this.offer = offer;
    this.showContext();
  }

  /** Drops the drafts of those of `sessions` that were deleted. */
  async forgetDeleted(workspace: Workspace, sessions: readonly string[]): Promise<void> {
    for (const session of sessions.filter((id) => this.drafts.has(id))) {
      if (await isDeleted(workspace.sessions, session)) this.drafts.forget(session);
    }
  }

  private async attachmentOf(uri: vscode.Uri, selection?: vscode.Selection): Promise<Attachment | undefined> {
    const { state } = this.window;
    return state.kind === 'open' ? attachmentOf(state.workspace, uri, selection) : undefined;
  }

  private showContext(): void {
    const { attachments } = this.drafts.get(this.session);
    const offer = this.offer && !hasAttachment(attachments, this.offer) ? this.offer : undefined;
    this.post({ type: 'context', attachments, offer });
  }
}

const mostFilesToPick = 20_000;

/** The attachment for a file or for its selected lines. Undefined if it is not a file of the workspace. */
export async function attachmentOf(
  workspace: Workspace,
  uri: vscode.Uri,
  selection?: vscode.Range,
): Promise<Attachment | undefined> {
  const path = await workspacePathOf(workspace, uri);
  if (path === undefined) return undefined;
  if (!selection || selection.isEmpty) return { path };
  // Selecting whole lines leaves the cursor at the start of the next one, which is not meant.
  const to = selection.end.character === 0 ? selection.end.line : selection.end.line + 1;
  return { path, lines: { from: selection.start.line + 1, to } };
}

/** Asks for one of the files that the editor's own search would look in. */
export async function pickFile(): Promise<vscode.Uri | undefined> {
  const picked = await vscode.window.showQuickPick(fileItems(), {
    placeHolder: 'Choose a file to send with your message',
    matchOnDescription: true,
  });
  return picked?.uri;
}

async function fileItems(): Promise<(vscode.QuickPickItem & { uri: vscode.Uri })[]> {
  const files = await vscode.workspace.findFiles('**/*', excludedFromSearch(), mostFilesToPick);
  return files
    .map((uri) => ({ uri, label: posix.basename(uri.path), description: vscode.workspace.asRelativePath(uri) }))
    .sort((a, b) => a.description.localeCompare(b.description));
}

function excludedFromSearch(): string {
  const settings = vscode.workspace.getConfiguration();
  const globs = ['files.exclude', 'search.exclude']
    .flatMap((setting) => Object.entries(settings.get<Record<string, unknown>>(setting, {})))
    // The editor's globs cannot nest braces.
    .filter(([glob, excluded]) => excluded === true && !glob.includes('{'))
    .map(([glob]) => glob);
  return `{${globs.join(',')}}`;
}
