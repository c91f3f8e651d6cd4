import * as vscode from 'vscode';
import { DisposableOwner } from '../disposable-owner';
import { reportError } from '../notifications';
import { closeWebviewTabs } from '../review/tabs';
import { oneLine } from '../row-text';
import { loadPage } from '../webview-page';
import type { EditorWindow } from '../window';
import { MonitorFeed } from './monitor-feed';
import { pageMessageSchema, savedStateSchema, type HostMessage, type PageMessage, type PageRequest } from './protocol';

const viewType = 'greenroom.monitor';

const heartbeatMs = 3000;

const commands: Record<PageRequest['type'], string> = {
  resume: 'greenroom.resumeSession',
  stop: 'greenroom.stop',
  review: 'greenroom.reviewChanges',
  'open-session': 'greenroom.openChat',
  'open-card': 'greenroom.openTask',
  'see-changes': 'greenroom.reviewTask',
  approve: 'greenroom.approveGate',
  deny: 'greenroom.denyGate',
  answer: 'greenroom.answerQuestion',
  'release-lock': 'greenroom.releaseLock',
  'manage-trust': 'workbench.trust.manage',
};

/** The window's one monitor. Its page is thrown away while hidden, and told everything again when it says `ready`. */
export class MonitorPanel extends DisposableOwner {
  private shown: { readonly panel: vscode.WebviewPanel; session: string } | undefined;
  /** The page is loaded and listening. Until then nothing is read. */
  private ready = false;
  private feed: MonitorFeed | undefined;

  constructor(private readonly window: EditorWindow) {
    super();
    const heartbeat = setInterval(() => this.post({ type: 'alive' }), heartbeatMs);
    this.own(new vscode.Disposable(() => clearInterval(heartbeat)));
    let { state } = window;
    this.own(
      window.onDidChange(() => {
        if (state !== window.state) this.follow();
        state = window.state;
      }),
    );
    // Any session may be a new agent of the shown one.
    this.own(
      window.onDidReceive(({ type }) => {
        if (type === 'changed') void this.feed?.refresh();
      }),
    );
    this.own(
      vscode.window.registerWebviewPanelSerializer(viewType, {
        deserializeWebviewPanel: (panel, saved) => {
          this.restore(panel, saved);
          return Promise.resolve();
        },
      }),
    );
  }

  /** Reveals the monitor of `session`, or of the top-level session that it works for. */
  show(session: string): void {
    if (this.shown) {
      this.shown.session = session;
      this.follow();
      this.shown.panel.reveal();
    } else {
      closeWebviewTabs(viewType);
      const options = { enableFindWidget: true };
      this.adopt(vscode.window.createWebviewPanel(viewType, 'Monitor', vscode.ViewColumn.Active, options), session);
    }
  }

  /** The panel stays open, since the editor restores only those that are. */
  override dispose(): void {
    this.feed?.close();
    super.dispose();
  }

  /** The editor restores a tab when it is first shown, and by then another monitor may have been opened. */
  private restore(panel: vscode.WebviewPanel, saved: unknown): void {
    const session = savedStateSchema.safeParse(saved).data?.session;
    if (session === undefined) {
      panel.dispose();
      return;
    }
    this.shown?.panel.dispose();
    this.adopt(panel, session);
  }

  private adopt(panel: vscode.WebviewPanel, session: string): void {
    const { webview } = panel;
    this.shown = { panel, session };
    webview.onDidReceiveMessage((data: unknown) => this.receive(data));
    panel.onDidChangeViewState(() => {
      if (!panel.visible) this.setReady(false);
    });
    panel.onDidDispose(() => {
      this.shown = undefined;
      this.setReady(false);
    });
    panel.iconPath = vscode.Uri.joinPath(this.window.extensionUri, 'media', 'icon.png');
    loadPage(webview, this.window.extensionUri, 'monitor');
  }

  private setReady(ready: boolean): void {
    this.ready = ready;
    this.follow();
  }

  /** Starts over with the present page, session and workspace. */
  private follow(): void {
    this.feed?.close();
    this.feed = undefined;
    if (!this.shown || !this.ready) return;
    const { panel, session } = this.shown;
    const { state } = this.window;
    this.post({ type: 'show', session, trusted: vscode.workspace.isTrusted });
    if (state.kind === 'unavailable') this.post({ type: 'unreadable', reason: state.reason });
    if (state.kind !== 'open') return;
    this.feed = new MonitorFeed(state.workspace.tasks, session, (update) => {
      if (update.type === 'view') panel.title = `Monitor: ${oneLine(update.view.session.title)}`;
      this.post(update);
    });
    void this.feed.refresh();
  }

  private receive(data: unknown): void {
    const parsed = pageMessageSchema.safeParse(data);
    if (parsed.success) this.answer(parsed.data).catch((error: unknown) => reportError(this.window.log, error));
    else this.window.log.warn(`Ignored a message from the monitor page: ${parsed.error.message}`);
  }

  private async answer(message: PageMessage): Promise<void> {
    if (message.type === 'ready') {
      this.setReady(true);
      return;
    }
    const { type, ...target } = message;
    await vscode.commands.executeCommand(commands[type], target);
    if (!('gate' in message)) return;
    await this.feed?.refresh();
    this.post({ type: 'answer-ended', gate: message.gate });
  }

  private post(message: HostMessage): void {
    if (this.ready) void this.shown?.panel.webview.postMessage(message);
  }
}
