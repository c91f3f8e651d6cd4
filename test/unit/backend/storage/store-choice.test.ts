import assert from 'node:assert/strict';
import { homedir } from 'node:os';
import path from 'node:path';
import { parseStoreChoice } from '../../../../src/extension/modules/chat/backend/storage/store-choice';

describe('the text that names a store', () => {
  const base = path.resolve('project');

  it('starts a path with ~ at the home folder', () => {
    assert.deepEqual(parseStoreChoice('json:~/history', base), { kind: 'json', path: path.join(homedir(), 'history') });
    assert.deepEqual(parseStoreChoice('mcp:~/mcp.json', base), { kind: 'mcp', path: path.join(homedir(), 'mcp.json') });
  });

  it('takes any other ~ as part of a name', () => {
    for (const name of ['~history', 'old/~/history']) {
      assert.deepEqual(parseStoreChoice(`json:${name}`, base), { kind: 'json', path: path.join(base, name) });
    }
  });
});
