import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { TranscriptItem, TranscriptPage } from '../../../../src/extension/modules/chat/backend';
import {
  around,
  itemsOf,
  mostRows,
  withEarlier,
  withLatest,
  withStreamed,
  type Transcript,
} from '../../../../src/webview/chat/transcript';

const nothing: Transcript = { items: [], streamed: [] };
const running = { running: true, following: true };
const ended = { running: false, following: true };

function user(id: string, queued = false): TranscriptItem {
  return { id, kind: 'user', text: id, attachments: [], queued };
}

function response(id: string, text: string, state: 'streaming' | 'complete' | 'cut' = 'streaming'): TranscriptItem {
  return { id, kind: 'assistant', text, reasoning: '', state };
}

function history(length: number): TranscriptItem[] {
  return Array.from({ length }, (_, index) => user(String(index)));
}

function pageOf(items: readonly TranscriptItem[], size: number, before = items.length): TranscriptPage {
  const start = Math.max(0, before - size);
  return { items: items.slice(start, before), earlier: start > 0 ? String(start) : undefined };
}

function texts(transcript: Transcript): string[] {
  return itemsOf(transcript).map((item) => ('text' in item ? item.text : item.id));
}

describe("the chat's transcript", () => {
  it('keeps earlier items when the latest page joins up with them', () => {
    const known = withLatest(nothing, pageOf(history(5), 3), running);
    const merged = withLatest(known, pageOf(history(7), 3), running);

    assert.deepEqual(texts(merged), ['2', '3', '4', '5', '6']);
    assert.equal(merged.earlier, '2');
  });

  it('starts afresh from the latest page when there is a gap before it', () => {
    const known = withLatest(nothing, pageOf(history(3), 3), running);
    const merged = withLatest(known, pageOf(history(9), 3), running);

    assert.deepEqual(texts(merged), ['6', '7', '8']);
    assert.equal(merged.earlier, '6');
  });

  it('drops the items that a restore removed', () => {
    const known = withLatest(nothing, pageOf(history(6), 6), ended);

    assert.deepEqual(texts(withLatest(known, pageOf(history(3), 2), ended)), ['0', '1', '2']);
    assert.deepEqual(texts(withLatest(known, { items: [] }, ended)), []);
  });

  it('shows a queued message once when its turn moves it', () => {
    const known = withLatest(nothing, { items: [user('a'), user('later', true), user('b')] }, running);
    const merged = withLatest(known, { items: [user('b'), user('later')], earlier: '1' }, running);

    assert.deepEqual(texts(merged), ['a', 'b', 'later']);
  });

  it('ignores an earlier page that no longer fits', () => {
    const known = withLatest(nothing, pageOf(history(9), 3), running);

    assert.equal(withEarlier(known, '3', pageOf(history(9), 3, 3)), known);
  });

  it('stays small through thousands of steps while the user follows the end', () => {
    const items = history(3000);
    let known = nothing;
    for (let length = 1; length <= items.length; length += 7) {
      known = withLatest(known, pageOf(items, 80, length), running);
      assert.ok(known.items.length <= mostRows);
    }
  });

  it('keeps what the user is reading through a long run, and draws only the rows around it', () => {
    const items = history(2000);
    let known = nothing;
    for (let length = 50; length <= items.length; length += 50) {
      known = withLatest(known, pageOf(items, 80, length), { running: true, following: false });
    }

    assert.deepEqual(around(itemsOf(known), '10'), items.slice(0, mostRows));
    assert.deepEqual(around(itemsOf(known), '1000'), items.slice(1000 - mostRows / 2, 1000 + mostRows / 2));
    assert.deepEqual(around(itemsOf(known), undefined), items.slice(-mostRows));
  });

  it('is always the end of the history, with a cursor to the rest', () => {
    const step = fc.record({ act: fc.constantFrom('grow', 'restore', 'scroll'), count: fc.nat(12) });
    const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      let [items, known, made]: [TranscriptItem[], Transcript, number] = [[], nothing, 0];
      for (const { act, count } of steps) {
        if (act === 'grow') items = [...items, ...Array.from({ length: count }, () => user(String(made++)))];
        if (act === 'restore') items = items.slice(0, Math.max(0, items.length - count));
        known =
          act === 'scroll' && known.earlier !== undefined
            ? withEarlier(known, known.earlier, pageOf(items, 5, Number(known.earlier)))
            : withLatest(known, pageOf(items, 5), running);
        assert.deepEqual(itemsOf(known), items.slice(Number(known.earlier ?? 0)));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  describe('while a response streams', () => {
    const asked = withLatest(nothing, { items: [user('ask')] }, running);
    const streaming = withStreamed(asked, response('r', 'Hello wor'));

    it('does not fall back to a stored text that is behind, or not there yet', () => {
      const behind = withLatest(streaming, { items: [user('ask'), response('r', 'Hel')] }, running);

      assert.deepEqual(texts(behind), ['ask', 'Hello wor']);
      assert.deepEqual(texts(withLatest(streaming, { items: [user('ask')] }, running)), ['ask', 'Hello wor']);
    });

    it('takes the stored response once it is whole, and ignores a late piece of it', () => {
      const whole = withLatest(streaming, { items: [user('ask'), response('r', 'Hello world', 'complete')] }, running);

      assert.deepEqual(texts(withStreamed(whole, response('r', 'Hello worl'))), ['ask', 'Hello world']);
    });

    it('keeps one response on the page when the next starts before it was fetched', () => {
      assert.deepEqual(texts(withStreamed(streaming, response('s', 'Next'))), ['ask', 'Hello wor', 'Next']);
    });

    it('drops the text of an attempt that is retried, and keeps that of the next', () => {
      const retry: TranscriptItem = { id: 'n', kind: 'notice', level: 'info', topic: 'retry', text: 'Trying again.' };
      const page = { items: [user('ask'), retry] };
      const next = withStreamed(withLatest(streaming, page, running), response('s', 'Hi'));

      assert.deepEqual(texts(withLatest(next, page, running)), ['ask', 'Trying again.', 'Hi']);
    });

    it('leaves it out of a stretch that stops short of the latest', () => {
      assert.deepEqual(texts(withStreamed({ ...asked, later: '1' }, response('r', 'Hello'))), ['ask']);
    });

    it('shows only what was stored once the run has ended', () => {
      assert.deepEqual(texts(withLatest(streaming, { items: [user('ask')] }, ended)), ['ask']);
    });

    it('puts the response before a message that waits for the next step', () => {
      const steered = withLatest(streaming, { items: [user('ask'), user('also', true)] }, running);

      assert.deepEqual(texts(steered), ['ask', 'Hello wor', 'also']);
    });
  });
});
