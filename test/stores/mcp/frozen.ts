import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from '../../support/folders';
import { FOLDER, frozen, frozenVersions, withFolder } from '../../support/frozen';
import { checkSample } from '../../unit/backend/storage/sample';
import { frozenRoutes, servers, type ToolCall } from './servers';

export function frozenTests() {
  for (const version of frozenVersions()) {
    for (const [name, routes] of Object.entries(frozenRoutes)) {
      it(`hold what ${version} stored on ${name}`, async () => {
        const text = fs.readFileSync(path.join(frozen, version, `mcp-${name}.jsonl`), 'utf8');
        for (const line of withFolder(text, FOLDER, servers.data).trimEnd().split('\n')) {
          const { server, tool, args } = JSON.parse(line) as ToolCall;
          await servers.call(server, tool, args);
        }
        await checkSample(await servers.openNamespace(version, makeFolder(), routes));
      });
    }
  }
}
