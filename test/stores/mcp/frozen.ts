import { makeFolder } from '../../support/folders';
import { FOLDER, frozenText, frozenVersions, withFolder } from '../../support/frozen';
import { checkSample } from '../../unit/backend/storage/sample';
import { frozenRoutes, servers, type ToolCall } from './servers';

/** The tool calls that made the sample `name`. */
export function frozenCalls(version: string, name: string) {
  const lines = withFolder(frozenText(version, `mcp-${name}.jsonl`), FOLDER, servers.data)
    .trimEnd()
    .split('\n');
  return lines.map((line) => JSON.parse(line) as ToolCall);
}

export function frozenTests() {
  for (const version of frozenVersions()) {
    for (const [name, routes] of Object.entries(frozenRoutes)) {
      it(`hold what ${version} stored on ${name}`, async () => {
        for (const { server, tool, args } of frozenCalls(version, name)) await servers.call(server, tool, args);
        await checkSample(await servers.openNamespace(version, makeFolder(), routes), version);
      });
    }
  }
}
