import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { hasCode, messageOf } from '../../../../../shared/errors';
import { Queue, type LastReview, type ReviewDocument } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import type { EditorWindow } from '../window';
import { isTypingComment } from './comments/comment-boxes';
import { withChangesDrawn } from './long-lines';
import { reviewText, withBothSides } from './review-text';
import type { StagedChanges } from './staged-changes';
import { closeTabs, openDocumentOf, shownUris } from './tabs';
import { reviewScheme, reviewUri, stagedPathOf, type StagedPath } from './uris';

/** The longest that opening a review waits for the editor to take its new text. */
const patienceMs = 30_000;

/** A file's review. An agent's changes can't be accepted: they are approved with their task. */
export interface FileReview extends ReviewDocument {
  readonly ofAgent: boolean;
  /** Set if it shows only what is new since then. */
  readonly since?: LastReview;
  /** The user has asked for the lines of a folded file. */
  readonly unfolded?: boolean;
}

interface Loaded {
  readonly review: FileReview;
  readonly text: string;
}

/** An editor, and the review whose lines it shows. */
export interface ShownReview extends StagedPath {
  readonly editor: vscode.TextEditor;
  readonly review: FileReview;
}

/** The read-only documents of the inline review. One with nothing left to show closes itself. */
export class ReviewDocuments extends DisposableOwner implements vscode.TextDocumentContentProvider {
  private readonly loaded = new Map<string, Loaded>();
  /** The documents that are in their alias language. Text shown any sooner would get errors that outlast the switch. */
  private readonly aliased = new WeakSet<vscode.TextDocument>();
  /** The URIs of the folded files whose lines the user has asked for. */
  private readonly unfolded = new Set<string>();
  /** Where the moved file that a document shows, or last showed, came from. */
  private readonly origins = new WeakMap<vscode.TextDocument, string>();
  private readonly loads = new Queue();

  private readonly changed = this.own(new vscode.EventEmitter<vscode.Uri>());
  private readonly updated = this.own(new vscode.EventEmitter<void>());
  readonly onDidChange = this.changed.event;
  /** What `reviewOf` answers may have changed. */
  readonly onDidUpdate = this.updated.event;

  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
  ) {
    super();
    this.own(vscode.workspace.registerTextDocumentContentProvider(reviewScheme, this));
    this.own(changes.onDidChange(() => this.reloadAll()));
    this.own(vscode.workspace.onDidOpenTextDocument((document) => this.fill(document)));
    for (const document of vscode.workspace.textDocuments) void this.fill(document);
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === reviewScheme) this.updated.fire();
      }),
    );
  }

  /** The review in the active editor. */
  get active(): ShownReview | undefined {
    const editor = vscode.window.activeTextEditor;
    return editor && this.shownIn(editor);
  }

  /** The reviews that are on the screen. */
  get visible(): ShownReview[] {
    return vscode.window.visibleTextEditors.flatMap((editor) => this.shownIn(editor) ?? []);
  }

  /** Like `active`, once the editor has taken the review's latest text. */
  async activeWhenCurrent(): Promise<ShownReview | undefined> {
    const document = vscode.window.activeTextEditor?.document;
    if (document) await this.untilCurrent(document);
    return this.active;
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const document = openDocumentOf(uri);
    if (!document || !this.aliased.has(document)) return '\n';
    const loaded = this.loaded.get(uri.toString()) ?? (await this.load(uri));
    return loaded?.text ?? 'Nothing is staged in this file.\n';
  }

  /** Undefined while the text lags behind the review, so that nothing is ever drawn on, or decided by, the wrong lines. */
  reviewOf(document: vscode.TextDocument): FileReview | undefined {
    const loaded = this.loaded.get(document.uri.toString());
    if (!loaded) return undefined;
    return loaded.text === document.getText() ? loaded.review : undefined;
  }

  /** Shows the up-to-date review of `stagedPath`. Undefined if nothing is staged there. */
  async open(stagedPath: StagedPath, options: vscode.TextDocumentShowOptions = {}): Promise<ShownReview | undefined> {
    const uri = reviewUri(stagedPath);
    const document = await vscode.workspace.openTextDocument(uri);
    if (!(await this.load(uri))) return undefined;
    await this.untilCurrent(document);
    const editor = await vscode.window.showTextDocument(document, { preview: true, ...options });
    await this.untilCurrent(document);
    return this.shownIn(editor);
  }

  /** Has a folded file's review show its lines, or hide them again, from when it is next opened. */
  toggleFold(stagedPath: StagedPath): void {
    const key = reviewUri(stagedPath).toString();
    if (!this.unfolded.delete(key)) this.unfolded.add(key);
  }

  /** A review opens blank, and gets its text once it is in its alias language. */
  private async fill(document: vscode.TextDocument): Promise<void> {
    if (document.uri.scheme !== reviewScheme) return;
    try {
      await useAliasLanguage(document);
    } finally {
      this.aliased.add(document);
      this.changed.fire(document.uri);
    }
  }

  private shownIn(editor: vscode.TextEditor): ShownReview | undefined {
    const [stagedPath, review] = [stagedPathOf(editor.document.uri), this.reviewOf(editor.document)];
    return stagedPath && review && { ...stagedPath, editor, review };
  }

  private reloadAll(): void {
    if (this.window.state.kind !== 'open') return;
    const shown = shownUris().filter((uri) => uri.scheme === reviewScheme);
    for (const key of this.loaded.keys()) if (!openDocumentOf(vscode.Uri.parse(key))) this.loaded.delete(key);
    for (const uri of shown) {
      this.load(uri)
        .then((loaded) => (loaded || isTypingComment(uri) ? undefined : this.close(uri)))
        .catch((error: unknown) => this.window.log.warn(`Couldn't refresh ${uri.path}: ${messageOf(error)}`));
    }
  }

  /** If the file in front has been moved, its review goes on at the new path. */
  private async close(uri: vscode.Uri): Promise<void> {
    const [stagedPath, document] = [stagedPathOf(uri), openDocumentOf(uri)];
    const origin = (document && this.origins.get(document)) ?? stagedPath?.path;
    // A session that is gone has no moves.
    const review = stagedPath && (await this.changes.get(stagedPath.session).catch(() => undefined));
    const moved = review?.files.find(({ path, movedFrom }) => movedFrom === origin && path !== stagedPath?.path);
    if (stagedPath && moved && document && vscode.window.activeTextEditor?.document === document)
      await this.open({ ...stagedPath, path: moved.path }, { preserveFocus: true });
    await closeTabs(uri);
  }

  private load(uri: vscode.Uri): Promise<Loaded | undefined> {
    const key = uri.toString();
    return this.loads.share(key, async () => {
      const review = await this.read(uri);
      const [before, loaded] = [this.loaded.get(key), review && { review, text: reviewText(review) }];
      const document = openDocumentOf(uri);
      if (document && review?.movedFrom !== undefined) this.origins.set(document, review.movedFrom);
      // Most changes leave a review as it is, and then nothing is compared, painted or given lenses again.
      if (showTheSame(before, loaded) && document && this.reviewOf(document)) return before;
      if (loaded) this.loaded.set(key, loaded);
      else this.loaded.delete(key);
      if (loaded && document) this.changed.fire(uri);
      this.updated.fire();
      return loaded;
    });
  }

  private async read(uri: vscode.Uri): Promise<FileReview | undefined> {
    const stagedPath = stagedPathOf(uri);
    if (!stagedPath) return undefined;
    const { review, rounds, sessions } = await this.window.workspace();
    try {
      const unfolded = this.unfolded.has(uri.toString());
      const { session, path, sinceReview } = stagedPath;
      const news = sinceReview ? await rounds.document(session, path, { unfold: unfolded }) : undefined;
      // A conflict is resolved as a whole, however much of it is new.
      const isWhole = !sinceReview || news?.conflict !== undefined;
      const document = isWhole ? await review.document(session, path, { unfold: unfolded }) : news;
      // A file that has been moved is reviewed at its new path.
      if (document?.path !== stagedPath.path) return undefined;
      const ofAgent = (await sessions.get(stagedPath.session)).agent !== undefined;
      if (document.conflict === undefined) return { ...withChangesDrawn(document), ofAgent, unfolded };
      // A file that can't be read has no merged text, and the conflict's own words say so.
      const merged = await review.read(stagedPath.session, stagedPath.path, 'conflict').catch(() => undefined);
      return { ...withBothSides(document, merged?.text ?? ''), ofAgent };
    } catch (error) {
      if (hasCode(error, 'not-found')) return undefined;
      throw error;
    }
  }

  private untilCurrent(document: vscode.TextDocument): Promise<void> {
    const isOver = (): boolean => this.reviewOf(document) !== undefined || !this.loaded.has(document.uri.toString());
    if (isOver()) return Promise.resolve();
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        listener.dispose();
        resolve();
      };
      const timer = setTimeout(done, patienceMs);
      const listener = this.onDidUpdate(() => isOver() && done());
    });
  }
}

/** The rest of a review's lines follows from its text and its hunks. */
function showTheSame(one: Loaded | undefined, other: Loaded | undefined): boolean {
  const shownOf = (loaded: Loaded | undefined): unknown => loaded && { ...loaded.review, lines: loaded.text };
  return isDeepStrictEqual(shownOf(one), shownOf(other));
}

/**
 * Moves a review to the alias of its language, where the manifest has one. A review holds old and new lines together,
 * so its real language would find syntax errors in it. An alias has the colours and nothing else.
 */
async function useAliasLanguage(document: vscode.TextDocument): Promise<void> {
  const alias = `greenroom-${document.languageId}`;
  const languages = await vscode.languages.getLanguages();
  if (languages.includes(alias) && !document.isClosed) await vscode.languages.setTextDocumentLanguage(document, alias);
}
