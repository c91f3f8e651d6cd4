import fs from 'node:fs';
import os from 'node:os';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { contentsOf, copyOf } from '../../test/support/frozen';
import { withStore } from '../../test/unit/backend/storage/sqlite/workload';

/**
 * Each place under `folder` that has a path, the user's name or the host's name of this machine. Every file is searched as
 * it is. The SQLite stores are also searched unpacked, which covers the other samples, since those are copies of them.
 */
export async function tracesOfThisMachine(folder: string): Promise<string[]> {
  const folders = [os.homedir(), fs.realpathSync(os.tmpdir()), join(__dirname, '../..'), dirname(process.execPath)];
  const [user, host] = [os.userInfo().username, os.hostname()];
  // A name may be a common word, such as "root", so it counts only as a JSON value or in an address.
  const traces = [...folders.map((path) => `${path}/`), `:"${user}"`, `: "${user}"`, `${user}@${host}`, `"${host}"`];
  const found: string[] = [];
  for (const name of fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const file = join(folder, name);
    if (!fs.statSync(file).isFile()) continue;
    const texts = [(name.endsWith('.gz') ? gunzipSync(fs.readFileSync(file)) : fs.readFileSync(file)).toString()];
    if (name.endsWith('.sqlite')) {
      for (const { head, records, snapshot, blobs } of await withStore(copyOf(file), contentsOf))
        texts.push(head.summary, snapshot?.data ?? '', ...records.map(({ data }) => data), ...blobs.map(String));
    }
    for (const trace of traces) {
      const text = texts.find((each) => each.includes(trace));
      const at = text?.indexOf(trace) ?? 0;
      if (text) found.push(`${name}: ${JSON.stringify(text.slice(Math.max(0, at - 40), at + 80))}`);
    }
  }
  return found;
}
