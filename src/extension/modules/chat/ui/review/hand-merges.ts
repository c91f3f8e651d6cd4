import { createHash } from 'node:crypto';
import * as vscode from 'vscode';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import type { FileText } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import { confirm } from '../notifications';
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

  /** Opens the merge of `stagedPath` where the user left it, or else both versions between conflict markers. */
  async open(stagedPath: StagedPath): Promise<void> {
    await saveMerge(stagedPath);
    const [draft, { text, revision }] = [await this.drafts.get(stagedPath), await this.withMarkers(stagedPath)];
    const outdated = draft !== undefined && draft.revision !== revision;
    const start = !draft || (outdated && (!draft.edited || (await askToStartOver(stagedPath))));
    if (start) {
      await closeTabs(overlayUri(stagedPath, 'conflict'));
      await this.drafts.put(stagedPath, { text, revision, edited: false });
    }
    await vscode.window.showTextDocument(overlayUri(stagedPath, 'conflict'), { preview: false });
  }

  /** The saved text of a merge under way. */
  async read(stagedPath: StagedPath): Promise<FileText | undefined> {
    const draft = await this.drafts.get(stagedPath);
    return (
      draft && { text: draft.text, editable: true, revision: createHash('sha256').update(draft.text).digest('hex') }
    );
  }

  async save(stagedPath: StagedPath, text: string): Promise<void> {
    const { revision } = (await this.drafts.get(stagedPath)) ?? (await this.withMarkers(stagedPath));
    await this.drafts.put(stagedPath, { text, revision, edited: true });
  }

  /** Resolves the conflict with the merged text. If that is refused, the merge stays open as it is. */
  async finish(stagedPath: StagedPath): Promise<void> {
    const { review } = await this.window.trustedWorkspace();
    await saveMerge(stagedPath);
    const { text, revision } = (await this.drafts.get(stagedPath)) ?? (await this.withMarkers(stagedPath));
    await review.resolve(stagedPath.session, stagedPath.path, { text, revision });
    await this.end(stagedPath);
  }

  /** Ends the merge and leaves the conflict. False if the user would rather keep what they typed. */
  async discard(stagedPath: StagedPath): Promise<boolean> {
    await saveMerge(stagedPath);
    if ((await this.drafts.get(stagedPath))?.edited && !(await askToDiscard(stagedPath))) return false;
    await this.end(stagedPath);
    return true;
  }

  /** Closes the merge of a conflict that was resolved another way. The draft stays, since that can be undone. */
  async putAside(stagedPath: StagedPath): Promise<void> {
    await saveMerge(stagedPath);
    await closeTabs(overlayUri(stagedPath, 'conflict'));
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const stagedPath = mergeOf(document.uri);
    if (!stagedPath || !vscode.workspace.isTrusted) return [];
    const commands = [
      { title: '$(check)Finish Merge', command: 'greenroom.finishMerge', arguments: [stagedPath] },
      { title: '$(discard)Discard Merge', command: 'greenroom.discardMerge', arguments: [stagedPath] },
      { title: 'Saving keeps a draft', command: '' },
    ];
    return commands.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }

  private async end(stagedPath: StagedPath): Promise<void> {
    await closeTabs(overlayUri(stagedPath, 'conflict'));
    await this.drafts.remove(stagedPath);
  }

  private async withMarkers({ session, path }: StagedPath): Promise<FileText> {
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

async function saveMerge(stagedPath: StagedPath): Promise<void> {
  const wanted = overlayUri(stagedPath, 'conflict').toString();
  await saveDocuments((uri) => uri.toString() === wanted);
}

async function askToStartOver({ path }: StagedPath): Promise<boolean> {
  const choices = [
    { label: 'Continue My Merge', detail: 'Opens what you typed earlier.', over: false },
    { label: 'Start Over', detail: 'Drops what you typed, and opens both versions as they are now.', over: true },
  ];
  const placeHolder = `${path} has changed since you began to merge it`;
  return (await vscode.window.showQuickPick(choices, { placeHolder }))?.over ?? false;
}

function askToDiscard({ path }: StagedPath): Promise<boolean> {
  return confirm(
    `Discard your merge of ${path}?`,
    'What you typed in the merge is lost, and the conflict stays.',
    'Discard',
  );
}
