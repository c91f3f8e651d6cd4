import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { openWorkspace } from '../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { serve } from '../../../src/mcp/server';
import { makeFolder } from '../../support/folders';

describe('serving a client', () => {
  it('is refused on a store in memory, which no other process could review', async () => {
    const query = { kind: 'at', path: makeFolder(), home: makeFolder() } as const;
    const workspace = await openWorkspace({ query, store: 'memory' });
    const connection = { stdin: new PassThrough(), stdout: new PassThrough(), warn: assert.ifError };
    try {
      await assert.rejects(serve(workspace, {}, connection), { code: 'refused', message: /memory store/ });
    } finally {
      await workspace.close();
    }
  });
});
