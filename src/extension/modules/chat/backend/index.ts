/* The one door into the backend for the editor, the CLI and the library. */
export { demoModel, demoPrompt, writeSampleProject } from './agents/demo';
export { SqlitePersistence, type PersistenceService } from './agents/persistence';
export { apiKeyFromEnvironment } from './agents/providers/api-key';
export type { EditorModelPart, EditorModelRequest, EditorModels } from './agents/providers/editor-models';
export { GreenroomError, hasCode, messageOf, type ErrorCode } from './model/errors';
export { httpProviders, type ModelAccess, type ModelChoice } from './model/model-choice';
export { lostWorkspaces, relinkWorkspace } from './storage/registry/registry';
export type { WorkspaceQuery } from './storage/registry/workspace-query';
export type { EditorFiles, UnsavedDocument } from './vfs/editor-files';
export { doctor } from './workspace/doctor';
export { openWorkspace } from './workspace/open-workspace';
export type * from './workspace/views';
export type * from './workspace/workspace';
export { openWorkspaceInWorker } from './workspace/workspace-thread';
