import * as vscode from 'vscode';
import type { GreenroomApi } from './api';
import { followNetworkSettings } from './modules/chat/backend';
import { ChatView } from './modules/chat/ui/chat/chat-view';
import { registerParticipant } from './modules/chat/ui/chat/participant';
import { registerCommands } from './modules/chat/ui/commands';
import { loadWalkthrough } from './modules/chat/ui/context-keys';
import { extensionApi, McpProvider } from './modules/chat/ui/guests';
import { checkpointCommands } from './modules/chat/ui/history/checkpoint-commands';
import { DecisionsTree } from './modules/chat/ui/history/decisions-tree';
import { decisionLogCommands, lookupCommands } from './modules/chat/ui/history/lookup-commands';
import { servePastDocuments } from './modules/chat/ui/history/past-documents';
import { archiveCommands, cleanupCommands } from './modules/chat/ui/history/upkeep-commands';
import { versionCommands } from './modules/chat/ui/history/version-commands';
import { Picker } from './modules/chat/ui/picker';
import { CommitMessages } from './modules/chat/ui/review/flush/commit-messages';
import { registerComments } from './modules/chat/ui/review/comments/comment-commands';
import { flushCommands } from './modules/chat/ui/review/flush/flush-commands';
import { HandMerges } from './modules/chat/ui/review/hand-merges';
import { OverlayFileSystem, StagedFileDecorations } from './modules/chat/ui/review/overlay-file-system';
import { reviewCommands } from './modules/chat/ui/review/review-commands';
import { HunkOriginHints } from './modules/chat/ui/review/hunk-origins';
import { ImageComparison } from './modules/chat/ui/review/image-comparison';
import { ReviewDocuments } from './modules/chat/ui/review/review-documents';
import { ReviewLenses, ReviewPainter } from './modules/chat/ui/review/review-painter';
import { ReviewStatus } from './modules/chat/ui/review/review-status';
import { ReviewRestorer, ReviewWalk } from './modules/chat/ui/review/review-walk';
import { roundCommands } from './modules/chat/ui/review/round-commands';
import { StagedChanges } from './modules/chat/ui/review/staged-changes';
import { offerResumeOnOpening, Runner } from './modules/chat/ui/sessions/runner';
import { runCommands, sessionCommands, terminalCommands } from './modules/chat/ui/sessions/session-commands';
import { SessionsTree } from './modules/chat/ui/sessions/sessions-tree';
import { StagedTerminals } from './modules/chat/ui/sessions/staged-terminals';
import { editorNetworkSettings } from './modules/chat/ui/settings/network';
import { settingsCommands } from './modules/chat/ui/settings/settings-commands';
import { storeCommands } from './modules/chat/ui/settings/store-commands';
import { MonitorPanel } from './modules/chat/ui/tasks/monitor-panel';
import { OpenGates } from './modules/chat/ui/tasks/open-gates';
import { TaskCards } from './modules/chat/ui/tasks/task-cards';
import { gateCommands, taskCommands, workflowCommands } from './modules/chat/ui/tasks/task-commands';
import { EditorWindow, publishContextKeys } from './modules/chat/ui/window';

/** Every group of commands that the manifest declares. */
const commandGroups = [
  sessionCommands,
  runCommands,
  workflowCommands,
  taskCommands,
  gateCommands,
  settingsCommands,
  reviewCommands,
  roundCommands,
  flushCommands,
  terminalCommands,
  checkpointCommands,
  lookupCommands,
  versionCommands,
  decisionLogCommands,
  archiveCommands,
  cleanupCommands,
  storeCommands,
];

let active: EditorWindow | undefined;

/** Registers the views and commands, opens the workspace in the background, and returns the API for other extensions. */
export function activate(extension: vscode.ExtensionContext): GreenroomApi {
  followNetworkSettings(editorNetworkSettings);
  const window = (active = new EditorWindow(extension));
  const runner = new Runner(window);
  const changes = new StagedChanges(window);
  const gates: OpenGates = new OpenGates(window, changes, (session): boolean => chat.shows(session));
  const tree = new SessionsTree(window, changes, gates);
  const decisions = new DecisionsTree(window, changes);
  const documents = new ReviewDocuments(window, changes);
  const chat = new ChatView(window, runner, documents, gates.onDidChange);
  const monitor = new MonitorPanel(window);
  const cards = new TaskCards(window, changes);
  const walk = new ReviewWalk(documents, changes);
  const merges = new HandMerges(window, window.storageUri);
  const messages = new CommitMessages(window, window.storageUri);
  const picker = new Picker(window, changes);
  const terminals = new StagedTerminals(window);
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
    messages,
    terminals,
    checkOutput,
    new StagedFileDecorations(changes),
    new OverlayFileSystem(window, changes, merges),
    new ReviewPainter(documents),
    new ImageComparison(window, documents),
    // The lenses of the provider that is registered last come first.
    new HunkOriginHints(window, documents),
    new ReviewLenses(documents),
    new ReviewStatus(window, changes),
    new ReviewRestorer(window, walk),
    new McpProvider(window),
    registerComments({ window, changes, documents, runner }),
    registerParticipant(window, runner),
    servePastDocuments(window),
    publishContextKeys(window, changes.onDidChange),
    offerResumeOnOpening(window),
    registerCommands(commandGroups, {
      window,
      runner,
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
      messages,
      terminals,
      checkOutput,
    }),
  );
  loadWalkthrough();
  void showAtStart(process.env.GREENROOM_SHOW_AT_START);
  void window.connection.reopen();
  return extensionApi(window);
}

/** Opens the view beside the `file` that `npm start` names. No flag or setting of the editor opens an extension's view. */
async function showAtStart(file: string | undefined): Promise<void> {
  if (!file || !vscode.workspace.getWorkspaceFolder(vscode.Uri.file(file))) return;
  if (vscode.window.tabGroups.all.some(({ tabs }) => tabs.length > 0)) return;
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file));
  await vscode.commands.executeCommand('workbench.view.extension.greenroom');
}

/** Closes the store. Everything is saved already, so nothing depends on this being called. */
export async function deactivate(): Promise<void> {
  await active?.connection.close();
}
