import assert from 'node:assert/strict';
import type { SerializerProtocol } from '@langchain/langgraph-checkpoint';
import fc from 'fast-check';
import { ValueCodec } from '../../../../src/library/langgraph-codec';

const LENGTH = 520;

const serde: SerializerProtocol = {
  dumpsTyped: async (value) => ['json', Buffer.from(JSON.stringify(value))],
  loadsTyped: assert.fail,
};

const itemOf = (number: number) => ({ number, inner: { list: [number] } });
const longList = (): unknown[] => Array.from({ length: LENGTH }, (_, number) => itemOf(number));

function inPlace(change: (item: Partial<ReturnType<typeof itemOf>>) => unknown) {
  return (list: unknown[], at: number) => typeof list[at] === 'object' && change(list[at]!);
}

const changes: Record<string, (list: unknown[], at: number) => unknown> = {
  append: (list, at) => list.push(itemOf(at)),
  insert: (list, at) => list.splice(at, 0, itemOf(-1)),
  remove: (list, at) => list.splice(at, 1),
  replace: (list, at) => (list[at] = itemOf(-2)),
  repeat: (list, at) => (list[at] = list[0]),
  text: (list, at) => (list[at] = 'text'),
  opaque: (list, at) => (list[at] = { date: new Date(at) }),
  set: inPlace((item) => (item.number = (item.number ?? 0) + 1)),
  unset: inPlace((item) => delete item.number),
  deep: inPlace((item) => item.inner?.list.push(0)),
  nothing: () => undefined,
};

describe('a long list that is serialized at every step', () => {
  it('comes out as it is now, whatever happened to its items', async () => {
    const step = fc.tuple(fc.constantFrom(...Object.keys(changes)), fc.constantFrom(0, 1, 2, 300, LENGTH - 15));
    const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 14 }), async (steps) => {
      const [codec, list] = [new ValueCodec(serde), longList()];
      for (const [change, at] of [['nothing', 0], ['nothing', 0], ...steps] as const) {
        changes[change]!(list, at);
        assert.deepEqual(await codec.dumpChannel([...list]), await Promise.all(list.map((item) => codec.dump(item))));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it('has only its changed item serialized again', async () => {
    let dumped: unknown[] = [];
    const codec = new ValueCodec({ ...serde, dumpsTyped: (value) => (dumped.push(value), serde.dumpsTyped(value)) });
    const list = longList();
    for (let step = 0; step < 3; step++) await codec.dumpChannel(list);
    dumped = [];
    changes.deep!(list, 7);
    for (let step = 0; step < 3; step++) await codec.dumpChannel(list);
    assert.deepEqual(dumped, [list[7]]);
  });
});
