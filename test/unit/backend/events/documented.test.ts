import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventSchema } from '../../../../src/extension/modules/chat/backend/events/events';

describe('the page on storage', () => {
  it('lists every type of event, and no other', () => {
    const page = fs.readFileSync(join(__dirname, '../../../../docs/internals/storage.md'), 'utf8');
    const [table] = /^\| Subject[^]*?\n\n/m.exec(page)!;
    assert.deepEqual(
      table.match(/(?<=`)[a-z-]+(?=`)/g)!.sort(),
      eventSchema.options.map(({ shape }) => shape.type.value).sort(),
    );
  });
});
