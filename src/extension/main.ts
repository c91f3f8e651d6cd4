import * as vscode from 'vscode';
import type { GreenroomApi } from './api';
import { ChatView } from './modules/chat/ui/chat/chat-view';
import { allCommands } from './modules/chat/ui/commands/all-commands';
import { registerCommands } from './modules/chat/ui/commands/commands';
import { publishPaletteKeys } from './modules/chat/ui/commands/palette-keys';
import { Picker } from './modules/chat/ui/commands/picker';
import { OverlayFileSystem } from './modules/chat/ui/files/overlay-file-system';
import { extensionApi } from './modules/chat/ui/guests/extension-api';
import { McpProvider } from './modules/chat/ui/guests/mcp-provider';
import { DecisionsTree } from './modules/chat/ui/history/decisions-tree';
import { servePastDocuments } from './modules/chat/ui/history/past-documents';
import { OpenGates } from './modules/chat/ui/hive/open-gates';
import { TaskCards } from './modules/chat/ui/hive/task-cards';
import { MonitorPanel } from './modules/chat/ui/monitor/monitor-panel';
import { registerParticipant } from './modules/chat/ui/participant/participant';
import { HandMerges } from './modules/chat/ui/review/hand-merges';
import { ReviewDocuments } from './modules/chat/ui/review/review-documents';
import { ReviewLenses } from './modules/chat/ui/review/review-lenses';
import { ReviewPainter } from './modules/chat/ui/review/review-painter';
import { ReviewRestorer } from './modules/chat/ui/review/review-restorer';
import { ReviewStatus } from './modules/chat/ui/review/review-status';
import { ReviewWalk } from './modules/chat/ui/review/review-walk';
import { StagedTerminals } from './modules/chat/ui/terminals/staged-terminals';
import { SessionsTree } from './modules/chat/ui/tree/sessions-tree';
import { StagedFileDecorations } from './modules/chat/ui/tree/staged-file-decorations';
import { loadWalkthrough } from './modules/chat/ui/walkthrough';
import { publishContextKeys } from './modules/chat/ui/window/context-keys';
import { EditorWindow } from './modules/chat/ui/window/editor-window';
import { offerResumeOnOpening } from './modules/chat/ui/window/resume-offer';
import { StagedChanges } from './modules/chat/ui/window/staged-changes';

let active: EditorWindow | undefined;

/** Registers the views and commands, opens the workspace in the background, and returns the API for other extensions. */
export function activate(extension: vscode.ExtensionContext): GreenroomApi {
  const window = (active = new EditorWindow(extension));
  const changes = new StagedChanges(window);
  const gates: OpenGates = new OpenGates(window, changes, (session): boolean => chat.shows(session));
  const tree = new SessionsTree(window, changes, gates);
  const decisions = new DecisionsTree(window, changes);
  const chat = new ChatView(window, gates.onDidChange);
  const monitor = new MonitorPanel(window);
  const cards = new TaskCards(window, changes);
  const documents = new ReviewDocuments(window, changes);
  const walk = new ReviewWalk(documents, changes);
  const merges = new HandMerges(window, extension.storageUri ?? extension.globalStorageUri);
  const picker = new Picker(window, changes);
  const terminals = new StagedTerminals(window, extension.workspaceState);
  const checkOutput = vscode.window.createOutputChannel('Greenroom Verify');

  extension.subscriptions.push(
    window,
    changes,
    gates,
    tree,
    decisions,
    chat,
    monitor,
    cards,
    documents,
    merges,
    terminals,
    checkOutput,
    new StagedFileDecorations(changes),
    new OverlayFileSystem(window, changes, merges),
    new ReviewPainter(documents),
    new ReviewLenses(documents),
    new ReviewStatus(window, changes),
    new ReviewRestorer(window, walk),
    new McpProvider(window),
    registerParticipant(window),
    servePastDocuments(window),
    publishContextKeys(window),
    publishPaletteKeys(window, changes),
    offerResumeOnOpening(window),
    vscode.window.registerWebviewViewProvider(ChatView.id, chat),
    registerCommands(
      window.log,
      allCommands({
        window,
        changes,
        picker,
        tree,
        decisions,
        chat,
        monitor,
        cards,
        documents,
        walk,
        merges,
        terminals,
        checkOutput,
      }),
    ),
  );
  loadWalkthrough();
  void window.connection.reopen();
  return extensionApi(window);
}

/** Closes the store. Everything is saved already, so nothing depends on this being called. */
export async function deactivate(): Promise<void> {
  await active?.connection.close();
}
