import { createHash } from 'node:crypto';
import * as vscode from 'vscode';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import type { FileText } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import { isDeleted, type EditorWindow } from '../window';
import { MergeDrafts } from './merge-drafts';
import { closeTabs, saveDocuments } from './tabs';
import { overlayScheme, overlayUri, stagedPathOf, versionOf, type StagedPath } from './uris';

/** Merging a conflict by hand. A save, by the user or by auto-save, only keeps a draft. Finish Merge resolves it. */
export class HandMerges extends DisposableOwner implements vscode.CodeLensProvider {
  private readonly drafts: MergeDrafts;

  constructor(
    private readonly window: EditorWindow,
    storage: vscode.Uri,
  ) {
    super();
    this.drafts = new MergeDrafts(vscode.Uri.joinPath(storage, 'merges').fsPath);
    this.own(vscode.languages.registerCodeLensProvider({ scheme: overlayScheme }, this));
    this.own(
      window.onDidReceive((event) => {
        if (event.type !== 'changed') return;
        this.forgetDeleted(event.sessions).catch((error: unknown) => window.log.warn(messageOf(error)));
      }),
    );
  }

  /** Opens the merge of `place` where the user left it, or else both versions between conflict markers. */
  async open(place: StagedPath): Promise<void> {
    await saveMerge(place);
    const [draft, { text, revision }] = [await this.drafts.get(place), await this.marked(place)];
    const outdated = draft !== undefined && draft.revision !== revision;
    const start = !draft || (outdated && (!draft.edited || (await askToStartOver(place))));
    if (start) {
      await closeTabs(overlayUri(place, 'conflict'));
      await this.drafts.put(place, { text, revision, edited: false });
    }
    await vscode.window.showTextDocument(overlayUri(place, 'conflict'), { preview: false });
  }

  /** The saved text of a merge under way. */
  async read(place: StagedPath): Promise<FileText | undefined> {
    const draft = await this.drafts.get(place);
    return (
      draft && { text: draft.text, editable: true, revision: createHash('sha256').update(draft.text).digest('hex') }
    );
  }

  async save(place: StagedPath, text: string): Promise<void> {
    const { revision } = (await this.drafts.get(place)) ?? (await this.marked(place));
    await this.drafts.put(place, { text, revision, edited: true });
  }

  /** Resolves the conflict with the merged text. If that is refused, the merge stays open as it is. */
  async finish(place: StagedPath): Promise<void> {
    const { review } = await this.window.trustedWorkspace();
    await saveMerge(place);
    const { text, revision } = (await this.drafts.get(place)) ?? (await this.marked(place));
    await review.resolve(place.session, place.path, { text, revision });
    await this.end(place);
  }

  /** Ends the merge and leaves the conflict. False if the user would rather keep what they typed. */
  async discard(place: StagedPath): Promise<boolean> {
    await saveMerge(place);
    if ((await this.drafts.get(place))?.edited && !(await askToDiscard(place))) return false;
    await this.end(place);
    return true;
  }

  /** Closes the merge of a conflict that was resolved another way. The draft stays, since that can be undone. */
  async putAside(place: StagedPath): Promise<void> {
    await saveMerge(place);
    await closeTabs(overlayUri(place, 'conflict'));
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const place = mergeOf(document.uri);
    if (!place || !vscode.workspace.isTrusted) return [];
    const commands = [
      { title: '$(check)Finish Merge', command: 'greenroom.finishMerge', arguments: [place] },
      { title: '$(discard)Discard Merge', command: 'greenroom.discardMerge', arguments: [place] },
      { title: 'Saving keeps a draft', command: '' },
    ];
    return commands.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }

  private async end(place: StagedPath): Promise<void> {
    await closeTabs(overlayUri(place, 'conflict'));
    await this.drafts.remove(place);
  }

  private async marked({ session, path }: StagedPath): Promise<FileText> {
    const file = await (await this.window.workspace()).review.read(session, path, 'conflict');
    if (file?.editable) return file;
    throw new GreenroomError('invalid', `${path} has no text to merge by hand. Keep your version or the agent's.`);
  }

  private async forgetDeleted(sessions: readonly string[]): Promise<void> {
    for (const session of sessions) {
      if (!(await this.drafts.has(session))) continue;
      if (await isDeleted((await this.window.workspace()).sessions, session)) await this.drafts.removeAll(session);
    }
  }
}

/** The conflict that `uri` merges by hand; undefined for any other document. */
export function mergeOf(uri: vscode.Uri | undefined): StagedPath | undefined {
  return uri && versionOf(uri) === 'conflict' ? stagedPathOf(uri) : undefined;
}

async function saveMerge(place: StagedPath): Promise<void> {
  const wanted = overlayUri(place, 'conflict').toString();
  await saveDocuments((uri) => uri.toString() === wanted);
}

async function askToStartOver({ path }: StagedPath): Promise<boolean> {
  const ways = [
    { label: 'Continue My Merge', detail: 'Opens what you typed earlier.', over: false },
    { label: 'Start Over', detail: 'Drops what you typed, and opens both versions as they are now.', over: true },
  ];
  const placeHolder = `${path} has changed since you began to merge it`;
  return (await vscode.window.showQuickPick(ways, { placeHolder }))?.over ?? false;
}

async function askToDiscard({ path }: StagedPath): Promise<boolean> {
  const options = { modal: true, detail: 'What you typed in the merge is lost, and the conflict stays.' };
  return (await vscode.window.showWarningMessage(`Discard your merge of ${path}?`, options, 'Discard')) !== undefined;
}
