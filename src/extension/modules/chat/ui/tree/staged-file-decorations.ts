import * as vscode from 'vscode';
import type { StagedFileView } from '../../backend';
import { stagedPathOf, versionOf } from '../files/uris';
import { DisposableOwner } from '../owner';
import type { StagedChanges } from '../window/staged-changes';

const decorations: Record<StagedFileView['change'] | 'conflict', vscode.FileDecoration> = {
  added: decoration('A', 'Added', 'added'),
  modified: decoration('M', 'Modified', 'modified'),
  deleted: decoration('D', 'Deleted', 'deleted'),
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
    const place = stagedPathOf(uri);
    if (!place || versionOf(uri) === 'empty') return undefined;
    this.decorated.set(uri.toString(), uri);
    // A session that is gone or unreadable has nothing to mark.
    const review = await this.changes.get(place.session).catch(() => undefined);
    const file = review?.files.find(({ path }) => path === place.path);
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
