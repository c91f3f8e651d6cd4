import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { openMemoryStore } from '../../../../../src/extension/modules/chat/backend/storage/memory-store';
import { makeFolder } from '../../../../support/folders';
import { append, said } from '../appends';
import { indexTail } from '../sqlite/search-tail';
import { withStore } from '../sqlite/workload';

const words = `the the a cart Cart cartography getUserName user_name name C++ c café CAFE 数据库 数据 => ** " foo.bar()
  src/cart XMLHttp http 🚀 \0 \ud800 don't`.split(/\s+/);
const sentence = (maxLength: number) =>
  fc.array(fc.constantFrom(...words), { minLength: 1, maxLength }).map((some) => some.join(' '));

describe('a search that scans', () => {
  it("gives the hits, the order and the snippets of SQLite's index and its tail", async () => {
    const texts = fc.sample(sentence(12), { seed: 1, numRuns: 120 });
    const query = fc.oneof(
      sentence(3),
      sentence(2).map((text) => `"${text}"`),
    );
    const queries = fc.sample(fc.tuple(query, fc.constantFrom('all', 'any')), { seed: 2, numRuns: 80 });
    const memory = openMemoryStore();
    await withStore(join(makeFolder(), 'store'), async (sqlite) => {
      for (const store of [memory, sqlite]) {
        await store.append(append('a', 0, { records: texts.slice(0, 80).map(said) }));
        await store.append(append('deleted', 0, { records: texts.slice(0, 30).map(said) }));
        await indexTail(store);
        await store.delete('deleted');
        await store.append(append('b', 0, { records: texts.slice(80).map(said) }));
      }
      let hits = 0;
      for (const [text, match] of queries) {
        const options = { match, limit: 8, snippetCharacters: 30 };
        const expected = await sqlite.search(text, options);
        assert.deepEqual(await memory.search(text, options), expected, `${match} of ${text}`);
        hits += expected.length;
      }
      assert.ok(hits > 200, `only ${hits} hits were compared`);
    });
  });
});
