/* The one door into the backend for the editor, the CLI and the library. It is no public interface. */

// Workspaces, their use cases and their views.
export { doctor } from './workspace/doctor';
export type * from './workspace/guests/guests';
export type * from './workspace/history/history';
export type * from './workspace/hive/hive';
export { openWorkspace } from './workspace/open-workspace';
export type * from './workspace/project/project';
export { limitsOf } from './workspace/run-limits';
export { moveStore, storeInUse, useStore } from './workspace/stores/change-store';
export type * from './workspace/stores/stores';
export type * from './workspace/terminals/terminals';
export type * from './workspace/upkeep/upkeep';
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
export { demoModel, demoPrompt, writeSampleProject } from './agents/demo';
export { apiKeyFromEnvironment } from './agents/providers/api-key';
export type { EditorModelPart, EditorModelRequest, EditorModels } from './agents/providers/editor-models';
export { GreenroomError, hasCode, messageOf, type ErrorCode } from './model/errors';
export { httpProviders, type ModelAccess, type ModelChoice, type ServerAccess } from './model/model-choice';
export { counted, sizeInWords, pathsInWords } from './model/wording';
export { lostWorkspaces, relinkWorkspace } from './storage/registry/registry';
export type { WorkspaceQuery } from './storage/registry/workspace-query';
export { openPipe } from './system/pipe';
export { pathFilter } from './tree/path-filter';
export type { Resolution } from './vfs/conflicts';
export type { HunkSelection } from './vfs/decide';
export type { EditorFiles } from './vfs/editor-files';
export type { FlushOutcome } from './vfs/flush/flush';
export type { SecretAccess } from './vfs/secrets';

// What the library saves other programs' state with.
export { FileSystemPersistence, SqlitePersistence, type PersistenceService } from './agents/persistence';
export { AgentItems } from './agents/saved/agent-items';
export { checkedId } from './agents/saved/checked-id';
export type { FrameworkSessions } from './agents/saved/saved-sessions';
export type { StoreTarget } from './agents/saved/store-target';
export type { CheckpointKey, FoundCheckpoint, GraphCheckpoint, ListedCheckpoint } from './agents/threads/checkpoints';
export { LangGraphStore } from './agents/threads/graph-threads';
export type { Value as ChannelValue } from './agents/threads/versions';
export { fromSerialized, toSerialized } from './model/serialized';
export { openFrameworkSessions } from './workspace/open-saved';
export { suspendOutsideLocks } from './storage/lock/suspension';
