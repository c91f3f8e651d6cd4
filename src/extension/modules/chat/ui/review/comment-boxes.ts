/*
 * Text that is typed in a comment's box and not saved yet. The editor shows each box to extensions as a document, and
 * brings its text back when its file is shown again. It loses the text if the file never is, and this keeps it then.
 */
import * as vscode from 'vscode';
import { hasCode, messageOf } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { Queue } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import { notify } from '../notifications';
import type { EditorWindow } from '../window';
import type { StagedChanges } from './staged-changes';
import { stagedPathOf } from './uris';

/** The id of our comment controller, which the manifest's menus name too. */
export const commentController = 'greenroom';

const parkedKey = 'parkedComments';
/** The editor reports a closed box and a closed editor one after the other, in no fixed order. */
const settleMs = 300;

/** For each box that has text, the document that it is in. */
const hosts = new Map<vscode.TextDocument, vscode.Uri>();

/** Tells whether a box on screen has unsaved text: any, or one in the document `uri`. */
export function isTypingComment(uri?: vscode.Uri): boolean {
  return [...hosts.values()].some((host) => host.toString() === (uri ?? host).toString());
}

/** The text of a box that left the screen with its document. */
interface Parked {
  readonly uri: string;
  readonly text: string;
  /** The editor has lost it, since the window was reloaded. */
  readonly isLost?: true;
}

/** Saves a box's text as a draft when the editor can no longer bring it back. */
export class CommentBoxes extends DisposableOwner {
  private parked: Parked[];
  private host = vscode.window.activeTextEditor?.document.uri;
  private readonly rescues = new Queue();

  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
  ) {
    super();
    this.parked = window.memory.get<Parked[]>(parkedKey, []).map((each) => ({ ...each, isLost: true }));
    this.own(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor && editor.document.uri.scheme !== 'comment') this.host = editor.document.uri;
      }),
    );
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => this.typedIn(document)));
    this.own(vscode.workspace.onDidCloseTextDocument((document) => this.closed(document)));
    this.own(changes.onDidChange(() => this.rescue()));
  }

  /** The text is stored, so its box no longer holds a review open. */
  saved(text: string): void {
    for (const box of hosts.keys()) if (box.getText() === text) hosts.delete(box);
  }

  private typedIn(box: vscode.TextDocument): void {
    if (box.uri.scheme !== 'comment' || box.uri.authority !== commentController) return;
    const text = box.getText();
    const returned = this.parked.find((each) => each.text === text && !each.isLost);
    if (returned) this.keep(this.parked.filter((each) => each !== returned));
    const host = hosts.get(box) ?? (returned ? vscode.Uri.parse(returned.uri) : this.host);
    if (text.trim() !== '' && host) hosts.set(box, host);
    else hosts.delete(box);
  }

  private closed(box: vscode.TextDocument): void {
    const [uri, text] = [hosts.get(box)?.toString(), box.uri.scheme === 'comment' ? box.getText() : ''];
    if (uri === undefined) return;
    hosts.delete(box);
    setTimeout(() => {
      // A box that closed while its document stayed was discarded.
      if (!vscode.window.visibleTextEditors.some(({ document }) => document.uri.toString() === uri))
        this.keep([...this.parked, { uri, text }]);
      this.changes.refresh();
    }, settleMs);
  }

  private keep(parked: Parked[]): void {
    this.parked = parked;
    void this.window.memory.update(parkedKey, parked);
  }

  private async rescue(): Promise<void> {
    if (this.parked.length === 0 || this.window.state.kind !== 'open') return;
    await this.rescues.share('', async () => {
      for (const parked of this.parked) {
        const isDone = await this.saveIfLost(parked).catch((error: unknown) => {
          this.window.log.warn(`Couldn't save a comment (${messageOf(error)}). Its text is: ${parked.text}`);
          return hasCode(error, 'not-found');
        });
        if (isDone) this.keep(this.parked.filter((each) => each !== parked));
      }
    });
  }

  /** The editor does not say which lines a box is on, so the draft is on the whole file. */
  private async saveIfLost({ uri, text, isLost }: Parked): Promise<boolean> {
    const staged = stagedPathOf(vscode.Uri.parse(uri));
    if (!staged) return isLost === true;
    const { session, path } = staged;
    if (!isLost && (await this.changes.get(session)).files.some((file) => file.path === path)) return false;
    const { comments } = await this.window.trustedWorkspace();
    const id = await comments.add(session, { path, seen: [] }, text.slice(0, limits.comments.characters));
    notify('info', `What you were typing on ${path} is saved as comment ${id}, which is not sent yet.`, {
      title: 'Go to Comment',
      command: 'greenroom.goToComment',
      argument: { session, comment: id },
    });
    return true;
  }
}
