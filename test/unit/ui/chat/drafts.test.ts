import assert from 'node:assert/strict';
import { Drafts } from '../../../../src/extension/modules/chat/ui/chat/drafts';

const file = { path: 'src/cart.ts' };
const lines = { path: 'src/cart.ts', lines: { from: 2, to: 4 } };

describe('drafts', () => {
  let saved: Map<string, unknown>;
  let drafts: Drafts;

  const get = <T>(key: string, fallback?: T) => (saved.get(key) as T | undefined) ?? fallback;
  const update = async (key: string, value: unknown) => void (value ? saved.set(key, value) : saved.delete(key));

  beforeEach(() => {
    saved = new Map();
    drafts = new Drafts({ get, keys: () => [], update }, assert.ifError);
  });

  it('are not replaced in a session that is opened while the new chat is being sent', () => {
    drafts.type('a', 'For a');
    drafts.type(undefined, 'For the new chat');

    assert.equal(drafts.adopt('a'), false);

    assert.deepEqual([drafts.get('a').text, drafts.get(undefined).text], ['For a', 'For the new chat']);
  });

  it('are kept apart for each session and for the new chat', () => {
    drafts.type('a', 'For a');
    drafts.type(undefined, 'For the new chat');
    drafts.attach('b', file);

    assert.deepEqual(drafts.get('a'), { text: 'For a', attachments: [] });
    assert.deepEqual(drafts.get(undefined), { text: 'For the new chat', attachments: [] });
    assert.deepEqual(drafts.get('b'), { text: '', attachments: [file] });
  });

  it('hold each attachment once', () => {
    for (const attachment of [file, lines, { ...file }, structuredClone(lines)]) drafts.attach('a', attachment);
    assert.deepEqual(drafts.get('a').attachments, [file, lines]);

    drafts.detach('a', 0);
    assert.deepEqual(drafts.get('a').attachments, [lines]);
  });

  it('follow the new chat into its session, and leave nothing behind once sent', () => {
    drafts.type(undefined, 'First');
    drafts.adopt('a');
    assert.deepEqual([drafts.get(undefined).text, drafts.get('a').text], ['', 'First']);

    drafts.removeSent('a', drafts.get('a'));
    assert.equal(saved.size, 0);
  });

  it('keep what was added while the message was being stored', () => {
    drafts.type('a', 'First');
    drafts.attach('a', file);
    const sent = drafts.get('a');
    drafts.type('a', 'FirstSecond');
    drafts.attach('a', lines);

    drafts.removeSent('a', sent);

    assert.deepEqual(drafts.get('a'), { text: 'Second', attachments: [lines] });
  });

  it('report a save that failed', async () => {
    const failure = new Error('The disk is full.');
    const reported = await new Promise((resolve) => {
      new Drafts({ get, keys: () => [], update: () => Promise.reject(failure) }, resolve).type('a', 'Text');
    });

    assert.equal(reported, failure);
  });
});
