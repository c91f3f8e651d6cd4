/* A process that locates the workspace it is sent, and answers with what it found. */
import type { WorkspaceQuery } from '../../../../src/extension/modules/chat/backend/registry/known-workspace';
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';

process.once('message', async (query: WorkspaceQuery) => {
  process.send!(await locateWorkspace(query), () => process.disconnect());
});
process.send!('ready');
