import { storeContract } from '../../unit/backend/storage/store-contract';
import { commitTests } from './commits';
import { connectionTests } from './connections';
import { frozenTests } from './frozen';
import { graphTests } from './graph';
import { servers } from './servers';

describe('the MCP store', () => {
  servers.serve();

  for (const logs of ['filesystem', 'memory', 'sqlite', 'redis'] as const) {
    describe(`on the ${logs} server`, () => storeContract((folder) => servers.open(folder, { logs })));
  }
  describe('with logs in SQLite, blobs in Redis and decisions in the memory server', () =>
    storeContract((folder) => servers.open(folder, { logs: 'sqlite', blobs: 'redis', decisions: 'memory' })));

  describe('commits', commitTests);
  describe('connections', connectionTests);
  describe('knowledge graph', graphTests);
  describe('frozen fixtures', frozenTests);
});
