import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { examine } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import { pack } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/tables';
import type { StoredRecord } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { makeFolder } from '../../../../support/folders';
import { withoutSyncs } from '../../../../support/without-syncs';
import { append, assertHolds, noise, record, versions } from '../appends';
import { fullFrom, watchingDisk, type Operation } from './disk';
import { byHand, overwrite } from './outsider';
import { PowerCut, restore, type Image } from './power-cut';
import { step, wholeSteps, withStore } from './workload';

const name = 'greenroom.sqlite';
const ids = ['alpha', 'beta'];
const steps = 12;

describe('examine', () => {
  let healthy: Buffer;
  let folder: string;
  let file: string;

  const edit = (sql: string) => byHand(file, (db) => db.script(sql));
  const read = (id: string) => withStore(file, (store) => store.read(id));
  const allSteps = () => withStore(file, (store) => Promise.all(ids.map((id) => wholeSteps(store, id))));
  const lostIn = (records: StoredRecord[]) =>
    records.filter(({ type }) => type === 'lost').map(({ position }) => position);

  /** Where the row with this data lies in the healthy store, with a margin for its other columns. */
  function rowOf(data: string) {
    const packed = pack(Buffer.from(data));
    const at = healthy.lastIndexOf(packed);
    assert.ok(at > 0);
    return [at - 55, at + packed.length + 6];
  }

  /** Repairs, and checks what must hold after any repair. */
  async function repair() {
    const original = fs.readFileSync(file);
    const { problems, keptAside } = await examine(file);
    assert.match(keptAside ?? '', /greenroom\.sqlite\.damaged-\d{4}-\d\d-\d\dT/);
    assert.ok(fs.readFileSync(keptAside!).equals(original));
    assert.deepEqual(await examine(file), { problems: [] });
    return problems;
  }

  /** Asserts that each record whose row is still in the file comes back, and that no other is made up. */
  async function assertSalvages(damaged: Buffer) {
    for (const id of ids) {
      const found = await read(id);
      const written = Array.from({ length: steps }, (_, index) => step(id, index + 1).records).flat();
      for (const [index, record] of written.entries()) {
        const isOnOnePage = record.data.length > 100 && record.data.length < 1000;
        const [start, end] = isOnOnePage ? rowOf(record.data) : [];
        const survived = isOnOnePage && healthy.subarray(start, end).equals(damaged.subarray(start, end));
        if (survived || (found[index] && found[index].type !== 'lost')) {
          assert.deepEqual(found[index], { ...record, position: index + 1 });
        }
      }
      assert.ok(found.length <= written.length);
    }
  }

  before(async () => {
    const source = join(makeFolder(), name);
    await withStore(source, async (store) => {
      for (let n = 1; n <= steps; n++) for (const id of [...ids, 'deleted']) await store.append(step(id, n));
      await store.append(append('state', 0, { kind: 'saved-state' }));
      await store.delete('deleted');
    });
    healthy = fs.readFileSync(source);
  });

  beforeEach(() => {
    folder = makeFolder();
    file = join(folder, name);
    fs.writeFileSync(file, healthy);
  });

  it('leaves a healthy store as it is, and creates none', async () => {
    assert.deepEqual(await examine(file), { problems: [] });
    assert.deepEqual(await examine(join(folder, 'absent', name)), { problems: [] });
    assert.ok(fs.readFileSync(file).equals(healthy));
    assert.deepEqual(
      fs.readdirSync(folder).filter((each) => !each.endsWith('.lock')),
      [name],
    );
  });

  it('reports a newer store and leaves it as it is', async () => {
    await edit('PRAGMA user_version = 99');
    const before = fs.readFileSync(file);
    const { problems, keptAside } = await examine(file);
    assert.match(problems.join(), /format 99/);
    assert.equal(keptAside, undefined);
    assert.ok(fs.readFileSync(file).equals(before));
  });

  it('puts a placeholder where a record was altered or removed, and keeps the later ones', async () => {
    const before = await read('alpha');
    await edit(`UPDATE records SET data = '0' WHERE stream = 'alpha' AND position IN (3, 24);
                DELETE FROM records WHERE stream = 'alpha' AND position = 4`);
    assert.deepEqual(await repair(), ['alpha: records 3-4, 24 are unreadable.']);
    const lost = { type: 'lost', version: 1, at: 1, data: '{}' };
    const expected = before.map((record) => ([3, 4, 24].includes(record.position) ? { ...record, ...lost } : record));
    assert.deepEqual(await read('alpha'), expected);
    assert.equal(await withStore(file, (store) => wholeSteps(store, 'beta')), steps);
  });

  it('gives a stream whose head is lost or altered a new one, of the right kind', async () => {
    await edit(`DELETE FROM streams WHERE id = 'state'; UPDATE streams SET position = 1e12 WHERE id = 'beta'`);
    assert.deepEqual((await repair()).map((problem) => problem.split(':')[0]).sort(), ['beta', 'state']);
    const heads = await withStore(file, (store) => Promise.all([store.head('state'), store.head('beta')]));
    assert.deepEqual(
      heads.map((head) => [head?.kind, head?.position, head?.summary]),
      [
        ['saved-state', 1, '{}'],
        ['session', 24, '{}'],
      ],
    );
  });

  it('names a damaged snapshot and a damaged blob with their stream, and drops them', async () => {
    const { hash } = step('beta', 2).blobs[0];
    await edit(`UPDATE snapshots SET data = x'00' WHERE stream = 'alpha' AND position = 24;
                UPDATE blobs SET bytes = x'00' WHERE hash = '${hash}'`);
    assert.deepEqual(await repair(), [
      'alpha: the snapshot at record 24 is unreadable.',
      `beta: the stored content ${hash} is unreadable.`,
    ]);
    await withStore(file, (store) => assert.rejects(store.blob(hash), { code: 'not-found' }));
  });

  const harmless: Record<string, () => unknown> = {
    'a wrecked header': () => overwrite(file, 0, noise('header', 100)),
    'a wrecked first page': () => overwrite(file, 0, noise('page', 4096)),
    'a dropped table of deletions': () => edit('DROP TABLE deletions'),
    'a dropped index': () => edit('DROP INDEX records_by_type'),
    'a wrecked index': async () => {
      const root = await byHand(file, (db) =>
        db.number(`SELECT rootpage FROM sqlite_schema WHERE name = 'records_by_type'`),
      );
      overwrite(file, (root - 1) * 4096, noise('index', 4096));
    },
  };
  for (const [what, wreck] of Object.entries(harmless)) {
    it(`saves everything from ${what}, and brings back nothing that was deleted`, async () => {
      await wreck();
      assert.match((await repair()).join('\n'), /^The file's structure is damaged \(.+\)\.$/);
      assert.deepEqual(await allSteps(), [steps, steps]);
      await withStore(file, async (store) => {
        assert.deepEqual(
          (await store.list('session')).map(({ id }) => id),
          ['beta', 'alpha'],
        );
        await store.delete('alpha');
        await assert.rejects(store.blob(step('alpha', 1).blobs[0].hash), { code: 'not-found' });
      });
    });
  }

  it('finds the records of a page whose own header is wrecked', async () => {
    const [at] = rowOf(step('alpha', 5).records[0].data);
    overwrite(file, at - (at % 4096), noise('page header', 24));
    await repair();
    assert.deepEqual(await allSteps(), [steps, steps]);
  });

  it('saves what is before the cut in a truncated file, and marks what was after it', async () => {
    const cut = healthy.subarray(0, Math.floor(healthy.length * 0.6));
    fs.writeFileSync(file, cut);
    assert.match((await repair()).join('\n'), /alpha: records .* are unreadable/);
    await assertSalvages(cut);
    assert.ok(lostIn(await read('alpha')).includes(23));
  });

  it('saves every record that garbage did not touch, wherever it lands', async () => {
    const property = fc.asyncProperty(
      fc.nat(999),
      fc.integer({ min: 1, max: 30_000 }),
      fc.boolean(),
      async (place, length, zeros) => {
        restore(folder, new Map([[name, healthy]]));
        overwrite(
          file,
          Math.floor((healthy.length * place) / 1000),
          zeros ? Buffer.alloc(length) : noise('junk', length),
        );
        const damaged = fs.readFileSync(file);
        if ((await examine(file)).problems.length === 0) assert.deepEqual(await allSteps(), [steps, steps]);
        assert.deepEqual(await examine(file), { problems: [] });
        await assertSalvages(damaged);
      },
    );
    await withoutSyncs(() => fc.assert(property, { seed: 3, numRuns: 40 }));
  });

  it('sets aside each file that holds nothing of a store, and starts an empty one', async () => {
    for (const contents of ['notes\n', noise('junk', 50_000)]) {
      fs.writeFileSync(file, contents);
      assert.equal((await repair()).length, 1);
      assert.deepEqual(await withStore(file, (store) => store.list('session')), []);
    }
    assert.equal(fs.readdirSync(folder).filter((each) => each.includes('damaged')).length, 2);
  });

  it('lets a store that met the damage carry on in the repaired file', async () => {
    await withStore(file, async (store) => {
      await edit(`UPDATE records SET data = '0' WHERE stream = 'alpha' AND position = 3`);
      await assert.rejects(store.read('alpha'), { code: 'damaged' });
      await repair();
      await store.append(step('beta', steps + 1));
    });
    assert.equal((await read('beta')).length, 2 * steps + 2);
  });

  it('changes nothing when the disk is full', async function () {
    overwrite(file, 0, noise('header', 100));
    const damaged = fs.readFileSync(file);
    let nth = 0;
    while (fs.readFileSync(file).equals(damaged)) {
      restore(folder, new Map([[name, damaged]]));
      await watchingDisk(folder, fullFrom(++nth), () => examine(file)).then(
        () => assert.ok(!fs.readFileSync(file).equals(damaged)),
        (error) => assert.match(error.message, /the disk is full/),
      );
      assert.equal(fs.existsSync(`${file}.draft`), false);
    }
    assert.deepEqual(await allSteps(), [steps, steps]);
    this.test!.title += ` (${nth - 1} faults)`;
  });

  it('loses nothing when the power fails at any point', async function () {
    overwrite(file, 0, noise('header', 100));
    const damaged = fs.readFileSync(file);
    const power = new PowerCut(folder, 1);
    const images: Image[] = [];
    const follow = (operation: Operation) => {
      if (operation.kind === 'read') return;
      power.follow(operation);
      images.push(power.image());
    };
    await watchingDisk(folder, follow, () => examine(file));
    assert.ok(!images.at(-1)!.get(name)!.equals(damaged));
    for (const image of images) {
      const originals = [...image].filter(([each, bytes]) => !each.endsWith('.draft') && bytes.equals(damaged));
      assert.ok(originals.length > 0);
      restore(folder, image);
      await withoutSyncs(() => examine(file));
      assert.deepEqual(await allSteps(), [steps, steps]);
    }
    this.test!.title += ` (${images.length} cuts)`;
  });

  describe('with versions of a file', () => {
    const all = versions('file', 2e4, 3);
    const last = append('edits', 0, { blobs: [all[3]], records: [record(all[3].hash)] });

    beforeEach(() =>
      withStore(file, async (store) => {
        await store.append(append('first', 0, { blobs: all.slice(0, 3) }));
        await store.append(last);
      }),
    );

    for (const [what, lost] of Object.entries({ bases: `hash <> '${all[3].hash}'`, all: 'true' })) {
      it(`keeps a version and its bases from a file without a header, and a stream that lost hold of ${what}`, async () => {
        assert.deepEqual(await examine(file), { problems: [] });
        await edit(`PRAGMA secure_delete = ON; DELETE FROM holdings WHERE stream = 'edits' AND ${lost}`);
        await byHand(file, (db) => db.settle());
        overwrite(file, 0, Buffer.alloc(100));
        assert.equal((await repair()).length, 1);
        await withStore(file, async (store) => {
          await store.delete('first');
          await store.shrink();
          await assertHolds(store, all);
        });
      });
    }

    it('names every version that a damaged delta takes with it, and keeps the earlier ones', async () => {
      await edit(`UPDATE blobs SET bytes = zeroblob(size) WHERE hash = '${all[2].hash}'`);
      await withStore(file, (store) => assert.rejects(store.blob(all[3].hash), { code: 'damaged' }));
      const unreadable = (id: string, index: number) => `${id}: the stored content ${all[index].hash} is unreadable.`;
      assert.deepEqual(
        new Set(await repair()),
        new Set([unreadable('first', 2), unreadable('edits', 2), unreadable('edits', 3)]),
      );
      await withStore(file, async (store) => {
        await assertHolds(store, all.slice(0, 2));
        await assert.rejects(store.blob(all[3].hash), { code: 'not-found' });
      });
    });
  });
});
