import * as vscode from 'vscode';
import { hasCode } from '../../../../../shared/errors';
import { Queue, type FileText, type StagedFileView } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import type { EditorWindow } from '../window';
import type { HandMerges } from './hand-merges';
import type { StagedChanges } from './staged-changes';
import { openDocumentOf } from './tabs';
import { overlayScheme, stagedPathOf, versionOf } from './uris';

const emptyFile: FileText = { text: '', editable: false, revision: '' };

/** Past this many open documents, as in a multi-file diff, each hears of a change only once it is on screen. */
const mostToAnnounce = 50;
/** A multi-file diff asks for all of its files at once, and answering them together would stall the host. */
const mostLoads = 16;

interface Loaded extends FileText {
  readonly bytes: Uint8Array;
}

interface Seen {
  readonly revision: string;
  readonly stat: vscode.FileStat;
}

/** Serves the overlay as files. Saving staged text stages the edit, and saving a merge keeps its draft. */
export class OverlayFileSystem extends DisposableOwner implements vscode.FileSystemProvider {
  /** By URI, what was last reported. Its time advances exactly when the content changes. */
  private readonly latest = new Map<string, Seen>();
  /** By URI, what the editor's text started from. A save is merged around whatever was staged since. */
  private readonly read = new Map<string, Seen>();
  /** The URIs of the open documents that have not heard of the last change. */
  private behind = new Set<string>();
  private readonly loads = new Queue(mostLoads);

  private readonly changed = this.own(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  readonly onDidChangeFile = this.changed.event;

  constructor(
    private readonly window: EditorWindow,
    changes: StagedChanges,
    private readonly merges: HandMerges,
  ) {
    super();
    this.own(vscode.workspace.registerFileSystemProvider(overlayScheme, this, { isCaseSensitive: true }));
    this.own(changes.onDidChange(() => this.announceChanges()));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.announce(visibleDocuments())));
    // The editor ignores news of a document while it is saving it, and a save that was merged is such news.
    this.own(
      vscode.workspace.onDidSaveTextDocument(({ uri }) => uri.scheme === overlayScheme && this.announceChanges()),
    );
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    // The editor refuses to save over a file that is newer than its text, but here the save merges.
    const start = this.read.get(uri.toString());
    return (start && openDocumentOf(uri)?.isDirty ? start : this.see(uri, await this.load(uri))).stat;
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const file = await this.load(uri);
    this.read.set(uri.toString(), this.see(uri, file));
    return file.bytes;
  }

  async writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    const [stagedPath, version] = [stagedPathOf(uri), versionOf(uri)];
    if (!stagedPath || (version !== 'staged' && version !== 'conflict'))
      throw vscode.FileSystemError.NoPermissions(uri);
    const { review } = await this.window.trustedWorkspace();
    const text = new TextDecoder('utf-8', { fatal: true }).decode(content);
    if (version === 'conflict') {
      await this.merges.save(stagedPath, text);
    } else {
      const { revision } = this.read.get(uri.toString()) ?? (await this.load(uri));
      await review.edit(stagedPath.session, stagedPath.path, text, revision);
    }
    // Typing can go on before the editor reads again. Unless the save was merged, it goes on from the saved text.
    const saved = await this.load(uri);
    if (sameLines(saved.text, text)) this.read.set(uri.toString(), this.see(uri, saved));
  }

  watch(): vscode.Disposable {
    // Every open document is watched already.
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  delete(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  rename(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  private load(uri: vscode.Uri): Promise<Loaded> {
    return this.loads.share(uri.toString(), async () => {
      const file = await this.textOf(uri);
      return { ...file, bytes: bytesOf(uri, file.text) };
    });
  }

  private async textOf(uri: vscode.Uri): Promise<FileText> {
    const [stagedPath, version] = [stagedPathOf(uri), versionOf(uri)];
    if (!stagedPath || !version) throw vscode.FileSystemError.FileNotFound(uri);
    if (version === 'empty') return emptyFile;
    const { review } = await this.window.workspace();
    const draft = version === 'conflict' ? await this.merges.read(stagedPath) : undefined;
    const file =
      draft ??
      (await review.read(stagedPath.session, stagedPath.path, version).catch((error: unknown) => {
        if (!hasCode(error, 'not-found')) throw error;
      }));
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    return { ...file, editable: file.editable && version !== 'base' && vscode.workspace.isTrusted };
  }

  private see(uri: vscode.Uri, file: Loaded): Seen {
    const before = this.latest.get(uri.toString());
    const unchanged = before?.revision === file.revision;
    const stat = {
      type: vscode.FileType.File,
      ctime: 0,
      mtime: unchanged ? before.stat.mtime : Math.max(Date.now(), (before?.stat.mtime ?? 0) + 1),
      size: file.bytes.length,
      permissions: file.editable ? undefined : vscode.FilePermission.Readonly,
    };
    const seen = { revision: file.revision, stat };
    this.latest.set(uri.toString(), seen);
    return seen;
  }

  private announceChanges(): void {
    const open = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === overlayScheme);
    this.behind = new Set(open.map(({ uri }) => uri.toString()));
    this.announce(open.length > mostToAnnounce ? visibleDocuments() : open);
  }

  private announce(documents: readonly vscode.TextDocument[]): void {
    const due = documents.filter(({ uri }) => this.behind.delete(uri.toString()));
    if (due.length > 0) this.changed.fire(due.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
  }
}

function visibleDocuments(): vscode.TextDocument[] {
  return vscode.window.visibleTextEditors.map(({ document }) => document);
}

/** The text is decoded already. Where the editor would decode it as something else, a BOM holds it to UTF-8. */
function bytesOf(uri: vscode.Uri, text: string): Uint8Array {
  const settings = vscode.workspace.getConfiguration('files', uri);
  const plain = settings.get('encoding') === 'utf8' && !settings.get('autoGuessEncoding');
  const hasLanguageEncodings = Boolean(settings.inspect('encoding')?.languageIds?.length);
  return Buffer.from(plain && !hasLanguageEncodings ? text : `\ufeff${text}`);
}

/** The editor gives a document one kind of line ending, while the file keeps its own. */
function sameLines(one: string, other: string): boolean {
  return one.replace(/\r\n?/g, '\n') === other.replace(/\r\n?/g, '\n');
}

const decorations: Record<StagedFileView['change'] | 'conflict', vscode.FileDecoration> = {
  added: decoration('A', 'Added', 'added'),
  modified: decoration('M', 'Modified', 'modified'),
  deleted: decoration('D', 'Deleted', 'deleted'),
  moved: decoration('R', 'Moved', 'renamed'),
  conflict: decoration('!', 'Conflict', 'conflicting'),
};

/** Of an event that names more URIs than this, the editor drops some. */
const mostNamed = 250;

/** Gives staged files the letters and colours of source control, in the tree and on tabs. */
export class StagedFileDecorations extends DisposableOwner implements vscode.FileDecorationProvider {
  /** Naming the URIs that changed updates them in place; without names, all decorations flicker. */
  private readonly decorated = new Map<string, vscode.Uri>();
  private readonly changed = this.own(new vscode.EventEmitter<vscode.Uri[] | undefined>());
  readonly onDidChangeFileDecorations = this.changed.event;

  constructor(private readonly changes: StagedChanges) {
    super();
    this.own(vscode.window.registerFileDecorationProvider(this));
    this.own(changes.onDidChange(() => this.announceChanges()));
  }

  async provideFileDecoration(uri: vscode.Uri): Promise<vscode.FileDecoration | undefined> {
    const stagedPath = stagedPathOf(uri);
    if (!stagedPath || versionOf(uri) === 'empty') return undefined;
    this.decorated.set(uri.toString(), uri);
    // A session that is gone or unreadable has nothing to mark.
    const review = await this.changes.get(stagedPath.session).catch(() => undefined);
    const file = review?.files.find(({ path }) => path === stagedPath.path);
    return file && decorations[file.conflict === undefined ? file.change : 'conflict'];
  }

  private announceChanges(): void {
    const named = this.decorated.size <= mostNamed ? [...this.decorated.values()] : undefined;
    // Without names, the editor asks again only for what is on screen.
    if (!named) this.decorated.clear();
    this.changed.fire(named);
  }
}

function decoration(badge: string, tooltip: string, color: string): vscode.FileDecoration {
  return new vscode.FileDecoration(badge, tooltip, new vscode.ThemeColor(`gitDecoration.${color}ResourceForeground`));
}
