/* The one door into the backend for the editor, the CLI and the library. */
export type { EditorModelPart, EditorModelRequest, EditorModels } from './agents/providers/editor-models';
export { GreenroomError, hasCode, messageOf, type ErrorCode } from './model/errors';
export { httpProviders, type ModelAccess, type ModelChoice } from './model/model-choice';
export type { WorkspaceQuery } from './storage/registry/workspace-query';
export type { EditorFiles, UnsavedDocument } from './vfs/editor-files';
export type * from './workspace/views';
export type * from './workspace/workspace';
