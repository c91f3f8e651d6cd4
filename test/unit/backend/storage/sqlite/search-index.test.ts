import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { SearchOptions } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { makeFolder } from '../../../../support/folders';
import { append, said } from '../appends';
import { byHand } from './outsider';
import { indexTail } from './search-tail';

/** A text, what finds it, and what must not. */
const cases: [text: string, finds: string[], misses?: string[]][] = [
  ['Retry the PAYMENT', ['payment', 'Payment retry', 'pay', 'retry?', '(payment),'], ['ayment', 'retry refund']],
  ['Le café de Zoë', ['cafe', 'CAFÉ', 'cafe\u0301', 'zoe']],
  ['resume\u0301 in Straße, Łódź, İstanbul', ['résumé', 'STRASSE', 'lodz', 'istanbul']],
  ['修复数据库连接池的问题', ['数据库', '连接', '池', '数据库 问题'], ['库数', '数据连接']],
  ['データベースを更新するAPIです。', ['ベース', '更新', 'api', 'ﾍﾞｰｽ', 'するAPI'], ['ペース']],
  ['데이터베이스를 고쳤다', ['베이스', '데이터'.normalize('NFD')], ['베스']],
  ['แก้ไขฐานข้อมูล', ['ข้อมูล']],
  ['Исправить ЁЛКУ, ΟΔΌΣ', ['исправить', 'елку', 'οδος']],
  ['كَتَبَ שָׁלוֹם हिन्दी', ['كتب', 'שלום', 'हिन्दी'], ['हन्द']],
  ['call getUserName()', ['getUserName', 'getusername', 'user', 'userName', 'get_user_name', 'getUs'], ['nameUser']],
  ['MAX_RETRY_COUNT __proto__', ['max_retry_count', 'retry', 'maxRetryCount', '__proto__', 'proto']],
  ['XMLHttpRequest in javascript', ['http', 'xml', 'xmlhttprequest', 'JavaScript']],
  ['src/cart/lineItem.test.ts', ['src/cart', 'lineitem.test.ts', 'lineItem.test', 'src\\cart', 'item'], ['cart/src']],
  ['Port it to C++17', ['C++', 'c++17', '"to C++17"'], ['C#']],
  ['Plain C code', ['c'], ['C++', '"plain C++ code"']],
  ['Host it on GitHub today', ['"on github today"', '"ON GITHUB"', '"on git hub"'], ['"github on"', '"today host"']],
  ['await foo.bar(x)', ['foo.bar()', 'foo.bar(x)', 'bar'], ['bar.foo']],
  ['run tar -x --dry-run', ['-x', 'tar -x', '--dry-run', 'tar *', 'tar - run']],
  ['this AND that, NEAR or NOT', ['AND', 'NEAR', 'OR', 'NOT this', 'this NEAR that'], ['this OR other']],
  ["don't cache it", ['"cache it"', '“cache it”', '"cache', 'don’t', "'cache'"], ['"it cache"', '"cach"']],
  ['(a) => a?.b ** 2', ['=>', '?.', '**', '*'], ['=<', '&&']],
  ['Ship it 🚀👍🏽 ❤️', ['🚀', '👍', '❤', 'ship 🚀'], ['🎉']],
  ['\uFEFFbom \0 nul \ud800 lone', ['bom', 'nul lone']],
];

describe('the search index', () => {
  let file: string;
  let store: Awaited<ReturnType<typeof openSqliteStore>>;
  beforeEach(async () => (store = await openSqliteStore((file = path.join(makeFolder(), 'store.db')))));
  afterEach(() => store.close());

  const addToTail = (id: string, ...texts: string[]) => store.append(append(id, 0, { records: texts.map(said) }));
  const add = (id: string, ...texts: string[]) => addToTail(id, ...texts).then(() => indexTail(store));
  const segments = () => byHand(file, (db) => db.number('SELECT count(*) FROM search_index_segdir'));
  const snippets = async (query: string, options?: SearchOptions) =>
    (await store.search(query, options)).map(({ snippet }) => snippet);

  for (const [where, put] of Object.entries({ 'in the index': add, 'in the tail': addToTail })) {
    it(`finds text ${where} in any case, script and spelling of an identifier, and marks what matched`, async () => {
      await put('a', ...cases.map(([text]) => text));
      for (const [index, [text, finds, misses = []]] of cases.entries()) {
        const hit = async (query: string) => (await store.search(query)).find(({ position }) => position === index + 1);
        for (const query of finds) assert.ok((await hit(query))?.highlights.length, `${query} finds ${text}`);
        for (const query of misses) assert.equal(await hit(query), undefined, `${query} misses ${text}`);
      }
    });
  }

  it('takes nothing that is typed for syntax, and finds any text by itself', async () => {
    const signs = fc.constantFrom(...'"\'*-^:()\\ \0_+#é́ß字a'.split(''), 'OR', 'NEAR/2', 'terms:', '\ud800', 'aB');
    const texts = fc.sample(fc.oneof(fc.string({ unit: signs }), fc.string({ unit: 'binary' })), {
      seed: 5,
      numRuns: 200,
    });
    await add('a', ...texts);
    for (const [index, text] of texts.entries()) {
      await store.search(text, { match: 'any', limit: 1 });
      const found = (await store.search(text, { limit: 200 })).some(({ position }) => position === index + 1);
      assert.ok(found || !/[a-z字*"(]/i.test(text), JSON.stringify(text));
    }
    assert.deepEqual(await snippets(Array.from({ length: 5000 }, (_, index) => `w${index}`).join(' ')), []);
  });

  it('ranks the exact word over its continuation, a short text over a long one, and a rare word over a common', async () => {
    const long = `cart ${'filler '.repeat(300)}`;
    await add('a', 'the cart', long, 'the cartography', 'the end', 'the start');
    const positions = async (query: string, options?: SearchOptions) =>
      (await store.search(query, options)).map(({ position }) => position);
    assert.equal((await positions('cart'))[0], 1);
    assert.deepEqual(await positions('"cart"'), [1, 2]);
    assert.equal((await positions('the end of it', { match: 'any' }))[0], 4);
  });

  it('cuts a snippet from where the words come together, in the original spelling', async () => {
    await add('a', `Café first. ${'😀 x '.repeat(200)}\nthe CAFÉ\n\nCrème ${'😀'.repeat(200)}`);
    const [hit] = await store.search('cafe creme');
    assert.deepEqual(
      hit!.highlights.map(([start, end]) => hit!.snippet.slice(start, end)),
      ['CAFÉ', 'Crème'],
    );
    assert.match(hit!.snippet, /^…\P{Surrogate}{50,160}…$/u);
  });

  it('marks a phrase far into a long text, also where two of its sections meet', async () => {
    await add('a', `${'x '.repeat(47_497)}cache it ${'y '.repeat(20_000)}`);
    const [hit] = await store.search('"cache it"');
    assert.deepEqual(
      hit!.highlights.map(([start, end]) => hit!.snippet.slice(start, end)),
      ['cache it'],
    );
  });

  it('finds an old rare word among thousands of texts, and the newest of a word that is everywhere', async () => {
    await add('a', 'common zanzibar', ...Array.from({ length: 2500 }, (_, index) => `common ${1000 + index}`));
    assert.deepEqual(await snippets('common zanzibar'), ['common zanzibar']);
    assert.deepEqual(await snippets('zanzibar common', { match: 'any', limit: 1 }), ['common zanzibar']);
    assert.deepEqual(await snippets('common', { limit: 1 }), ['common 3499']);
    await add('b', 'common quixotic');
    await store.delete('b');
    assert.deepEqual(await snippets('quixotic'), []);
  });

  it("leaves no word of a deleted stream in the results or in a small store's file", async () => {
    await add('a', 'shared xylophone');
    await add('b', 'shared word');
    await store.delete('a');
    await add('c', 'another');
    assert.deepEqual(await snippets('xylophone'), []);
    assert.deepEqual(await snippets('shared'), ['shared word']);
    assert.ok(!fs.readFileSync(file).includes('ylophone'));
  });

  it('indexes many short texts or a long one at a time, and leaves the index alone in between', async () => {
    await addToTail('a', 'few', 'words');
    assert.equal(await segments(), 0);
    await indexTail(store);
    assert.equal(await segments(), 1);
    await addToTail('b', 'word '.repeat(60_000));
    assert.equal(await segments(), 2);
  });

  it('does not take a new text in the tail for the deleted one whose place it has', async () => {
    await addToTail('a', 'first word');
    assert.deepEqual(await snippets('word'), ['first word']);
    await store.delete('a');
    await addToTail('a', 'other words');
    assert.deepEqual([await snippets('first'), await snippets('other')], [[], ['other words']]);
  });

  it('finds what is added after the newest indexed records were deleted', async () => {
    await add('a', 'first');
    await store.delete('filler');
    await addToTail('b', 'second');
    assert.deepEqual([await snippets('first'), await snippets('second')], [['first'], ['second']]);
  });

  it('passes over damaged records, and forgets their words when the store shrinks after their deletion', async () => {
    await add('a', 'shared xylophone');
    await addToTail('b', 'shared drum');
    await byHand(file, (db) => db.script("UPDATE records SET data = '0' WHERE stream IN ('a', 'b')"));
    await add('c', 'shared word');
    assert.deepEqual(await snippets('shared'), ['shared word']);
    await store.delete('a');
    await store.shrink();
    assert.deepEqual(await snippets('shared'), ['shared word']);
    assert.ok(!fs.readFileSync(file).includes('ylophone'));
  });
});
