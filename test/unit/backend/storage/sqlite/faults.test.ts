import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { examine } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { hasCode, messageOf } from '../../../../../src/shared/errors';
import { makeFolder } from '../../../../support/folders';
import { withoutSyncs } from '../../../../support/without-syncs';
import { fullFrom, watchingDisk, type Operation } from './disk';
import { PowerCut, restore, type Image } from './power-cut';
import { step, wholeSteps, withStore } from './workload';

const name = 'greenroom.sqlite';
const seed = Number(process.env.GREENROOM_POWER_SEED ?? 1);

/** What a power cut left, and how many steps of the stream `a` it may hold. */
interface Cut {
  image: Image;
  allowed: number[];
}

/** Cuts the power before every operation of `work`, and whenever that says which outcomes are now allowed. */
async function cutsDuring(
  folder: string,
  work: (allow: (...steps: number[]) => void) => Promise<unknown>,
  isIgnored: (operation: Operation) => boolean = () => false,
) {
  const power = new PowerCut(folder, seed);
  const cuts: Cut[] = [];
  let allowed = [0];
  const cut = () => cuts.push({ image: power.image(), allowed });
  const follow = (operation: Operation) => {
    if (operation.kind === 'read') return;
    cut();
    if (!isIgnored(operation)) power.follow(operation);
  };
  await watchingDisk(folder, follow, () =>
    work((...steps) => {
      allowed = steps;
      cut();
    }),
  );
  return cuts;
}

/** Creates a store, appends to it, opens it again, appends more and deletes from it. */
function cutsOfALife(isIgnored?: (operation: Operation) => boolean) {
  const folder = makeFolder();
  const life = async (allow: (...steps: number[]) => void) => {
    const appendSteps = async (store: StateStore, steps: number[]) => {
      for (const n of steps) {
        allow(n - 1, n);
        await store.append(step('a', n));
        allow(n);
      }
    };
    await withStore(join(folder, name), (store) => appendSteps(store, [1, 2, 3]));
    await withStore(join(folder, name), async (store) => {
      await appendSteps(store, [4, 5, 6]);
      allow(6, 0);
      await store.delete('a');
      allow(0);
    });
    allow(0);
  };
  return cutsDuring(folder, life, isIgnored);
}

/** What is wrong after each cut that leaves something wrong. */
async function failuresOf(cuts: Cut[], enough = Infinity) {
  const folder = makeFolder();
  const file = join(folder, name);
  const failures: string[] = [];
  for (const [index, { image, allowed }] of cuts.entries()) {
    restore(folder, image);
    await withoutSyncs(async () => {
      const steps = await withStore(file, (store) => wholeSteps(store, 'a'));
      assert.ok(allowed.includes(steps), `${steps} steps, not ${allowed.join(' or ')}`);
      assert.deepEqual(await examine(file), { problems: [] });
    }).catch((error) => failures.push(`cut ${index}: ${messageOf(error)}`));
    if (failures.length >= enough) break;
  }
  return failures;
}

describe('a SQLite store that loses power', () => {
  it('keeps what it acknowledged and nothing torn, from its creation on', async function () {
    const cuts = await cutsOfALife();
    assert.deepEqual(await failuresOf(cuts), []);
    this.test!.title += ` (${cuts.length} cuts)`;
  });

  it('survives another cut while it recovers from one', async function () {
    const folder = makeFolder();
    const cuts: Cut[] = [];
    for (const { image, allowed } of (await cutsOfALife()).filter((_, index) => index % 12 === 0)) {
      restore(folder, image);
      const recovery = await cutsDuring(folder, () => withStore(join(folder, name), async () => undefined));
      cuts.push(...recovery.map((cut) => ({ ...cut, allowed })));
    }
    assert.ok(cuts.length > 20);
    assert.deepEqual(await failuresOf(cuts), []);
    this.test!.title += ` (${cuts.length} cuts)`;
  });

  const controls: Record<string, (operation: Operation) => boolean> = {
    'any file': ({ kind }) => kind === 'sync',
    'the database': (operation) => operation.kind === 'sync' && operation.name === name,
    'the log': (operation) => operation.kind === 'sync' && operation.name.endsWith('.redo'),
    'the folder': ({ kind }) => kind === 'sync-folder',
  };
  for (const [what, isIgnored] of Object.entries(controls)) {
    it(`fails the same check, as a control, without syncs of ${what}`, async () => {
      assert.equal((await failuresOf(await cutsOfALife(isIgnored), 1)).length, 1);
    });
  }
});

describe('a SQLite store on a disk that fails a read', () => {
  it('reports the failure, and never damage', async () => {
    const folder = makeFolder();
    const file = join(folder, name);
    await withStore(file, (store) => store.append(step('a', 1)));
    for (let nth = 1, reads = Infinity; reads >= nth - 1; nth++) {
      reads = 0;
      const failRead = ({ kind }: Operation) => {
        if (kind === 'read' && ++reads === nth) throw Object.assign(new Error('EIO'), { code: 'EIO' });
      };
      const reading = watchingDisk(folder, failRead, () => withStore(file, (store) => store.read('a')));
      const outcome = await reading.then(() => 'read', messageOf);
      assert.match(outcome, reads < nth ? /^read$/ : /EIO/);
    }
  });
});

describe('a SQLite store on a full disk', () => {
  /** Fills the disk at each operation of `work` in turn, until it gets through. Returns how often it failed. */
  async function failAtEveryWrite(folder: string, work: () => Promise<unknown>, check: () => Promise<unknown>) {
    for (let nth = 1; ; nth++) {
      try {
        await watchingDisk(folder, fullFrom(nth), work);
        assert.ok(nth > 1);
        return nth - 1;
      } catch (error) {
        if (!hasCode(error, 'io')) throw error;
        assert.match(error.message, /the disk is full/);
      }
      await withoutSyncs(check);
    }
  }

  it('leaves no half-made store', async function () {
    const folder = makeFolder();
    const failures = await failAtEveryWrite(
      folder,
      () => withStore(join(folder, name), async () => undefined),
      async () =>
        assert.deepEqual(
          fs.readdirSync(folder).filter((each) => !each.endsWith('.lock')),
          [],
        ),
    );
    this.test!.title += ` (${failures} faults)`;
  });

  it('fails an append or a delete as a whole, and carries on once there is room', async function () {
    const folder = makeFolder();
    const file = join(folder, name);
    await withStore(file, async (store) => {
      const fill = async () => {
        await store.delete('a');
        for (let n = 1; n <= 5; n++) await store.append(step('a', n));
      };
      const isUnchanged = async () => {
        // It can be read while the disk is still full.
        assert.equal(await watchingDisk(folder, fullFrom(1), () => wholeSteps(store, 'a')), 5);
        assert.deepEqual(await examine(file), { problems: [] });
      };
      await fill();
      let failures = await failAtEveryWrite(folder, () => store.append(step('a', 6)), isUnchanged);
      assert.equal(await wholeSteps(store, 'a'), 6);
      await fill();
      failures += await failAtEveryWrite(folder, () => store.delete('a'), isUnchanged);
      assert.equal(await wholeSteps(store, 'a'), 0);
      this.test!.title += ` (${failures} faults)`;
    });
  });

  it('leaves no part of a backup', async function () {
    const target = makeFolder();
    const failures = await withStore(join(makeFolder(), name), (store) =>
      failAtEveryWrite(
        target,
        () => store.backup(join(target, 'copy')),
        async () => assert.deepEqual(fs.readdirSync(target), []),
      ),
    );
    this.test!.title += ` (${failures} faults)`;
  });
});
