import assert from 'node:assert/strict';
import fc from 'fast-check';
import { unchangedEntry, type Content } from '../../../../src/extension/modules/chat/backend/events/files';
import { Contents } from '../../../../src/extension/modules/chat/backend/vfs/contents';
import { reviseEntry } from '../../../../src/extension/modules/chat/backend/vfs/hunks';
import { isBasedOn, rebaseEntry } from '../../../../src/extension/modules/chat/backend/vfs/rebase';

describe("an entry that rests on the user's file", () => {
  it('is one that merging would leave as it is', async () => {
    const contents = new Contents({ blob: () => assert.fail('Every blob is at hand.') });
    const scope = { path: 'a', contents };
    const files = ['a\n', 'b\n'].flatMap((text) =>
      [{}, { mode: 0o644 }, { mode: 0o755 }, { mode: 0o644, inode: '1:1' }].map((more) => ({
        ...contents.file(Buffer.from(text)),
        ...more,
      })),
    );
    const content = fc.constantFrom<Content>(null, { kind: 'folder' }, ...files);
    let resting = 0;
    await fc.assert(
      fc.asyncProperty(content, content, content, content, async (base, accepted, staged, other) => {
        const entry = await reviseEntry(unchangedEntry('a', base), { accepted, staged }, scope);
        for (const mine of [base, other].filter((each) => isBasedOn(entry, each))) {
          resting++;
          assert.deepEqual(stored(await rebaseEntry(entry, mine, scope)), stored({ entry }));
        }
      }),
      { numRuns: 1000 },
    );
    assert.ok(resting > 0);
  });
});

const stored = (value: object): unknown => JSON.parse(JSON.stringify(value));
