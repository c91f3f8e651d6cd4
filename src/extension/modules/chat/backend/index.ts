/* The one door into the backend for the editor, the CLI and the library. It is not a public interface. */

// Workspaces, their use cases and their views.
export { lastAgentOf, type AgentListing } from './workspace/agents';
export type { BisectView, NamedHunk } from './workspace/bisect/bisect';
export type { CleanupPreview, CleanupRule, SparedSession } from './workspace/cleanup';
export type { CommentPlace, CommentTarget, CommentView, RemarkView } from './workspace/comments/comments';
export type { FlushDestination } from './workspace/flushes/branches';
export type { CommitDraft, CommitOutcome } from './workspace/flushes/commits';
export { doctor } from './workspace/doctor';
export type { Flushed, Flushes } from './workspace/flushes/flushes';
export type { GuestCall, GuestResult, Guests } from './workspace/guests';
export type { History } from './workspace/history/history';
export type * from './workspace/history/views';
export type { McpConsent, McpServersView, McpServerView } from './workspace/mcp-servers';
export { openWorkspace } from './workspace/open-workspace';
export type * from './workspace/project';
export type * from './workspace/rounds/views';
export { limitsOf, type RunOptions, type Runs } from './workspace/runs';
export type { WorkspaceEvent, WorkspaceHost } from './workspace/services';
export { MANY_STAGED_FILES, type Sessions } from './workspace/sessions';
export { moveStore, storeInUse, useStore, type StoreRequest, type StoreView } from './workspace/stores/change-store';
export type { ConsentRequest } from './workspace/stores/chosen-store';
export type { Tasks } from './workspace/tasks';
export type { TerminalChanges, Terminals, TerminalView } from './workspace/terminals';
export type { ImportedSession } from './workspace/upkeep/import-archive';
export type { Upkeep } from './workspace/upkeep/upkeep';
export type * from './workspace/views';
export type * from './workspace/workspace';
export {
  openWorkspaceInWorker,
  type WorkspaceInWorker,
  withModelsInWorker,
  withStoresInWorker,
} from './workspace/workspace-thread';
export type { StoreWork } from './workspace/workspace-worker';

// What a host needs around a workspace.
export { isInStagedTree } from './agents/commands/environment';
export { demoModel, demoPrompt } from './agents/demo';
export { sampleCheck, writeSampleProject } from './agents/demo-sample';
export { agentTitle, OWN_AGENT, type AgentChoice } from './agents/hosting/known-agents';
export { isImage } from './agents/images/prepare-image';
export { apiKeyFromEnvironment } from './agents/providers/endpoint';
export type { EditorModelPart, EditorModelRequest, EditorModels } from './agents/providers/editor';
export { knownServerAt, knownServers, type KnownServer } from './agents/providers/servers';
export type { ModelFacts } from './agents/providers/model';
export { GreenroomError, hasCode, messageOf, type ErrorCode } from '../../../../shared/errors';
export { efforts, httpProviders, type ModelAccess, type ModelChoice, type ServerAccess } from './events/messages';
export { startStoreThreadEarly } from './storage/sqlite/store-thread';
export { loadBundle } from './system/code-cache';
export { splitWords } from './system/words';
export { readDefaultModel, writeDefaultModel, type DefaultModel } from './registry/user-choices';
export { lostWorkspaces, relinkWorkspace } from './registry/registry';
export type { WorkspaceQuery } from './registry/known-workspace';
export { followNetworkSettings, type NetworkSettings } from './system/network-settings';
export { uncheckedSchema } from './system/mcp-schema';
export { commandLineOf } from './system/shells';
export { openPipe, type Launch } from './system/run-process';
export { pathFilter } from './tree/layout';
export type { Resolution } from './vfs/conflicts';
export type { HunkSelection } from './vfs/decisions';
export type { EditorFiles } from './vfs/user-files';
export type { FlushOutcome } from './vfs/flush/flush';

// For the library, which saves other programs' state.
export { FileSystemPersistence, SqlitePersistence, type PersistenceService } from './agents/persistence';
export { AgentItems } from './frameworks/openai-agents';
export { checkedId } from './storage/shared-store';
export type { FrameworkSessions } from './frameworks/sessions';
export type { CheckpointKey, FoundCheckpoint, GraphCheckpoint, ListedCheckpoint } from './frameworks/langgraph';
export { LangGraphStore } from './frameworks/langgraph';
export type { ChannelValue } from './frameworks/langgraph-values';
export { openFrameworkSessions } from './workspace/framework-sessions';
export { suspendOutsideLocks } from './system/suspension';
export { BatchTimer } from './system/batch-timer';
export { Queue } from './system/queue';
