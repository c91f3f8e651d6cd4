/*
 * Text that is typed in a comment's box and not saved yet. The editor shows each box to extensions as a text editor, and
 * brings its text back when its file is shown again. It loses the text at a reload, and if the file never is shown again.
 *
 * Each box has a record in the memory that a project's windows share. A window that starts saves every record as a draft,
 * since it cannot tell a closed tab from an open one. If the box is still in use, its own window takes that draft back.
 */
import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { hasCode, messageOf } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { Queue, type CommentTarget } from '../../../backend';
import { DisposableOwner } from '../../disposable-owner';
import { notify } from '../../notifications';
import type { EditorWindow } from '../../window';
import type { StagedChanges } from '../staged-changes';
import { stagedPathOf, workspacePathOf } from '../uris';

/**
 * The id of our comment controller, whose start the manifest's menus name too. The editor keeps typed text under this id and
 * a thread's number. After a crash the numbers start again, so with the same id the text would turn up in another thread.
 */
export const commentController = `greenroom-${randomUUID()}`;

const keyPrefix = 'typedComment.';
/** The editor takes a box and its document off the screen one after the other. */
const settleMs = 300;

/** The text of a box. */
interface Typed {
  /** The key of its record. */
  readonly key: string;
  /** The document that the box is in. */
  readonly uri: string;
  readonly session: string;
  readonly text: string;
  /** The editor does not say which lines a box is on, so this is known only of one that we opened. */
  readonly target?: CommentTarget;
}

/** The boxes on screen that have text. */
const onScreen = new Map<vscode.TextDocument, Typed>();

/** Tells whether a box on screen has unsaved text: any, or one in the document `uri`. */
export function isTypingComment(uri?: vscode.Uri): boolean {
  return [...onScreen.values()].some((typed) => !uri || typed.uri === uri.toString());
}

/** Saves a box's text as a draft when the editor can no longer bring it back. */
export class CommentBoxes extends DisposableOwner {
  /** Texts that left the screen with their documents, and those from before a reload. */
  private readonly parked = new Set<Typed>();
  private readonly lost: Set<Typed>;
  private readonly targets = new WeakMap<vscode.TextDocument, CommentTarget>();
  private nextTarget: CommentTarget | undefined;
  private host = vscode.window.activeTextEditor?.document.uri;
  private readonly rescues = new Queue();
  private takingBack: Promise<void> | undefined;

  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
  ) {
    super();
    const keys = window.memory.keys().filter((key) => key.startsWith(keyPrefix));
    this.lost = new Set(keys.flatMap((key) => window.memory.get<Typed>(key) ?? []));
    this.own(vscode.window.onDidChangeActiveTextEditor((editor) => editor && this.focused(editor.document)));
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => this.typedIn(document)));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.noticeClosed()));
    this.own(changes.onDidChange(() => this.rescue()));
  }

  /** Tells whether a box in the document `uri` has unsaved text, on the screen or off it. */
  hasTextIn(uri: vscode.Uri): boolean {
    return [...this.parked, ...onScreen.values()].some((typed) => typed.uri === uri.toString());
  }

  /** The box that gets the focus next is on these lines. */
  opening(target: CommentTarget): void {
    this.nextTarget = target;
  }

  /** The text is about to be stored. */
  async saving(text: string): Promise<void> {
    for (const typed of onScreen.values()) if (typed.text === text) this.remember(typed, typed);
    await this.takingBack;
  }

  /** The text is stored, or was given up. */
  done(text: string): void {
    for (const [box, typed] of onScreen) {
      if (typed.text !== text) continue;
      onScreen.delete(box);
      this.forget(typed);
    }
  }

  private focused(document: vscode.TextDocument): void {
    if (document.uri.scheme !== 'comment') this.host = document.uri;
    else if (this.nextTarget) this.targets.set(document, this.nextTarget);
    this.nextTarget = undefined;
  }

  private typedIn(box: vscode.TextDocument): void {
    // A box in which a draft is edited does not say whose it is.
    const isOurs = box.uri.authority === commentController || (box.uri.authority === '' && stagedPathOf(this.host));
    if (box.uri.scheme !== 'comment' || !isOurs) return;
    const text = box.getText();
    const returned = onScreen.has(box) ? undefined : [...this.parked].find((each) => each.text === text);
    if (returned) this.parked.delete(returned);
    const session = stagedPathOf(this.host)?.session ?? this.window.session ?? '';
    const before = onScreen.get(box) ?? returned;
    const place = { key: keyPrefix + randomUUID(), uri: String(this.host), session, target: this.targets.get(box) };
    const typed = { ...(before ?? place), text };
    if (text.trim() === '') {
      onScreen.delete(box);
      this.forget(typed);
    } else {
      onScreen.set(box, typed);
      this.remember(typed, before);
    }
  }

  /** A box's document stays open after the box has gone, so only the list of editors shows that. */
  private noticeClosed(): void {
    const isShown = (uri: string): boolean =>
      vscode.window.visibleTextEditors.some(({ document }) => document.uri.toString() === uri);
    for (const [box, typed] of onScreen) {
      if (isShown(box.uri.toString())) continue;
      onScreen.delete(box);
      this.parked.add(typed);
      if (!isShown(typed.uri)) continue;
      setTimeout(() => {
        // A box that closed while its document stayed was given up, and no longer keeps that open.
        if (isShown(typed.uri) && this.parked.has(typed)) this.forget(typed);
        this.changes.refresh();
      }, settleMs);
    }
    void this.rescue();
  }

  private remember(typed: Typed, before: Typed | undefined): void {
    if (before && !this.isRemembered(before))
      this.takingBack = this.takeBack(before).catch((error: unknown) => this.window.log.warn(messageOf(error)));
    void this.window.memory.update(typed.key, typed);
  }

  /** False once another window has saved the text as a draft. */
  private isRemembered({ key }: Typed): boolean {
    return this.window.memory.get(key) !== undefined;
  }

  private forget(typed: Typed): void {
    this.lost.delete(typed);
    this.parked.delete(typed);
    void this.window.memory.update(typed.key, undefined);
  }

  /** Deletes the draft that another window made of a text, unless it has been changed, added to or sent since. */
  private async takeBack({ session, text }: Typed): Promise<void> {
    const { comments } = await this.window.trustedWorkspace();
    const copy = (await comments.list(session)).findLast(
      (comment) => comment.state === 'draft' && comment.remarks.length === 1 && comment.text === text.trim(),
    );
    if (copy) await comments.delete(session, copy.id);
  }

  private async rescue(): Promise<void> {
    if (this.parked.size + this.lost.size === 0 || this.window.state.kind !== 'open') return;
    await this.rescues.share('', async () => {
      for (const typed of [...this.lost, ...this.parked]) {
        try {
          if (!this.lost.has(typed) && (await this.canReturn(typed))) continue;
          if (this.isRemembered(typed)) await this.saveAsDraft(typed);
        } catch (error) {
          this.window.log.warn(`Couldn't save a comment: ${messageOf(error)} Its text is: ${typed.text}`);
          if (!hasCode(error, 'not-found')) continue;
        }
        this.forget(typed);
      }
    });
  }

  private async canReturn({ uri, session }: Typed): Promise<boolean> {
    const path = stagedPathOf(vscode.Uri.parse(uri))?.path;
    const isShown = vscode.window.visibleTextEditors.some(({ document }) => document.uri.toString() === uri);
    return isShown || path === undefined || (await this.changes.get(session)).files.some((file) => file.path === path);
  }

  private async saveAsDraft({ uri, session, text, target }: Typed): Promise<void> {
    const workspace = await this.window.trustedWorkspace();
    const host = vscode.Uri.parse(uri);
    const path = stagedPathOf(host)?.path ?? (await workspacePathOf(workspace, host));
    if (path === undefined) return;
    // The window may have ended between storing the text and forgetting it.
    const stored = (await workspace.comments.list(session))
      .filter((comment) => comment.path === path && comment.line === (target?.line ?? comment.line))
      .flatMap(({ remarks }) => remarks);
    if (stored.some((remark) => remark.text === text.trim())) return;
    const place = target ?? { path, seen: [] };
    const id = await workspace.comments.add(session, place, text.slice(0, limits.comments.characters));
    notify('info', `What you were typing on ${path} is saved as comment ${id}, which is not sent yet.`, {
      title: 'Go to Comment',
      command: 'greenroom.goToComment',
      argument: { session, comment: id },
    });
  }
}
