import { posix } from 'node:path';
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../shared/errors';
import { isImage, type AttachedFile, type Attachment, type Prompt, type Workspace } from '../../backend';
import { notify, reportError } from '../notifications';
import type { ReviewDocuments } from '../review/review-documents';
import type { Runner } from '../sessions/runner';
import { isDeleted, type EditorWindow } from '../window';
import type { ChatPage, ChatPages } from './chat-pages';
import { DraftImages, imageAt } from './draft-images';
import { Drafts, hasAttachment } from './drafts';
import { attachmentOf, checkQuotation, editorProblems, stagedAttachmentOf } from './editor-context';

/** The extension's half of the message box: the shown session's draft, what is attached to it, and sending it. */
export class Composer {
  readonly images: DraftImages;
  private readonly drafts: Drafts;
  private session: string | undefined;
  private offer: Attachment | undefined;
  private offeredFrom: vscode.TextEditor | undefined;
  /** The session that sending has just made of the new chat. What the page still types for the new chat belongs to it. */
  private adopted: string | undefined;
  /** Whose draft is being sent. */
  private sending: { session: string | undefined } | undefined;

  constructor(
    private readonly window: EditorWindow,
    private readonly runner: Runner,
    private readonly reviews: ReviewDocuments,
    private readonly pages: Pick<ChatPages, 'post'>,
  ) {
    this.drafts = new Drafts(window.memory, (error) => reportError(window.log, error));
    this.images = new DraftImages(window, this.drafts, () => this.showContext());
    this.session = window.session;
  }

  /** Puts a session's draft in the box. The draft of a new chat follows it into the session that sending makes. */
  show(session: string | undefined): void {
    const { sending } = this;
    const leavesNewChat = this.session === undefined && session !== undefined;
    if (sending && sending.session === undefined && leavesNewChat && this.drafts.adopt(session)) {
      sending.session = this.adopted = session;
      this.pages.post({ type: 'show', session });
    } else {
      this.adopted = undefined;
      this.pages.post({ type: 'show', session: session ?? null, draft: this.drafts.get(session).text });
    }
    this.session = session;
    this.showContext();
  }

  /** Gives a page that has just loaded the draft. */
  greet(page: ChatPage): void {
    page.post({ type: 'show', session: this.session ?? null, draft: this.drafts.get(this.session).text });
    this.showContext();
  }

  /** Keeps what was typed for `session`, which the window may just have left, and shows it in the other page. */
  type(session: string | undefined, text: string, page: ChatPage): void {
    const owner = session ?? this.adopted;
    this.drafts.type(owner, text);
    if (owner === this.session) this.pages.post({ type: 'draft', text }, page);
  }

  /** Makes `prompt` the draft of a session that is not shown yet. */
  async fill(session: string, { text, attachments = [], files = [], plan = false }: Prompt): Promise<void> {
    this.drafts.type(session, text);
    this.drafts.chooseMode(session, plan);
    for (const attachment of attachments) this.drafts.attach(session, attachment);
    const images = files.filter(({ bytes }) => isImage(bytes));
    for (const { name } of files.filter((file) => !images.includes(file)))
      notify('info', `${name} came from outside the workspace, so it is left out. Paste its text if it is needed.`);
    await Promise.all(images.map((file) => this.images.add(file, () => session)));
  }

  /** Sends the draft, which is cleared only once the message is stored. */
  async send(text: string, page: ChatPage, plan?: boolean): Promise<void> {
    if (this.sending) {
      // Refuse at once. Otherwise the page would take the earlier message's `sent` for this one's, and empty its box.
      page.post({ type: 'sent', stored: false });
      return;
    }
    this.drafts.type(this.session, text);
    const sending = (this.sending = { session: this.session });
    let stored = false;
    try {
      // An image that was pasted just before Enter belongs to the message.
      if (!(await this.images.settled()) || sending.session !== this.session) return;
      const draft = { ...this.drafts.get(this.session), text };
      const files = await this.images.filesOf(draft.images);
      const attachments = await Promise.all(draft.attachments.map((attachment) => this.withProblems(attachment)));
      stored = await this.runner.send({ text: text.trim(), files, attachments, plan });
      if (stored) this.drafts.removeSent(sending.session, draft);
    } finally {
      this.sending = undefined;
      this.images.sweep();
      page.post({ type: 'sent', stored });
      if (stored && sending.session === this.session)
        this.pages.post({ type: 'draft', text: this.drafts.get(this.session).text }, page);
      this.showContext();
    }
  }

  async attach(uri: vscode.Uri, selection?: vscode.Selection): Promise<void> {
    const image = selection ? undefined : await imageAt(uri);
    if (image) return this.addImage(image);
    const attachment = await this.attachmentOf(uri, selection);
    if (!attachment) {
      const name = vscode.workspace.asRelativePath(uri);
      throw new GreenroomError('invalid', `Can't attach ${name}: only files saved in the open folder can be attached.`);
    }
    this.add(attachment);
  }

  add(attachment: Attachment): void {
    checkQuotation(attachment);
    this.drafts.attach(this.session, attachment);
    this.showContext();
  }

  addImage(file: AttachedFile): Promise<void> {
    const { session } = this;
    return this.images.add(file, () => session ?? this.adopted);
  }

  removeImage(hash: string): void {
    this.drafts.removeImage(this.session, hash);
    this.images.sweep();
    this.showContext();
  }

  chooseMode(plan: boolean | undefined): void {
    this.drafts.chooseMode(this.session, plan);
    this.showContext();
  }

  attachOffer(): void {
    if (this.offer) this.add(this.offer);
  }

  detach(index: number): void {
    this.drafts.detach(this.session, index);
    this.showContext();
  }

  /** Offers the active editor's selection, or its file. While the chat's own tab is active, that is the one beside it. */
  async updateOffer(): Promise<void> {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    const editor = (this.offeredFrom =
      activeTextEditor ?? visibleTextEditors.find((each) => each === this.offeredFrom));
    const offer = editor && (await this.attachmentOf(editor.document.uri, editor.selection));
    if (editor !== this.offeredFrom) return;
    this.offer = offer;
    this.showContext();
  }

  /** Drops the drafts of those of `sessions` that were deleted. */
  async forgetDeleted(workspace: Workspace, sessions: readonly string[]): Promise<void> {
    for (const session of sessions.filter((id) => this.drafts.has(id))) {
      if (!(await isDeleted(workspace.sessions, session))) continue;
      this.drafts.forget(session);
      this.images.sweep();
    }
  }

  private async attachmentOf(uri: vscode.Uri, selection?: vscode.Selection): Promise<Attachment | undefined> {
    const { state } = this.window;
    if (state.kind !== 'open') return undefined;
    return stagedAttachmentOf(this.reviews, uri, selection) ?? attachmentOf(state.workspace, uri, selection);
  }

  /** The problems are those of the moment at which the message is sent. */
  private async withProblems(attachment: Attachment): Promise<Attachment> {
    if (attachment.kind !== 'problems') return attachment;
    return { ...attachment, problems: await editorProblems(await this.window.workspace()) };
  }

  private showContext(): void {
    const { attachments, images = [], plan } = this.drafts.get(this.session);
    const offer = this.offer && !hasAttachment(attachments, this.offer) ? this.offer : undefined;
    this.pages.post({ type: 'context', attachments, offer, plan });
    this.pages.post({ type: 'draft-images', images, preparing: this.images.preparing });
  }
}

/** The file that was dragged from the Explorer or from a tab. The page is not trusted to name one outside the workspace. */
export async function droppedFile(workspace: Workspace, dropped: string): Promise<vscode.Uri> {
  const given = vscode.Uri.parse(dropped);
  // A remote window's page has another name for the files that are local to the extension.
  const uri = given.scheme === 'vscode-remote' ? vscode.Uri.file(given.path) : given;
  if (await attachmentOf(workspace, uri)) return uri;
  throw new GreenroomError(
    'invalid',
    `${posix.basename(uri.path)} is not in the open folder. If it is an image, paste it, or use Add File to Chat.`,
  );
}

const mostFilesToPick = 20_000;

/** Asks for one of the files that the editor's own search would look in. */
export async function pickFile(): Promise<vscode.Uri | undefined> {
  const elsewhere = { label: '$(file-media) An image from another folder…', alwaysShow: true, uri: undefined };
  const items = fileItems().then((files) => [...files, elsewhere]);
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: 'Choose a file to send with your message',
    matchOnDescription: true,
  });
  if (picked !== elsewhere) return picked?.uri;
  const filters = { Images: ['png', 'jpg', 'jpeg', 'gif', 'webp', 'bmp', 'tif', 'tiff'] };
  return (await vscode.window.showOpenDialog({ title: 'Attach an Image', openLabel: 'Attach', filters }))?.[0];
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
