/* A process that locates the workspace it is sent, and answers with what it found. */
import { locateWorkspace } from '../../../../../src/extension/modules/chat/backend/storage/registry/registry';
import type { WorkspaceQuery } from '../../../../../src/extension/modules/chat/backend/storage/registry/workspace-query';

process.once('message', async (query: WorkspaceQuery) => {
  process.send!(await locateWorkspace(query), () => process.disconnect());
});
process.send!('ready');
