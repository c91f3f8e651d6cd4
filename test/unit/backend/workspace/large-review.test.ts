import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { SessionLog } from '../../../../src/extension/modules/chat/backend/storage/session-log';
import { blobsOf } from '../../../../src/extension/modules/chat/backend/vfs/overlay';
import type { HunkView } from '../../../../src/extension/modules/chat/backend/workspace/views';
import { makeFolder, readTree } from '../../../support/folders';
import { numberedLines, openStaged } from '../../../support/staged-session';
import { skipSyncs } from '../../../support/without-syncs';

describe('a large review', () => {
  skipSyncs();

  const opened: { close(): Promise<void> }[] = [];
  afterEach(async () => {
    mock.restoreAll();
    for (const workspace of opened.splice(0)) await workspace.close();
  });

  async function open(files: Record<string, string>, staged: Record<string, string>) {
    const folder = makeFolder(files);
    const parts = await openStaged(folder, Object.entries(staged));
    const { workspace, session } = parts;
    opened.push(workspace);
    const hunks = async () => (await workspace.review.get(session)).files.flatMap((file) => file.hunks);
    const ids = (await hunks()).map(({ id }) => id);
    const decide = (decision: 'accept' | 'reject', at: number) =>
      workspace.review[decision](session, { hunks: [ids[at]!] });
    return { ...parts, folder, hunks, ids, decide };
  }
  const withHunks = (count: number) => open({ a: numberedLines(3 * count) }, { a: numberedLines(3 * count, 3) });
  const newFiles = (count: number) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`folder${at % 10}/file${at}`, `${at}\n`]));

  it('stores a few small events for a decision, its undo or its flush, however many hunks the file has', async () => {
    const { workspace, session, appends, decide } = await withHunks(2000);
    await decide('accept', 1000);
    await decide('accept', 5);
    await decide('reject', 1500);
    await decide('reject', 1000);
    await workspace.review.undo(session);
    await workspace.flushes.flush(session);
    assert.equal(appends.length, 7);
    for (const { records } of appends) assert.ok(records.map(({ data }) => data).join('').length < 2000);
  });

  it('stores about as much in snapshots as in events, and reads its hunks back from both', async () => {
    const { session, store, appends, hunks, ids, decide } = await withHunks(1000);
    for (let at = 0; at < 150; at++) await decide(at % 3 === 0 ? 'reject' : 'accept', (at * 7) % 1000);
    const [, ...later] = appends.flatMap(({ snapshot }) => snapshot ?? []);
    const events = appends.flatMap(({ records }) => records.map(({ data }) => data));
    assert.ok(later.length > 0 && later.join('').length < 1.5 * events.join('').length);

    const entry = (await new SessionLog(store).state(session)).work.overlay.get('a')!;
    const shown = await hunks();
    const idsIn = (state: string) => shown.filter((hunk) => hunk.state === state).map(({ id }) => id);
    assert.deepEqual(
      [entry.acceptedHunks, entry.pendingHunks].map((list) => list.map(({ id }) => id)),
      [idsIn('accepted'), idsIn('pending')],
    );
    const rejected = new Set(Array.from({ length: 50 }, (_, at) => ids[(at * 21) % 1000]));
    assert.deepEqual(shown.map(({ id }) => id).sort(), ids.filter((id) => !rejected.has(id)).sort());
  });

  it('grows the store by less than 4 KB for a decision in a file of 280 KB', async () => {
    const { storedBytes, decide } = await withHunks(2000);
    const before = await storedBytes();
    for (let at = 0; at < 60; at++) await decide(at % 2 === 0 ? 'accept' : 'reject', (at * 131) % 2000);
    const each = ((await storedBytes()) - before) / 60;
    assert.ok(each < 4096, `${each} bytes`);
  });

  it('has the same hunks after an export and an import, where its steps can still be undone', async () => {
    const { workspace, session, hunks, decide } = await withHunks(20);
    for (const at of [3, 17, 9]) await decide('accept', at);
    const beforeLast = await hunks();
    await decide('reject', 9);
    const archive = join(makeFolder(), 'archive');
    await workspace.upkeep.exportArchive('job', archive, session);

    const { review, upkeep } = (await open({ a: numberedLines(60) }, { other: '' })).workspace;
    await upkeep.importArchive('job', archive);
    assert.deepEqual((await review.get(session)).files[0]!.hunks, await hunks());
    await review.undo(session);
    assert.deepEqual((await review.get(session)).files[0]!.hunks, beforeLast);
  });

  it('finds its hunks again when a repair has lost a decision', async () => {
    const { workspace, session, store, folder, hunks, decide } = await withHunks(5);
    await decide('accept', 1);
    await decide('reject', 3);
    const records = await store.read(session);
    const lost = records.filter(({ type }) => type === 'overlay-changed')[1];
    const head = (await store.head(session))!;
    const entry = (await new SessionLog(store).state(session)).work.overlay.get('a')!;
    const blobs = await Promise.all(blobsOf(entry).map(async (hash) => ({ hash, bytes: await store.blob(hash) })));
    const repaired = records.map((record) => (record === lost ? { ...record, type: 'lost', data: '{}' } : record));
    await store.append({ ...head, id: 'repaired', expected: 0, records: repaired, blobs });

    const placesOf = (list: readonly HunkView[]) => list.map(({ state, line }) => [state, line]);
    const found = (await workspace.review.get('repaired')).files[0]!.hunks;
    assert.deepEqual(placesOf(found), placesOf(await hunks()));
    await workspace.review.accept('repaired', { hunks: [found.at(-1)!.id] });
    await workspace.flushes.flush('repaired');
    const changed = (readTree(folder).a as string)
      .split('\n')
      .flatMap((line, at) => (line.endsWith('changed') ? at + 1 : []));
    assert.deepEqual(changed, [6, 15]);
  });

  it('decides a file without a look at the others', async () => {
    const looks = [];
    for (const count of [30, 600]) {
      const { workspace, session, folder, decide } = await open({}, newFiles(count));
      const lstat = mock.method(fs, 'lstatSync');
      await workspace.review.accept(session, { paths: ['folder1/file1'] });
      await decide('accept', 0);
      await decide('reject', 1);
      looks.push(lstat.mock.calls.filter((call) => String(call.arguments[0]).startsWith(folder)).length);
      lstat.mock.restore();
    }
    assert.ok(looks[0]! > 0);
    assert.equal(looks[1], looks[0]);
  });

  it("leaves nothing out of a folder's decision among many files", async () => {
    const { workspace, session, folder } = await open({}, newFiles(600));
    await workspace.review.reject(session, { paths: ['folder1/file1'] });
    assert.equal(await workspace.review.accept(session, { paths: ['folder1'] }), 59);
    await workspace.flushes.flush(session);
    assert.equal(Object.keys(readTree(folder)).length, 59);
  });
});
