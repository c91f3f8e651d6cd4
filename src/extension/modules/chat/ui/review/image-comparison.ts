/* A picture's two versions, beside its review. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { Queue, type ReviewImage } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import type { EditorWindow } from '../window';
import { imagePage, type PageImage } from './image-page';
import type { ReviewDocuments, ShownReview } from './review-documents';
import { closeWebviewTabs } from './tabs';

const viewType = 'greenroom.images';

/** Opens with the review of an image and closes with it. It never takes the focus, so the review's keys go on working. */
export class ImageComparison extends DisposableOwner {
  private panel: vscode.WebviewPanel | undefined;
  /** What was last drawn. If the user closes the tab, it stays closed until there is something else to show. */
  private drawn: string | undefined;
  private readonly updates = new Queue();

  constructor(
    private readonly window: EditorWindow,
    private readonly documents: ReviewDocuments,
  ) {
    super();
    closeWebviewTabs(viewType);
    const update = (): void => {
      this.updates
        .share('update', () => this.update())
        .catch((error: unknown) => window.log.warn(`Couldn't show an image: ${messageOf(error)}`));
    };
    this.own(documents.onDidUpdate(update));
    this.own(vscode.window.onDidChangeVisibleTextEditors(update));
    this.own(vscode.window.onDidChangeActiveTextEditor(update));
    this.own({ dispose: () => void this.panel?.dispose() });
  }

  private async update(): Promise<void> {
    const shown = [this.documents.active, ...this.documents.visible].find((each) => each?.review.images);
    const key = shown && JSON.stringify([shown.session, shown.path, shown.review.images]);
    if (key === this.drawn) return;
    if (shown) await this.draw(shown);
    else this.panel?.dispose();
    this.drawn = key;
  }

  private async draw({ session, path, review: { images } }: ShownReview): Promise<void> {
    const { review } = await this.window.workspace();
    const load = async (image: ReviewImage | undefined): Promise<PageImage | undefined> => {
      const bytes = image && (await review.image(session, path, image.hash));
      return bytes && { ...image, bytes };
    };
    const html = imagePage(await load(images?.before), await load(images?.after));
    const panel = (this.panel ??= this.createPanel());
    panel.title = `${posix.basename(path)} (Before and After)`;
    panel.webview.html = html;
    if (!panel.visible) panel.reveal(undefined, true);
  }

  private createPanel(): vscode.WebviewPanel {
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const panel = vscode.window.createWebviewPanel(viewType, 'Before and After', place, { localResourceRoots: [] });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }
}
