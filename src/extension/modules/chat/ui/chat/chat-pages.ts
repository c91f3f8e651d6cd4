/* The two places that can show the chat: the sidebar and an editor tab. Both show the same session and the same draft. */
import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { shortened } from '../../../../../shared/wording';
import { DisposableOwner } from '../disposable-owner';
import { oneLine } from '../row-text';
import { closeWebviewTabs, webviewTabs } from '../review/tabs';
import { loadPage } from '../webview-page';
import type { EditorWindow } from '../window';
import { pageMessageSchema, type HostMessage, type PageMessage } from './protocol';

const viewId = 'greenroom.chat';
const tabType = 'greenroom.chatTab';
const tabTitle = 'Greenroom Chat';
/** A tab grows with its title, until its close button is out of sight. */
const titleCharacters = 28;
/** How long the editor may take to restore a tab that is on screen. */
const restoringMs = 3000;

/** One loading of the page. The editor throws a page away while it is hidden, and its successor knows nothing of it. */
export interface ChatPage {
  post(message: HostMessage): void;
}

interface Place {
  /** Set while a page is loaded and listening. */
  page?: ChatPage;
  focusWhenReady?: boolean;
}

/** Keeps track of the pages that are listening, and of the one that the user turned to last. */
export class ChatPages extends DisposableOwner {
  private readonly sidebar: Place = {};
  private tab: (Place & { readonly panel: vscode.WebviewPanel; lockWhenReady: boolean }) | undefined;
  private lastUsed = this.sidebar;
  private deadTabCheck: NodeJS.Timeout | undefined;

  constructor(
    private readonly window: EditorWindow,
    private readonly onMessage: (message: PageMessage, from: ChatPage) => void,
  ) {
    super();
    this.own(vscode.window.registerWebviewViewProvider(viewId, { resolveWebviewView: (view) => this.adoptView(view) }));
    this.own(
      vscode.window.registerWebviewPanelSerializer(tabType, {
        deserializeWebviewPanel: (panel) => {
          this.adoptTab(panel, false);
          return Promise.resolve();
        },
      }),
    );
    this.own(vscode.window.tabGroups.onDidChangeTabs(() => this.watchForDeadTab()));
    this.own(new vscode.Disposable(() => clearTimeout(this.deadTabCheck)));
    this.watchForDeadTab();
  }

  /** Some page is on screen and listening. Until then there is nobody to tell. */
  get isReady(): boolean {
    return this.pages.length > 0;
  }

  /** Tells every page, or every page but one. */
  post(message: HostMessage, except?: ChatPage): void {
    if (this.tab && message.type === 'show') this.tab.panel.title = tabTitle;
    if (this.tab && message.type === 'latest')
      this.tab.panel.title = `Chat: ${shortened(oneLine(message.view.title), titleCharacters)}`;
    for (const page of this.pages) if (page !== except) page.post(message);
  }

  /** Brings the chat into view where the user had it last, and puts the cursor in its message box. */
  async focus(): Promise<void> {
    const place = this.lastUsed;
    if (place === this.tab) this.tab.panel.reveal();
    else await vscode.commands.executeCommand(`${viewId}.focus`);
    place.focusWhenReady = !place.page;
    place.page?.post({ type: 'focus' });
  }

  /** Shows the chat in its editor tab, which opens beside the code. */
  async openTab(): Promise<void> {
    if (!this.tab) {
      closeWebviewTabs(tabType);
      this.createTab(vscode.ViewColumn.Beside, false);
    }
    this.lastUsed = this.tab ?? this.sidebar;
    await this.focus();
  }

  private get pages(): ChatPage[] {
    return [this.sidebar.page, this.tab?.page].filter((page) => page !== undefined);
  }

  private createTab(viewColumn: vscode.ViewColumn, preserveFocus: boolean): void {
    const place = { viewColumn, preserveFocus };
    this.adoptTab(vscode.window.createWebviewPanel(tabType, tabTitle, place, { enableFindWidget: true }), true);
  }

  /** A tab on screen that this extension host has not been given. */
  private get unknownTab(): vscode.Tab | undefined {
    return this.tab ? undefined : webviewTabs(tabType).find(({ isActive }) => isActive);
  }

  /**
   * The tab of an extension host that died is never restored. It looks alive, and would swallow whatever is typed into
   * it. Only time tells it from one that is about to be restored.
   */
  private watchForDeadTab(): void {
    if (this.deadTabCheck || !this.unknownTab) return;
    this.deadTabCheck = setTimeout(() => {
      void this.replaceDeadTab()
        .catch((error: unknown) => this.window.log.warn(`Couldn't replace the chat's tab: ${messageOf(error)}`))
        .finally(() => (this.deadTabCheck = undefined));
    }, restoringMs);
  }

  private async replaceDeadTab(): Promise<void> {
    // On a busy machine the timer can fire while the restored tab is still on its way. A round trip lets it arrive.
    await vscode.commands.getCommands(true);
    const dead = this.unknownTab;
    if (!dead) return;
    // The new tab comes first, so that the group keeps its place and its size.
    this.createTab(dead.group.viewColumn, !dead.group.isActive);
    await vscode.window.tabGroups.close(dead, true);
  }

  private adoptView(view: vscode.WebviewView): void {
    const { sidebar } = this;
    view.onDidChangeVisibility(() => (sidebar.page = view.visible ? sidebar.page : undefined));
    view.onDidDispose(() => (sidebar.page = undefined));
    this.load(sidebar, view.webview);
  }

  /** The editor restores a tab when it is first shown, and by then another may have been opened. */
  private adoptTab(panel: vscode.WebviewPanel, isNew: boolean): void {
    this.tab?.panel.dispose();
    const tab: ChatPages['tab'] = { panel, lockWhenReady: isNew };
    this.tab = this.lastUsed = tab;
    panel.onDidChangeViewState(() => (tab.page = panel.visible ? tab.page : undefined));
    panel.onDidDispose(() => {
      this.tab = tab.page = undefined;
      this.lastUsed = this.sidebar;
    });
    panel.iconPath = vscode.Uri.joinPath(this.window.extensionUri, 'media', 'icon.png');
    this.load(tab, panel.webview);
  }

  private load(place: Place, webview: vscode.Webview): void {
    const newPage = (): ChatPage => {
      const page: ChatPage = { post: (message) => void (place.page === page && webview.postMessage(message)) };
      return page;
    };
    webview.onDidReceiveMessage((data: unknown) => {
      const { data: message, error } = pageMessageSchema.safeParse(data);
      if (!message) {
        this.window.log.warn(`Ignored a message from the chat page: ${error.message}`);
        return;
      }
      if (message.type === 'ready') place.page = newPage();
      if (message.type === 'focused') this.lastUsed = place;
      // The last words of a page that was just hidden still count. Only the answers go nowhere.
      this.onMessage(message, place.page ?? newPage());
      if (message.type === 'ready') this.settle(place);
    });
    loadPage(webview, this.window.extensionUri, 'chat');
  }

  private settle(place: Place): void {
    if (place.focusWhenReady) place.page?.post({ type: 'focus' });
    place.focusWhenReady = false;
    if (place !== this.tab || !this.tab.lockWhenReady) return;
    this.tab.lockWhenReady = false;
    // Files and reviews open in the active group unless it is locked, and would cover the chat that links to them.
    if (this.tab.panel.active && vscode.window.tabGroups.activeTabGroup.tabs.length === 1)
      void vscode.commands.executeCommand('workbench.action.lockEditorGroup');
  }
}
