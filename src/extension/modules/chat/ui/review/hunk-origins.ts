import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { escapeMarkdown } from '../../../../../shared/markdown';
import { visibleText } from '../../../../../shared/visible';
import { age, counted, shortened } from '../../../../../shared/wording';
import type { HunkOrigin, HunkOrigins } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import { oneLine } from '../row-text';
import type { EditorWindow } from '../window';
import type { FileReview, ReviewDocuments } from './review-documents';
import { reviewScheme, stagedPathOf } from './uris';

const most = { stepsInHover: 5, subjectCharacters: 120 };

/** Says above each hunk which turn or task made it, and on hover what the agent said at that step. */
export class HunkOriginHints extends DisposableOwner implements vscode.CodeLensProvider, vscode.HoverProvider {
  readonly onDidChangeCodeLenses: vscode.Event<void>;
  /** A review is replaced when its hunks change, so its origins are asked for once. */
  private readonly known = new WeakMap<FileReview, Promise<ReadonlyMap<string, HunkOrigins>>>();

  constructor(
    private readonly window: EditorWindow,
    private readonly documents: ReviewDocuments,
  ) {
    super();
    this.onDidChangeCodeLenses = documents.onDidUpdate;
    this.own(vscode.languages.registerCodeLensProvider({ scheme: reviewScheme }, this));
    this.own(vscode.languages.registerHoverProvider({ scheme: reviewScheme }, this));
  }

  /** These have no command yet, so that Accept and Reject never wait for the history. */
  provideCodeLenses(document: vscode.TextDocument): OriginLens[] {
    const review = this.documents.reviewOf(document);
    if (!review || review.conflict !== undefined) return [];
    const pending = review.hunks.filter(({ state }) => state === 'pending');
    return pending.map(({ id, start }) => new OriginLens(start, () => this.originsOf(document, review, id)));
  }

  async resolveCodeLens(lens: vscode.CodeLens): Promise<vscode.CodeLens> {
    const origins = lens instanceof OriginLens ? await lens.origins() : undefined;
    lens.command = { title: origins ? `From ${oneLine(origins.summary)}` : 'Origin unknown', command: '' };
    return lens;
  }

  async provideHover(document: vscode.TextDocument, { line }: vscode.Position): Promise<vscode.Hover | undefined> {
    const review = this.documents.reviewOf(document);
    const hunk = review?.hunks.find(({ start, end }) => start <= line && line < end);
    const origins = review && hunk && (await this.originsOf(document, review, hunk.id));
    if (!origins) return undefined;
    const earlier = origins.steps.length - most.stepsInHover;
    const parts = origins.steps.slice(-most.stepsInHover).map(described);
    if (earlier > 0) parts.unshift(`After ${counted(earlier, 'earlier step')}:`);
    return new vscode.Hover(new vscode.MarkdownString(parts.join('\n\n')), document.lineAt(line).range);
  }

  private async originsOf(
    document: vscode.TextDocument,
    review: FileReview,
    hunk: string,
  ): Promise<HunkOrigins | undefined> {
    const origins = this.known.get(review) ?? this.read(document.uri);
    this.known.set(review, origins);
    return (await origins).get(hunk);
  }

  private async read(uri: vscode.Uri): Promise<ReadonlyMap<string, HunkOrigins>> {
    const stagedPath = stagedPathOf(uri);
    if (!stagedPath) return new Map();
    const { session, path, sinceReview } = stagedPath;
    try {
      const origins = await (await this.window.workspace()).rounds.origins(session, path, { sinceReview });
      return new Map(origins.map((each) => [each.hunk, each]));
    } catch (error) {
      this.window.log.warn(`Couldn't tell who changed ${path}: ${messageOf(error)}`);
      return new Map();
    }
  }
}

class OriginLens extends vscode.CodeLens {
  constructor(
    line: number,
    readonly origins: () => Promise<HunkOrigins | undefined>,
  ) {
    super(new vscode.Range(line, 0, line, 0));
  }
}

/** One step as Markdown, in which nothing that a person or a model wrote is markup. */
function described({ label, at, call, prompt, words }: HunkOrigin): string {
  const plain = (text: string, lineBreak?: string): string => escapeMarkdown(visibleText(text), lineBreak);
  const what = call && plain(`${call.name} ${shortened(call.subject, most.subjectCharacters)}`);
  return [
    [`**From ${plain(label)}**`, what, age(at)].filter(Boolean).join(' · '),
    prompt && `You: ${plain(prompt)}`,
    words && `Agent: ${plain(words, '  \n')}`,
  ]
    .filter(Boolean)
    .join('  \n');
}
