import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { MergeDrafts } from '../../../../src/extension/modules/chat/ui/review/merge-drafts';
import { makeFolder } from '../../../support/folders';

describe('the drafts of merges by hand', () => {
  const draft = { text: 'both\n', revision: 'r1', edited: true };

  it('are there for the next window, whatever their paths hold', async () => {
    const [parent, place] = [makeFolder(), { session: '..', path: '../a/b?.txt' }];
    await new MergeDrafts(join(parent, 'merges')).put(place, draft);

    assert.deepEqual(await new MergeDrafts(join(parent, 'merges')).get(place), draft);
    assert.deepEqual(fs.readdirSync(parent), ['merges']);
  });

  it("go with their session, and leave another's", async () => {
    const drafts = new MergeDrafts(makeFolder());
    for (const session of ['one', 'two']) await drafts.put({ session, path: 'a.txt' }, draft);

    await drafts.removeAll('one');

    assert.equal(await drafts.get({ session: 'one', path: 'a.txt' }), undefined);
    assert.deepEqual(await drafts.get({ session: 'two', path: 'a.txt' }), draft);
  });
});
