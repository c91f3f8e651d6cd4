import assert from 'node:assert/strict';
import { createModel } from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import type {
  EditorModelPart,
  EditorModelRequest,
} from '../../../../../src/extension/modules/chat/backend/agents/providers/editor';
import { ask, failureOf, hello, quickRetries, stored, tools } from './asking';

/** A model of an editor that gives these replies in turn. A reply can fail or hang at any piece. */
function editorModel(...replies: (EditorModelPart | Error | 'hang')[][]) {
  const requests: EditorModelRequest[] = [];
  const open = new Map<string, (typeof replies)[number]>();
  const model = createModel(
    { provider: 'editor', model: 'vendor/id' },
    {
      editorModels: {
        start: async (id, request) => void open.set(id, replies[requests.push(request) - 1] ?? []),
        async next(id) {
          const part = open.get(id)?.shift();
          if (part instanceof Error) throw part;
          return part === 'hang' ? new Promise(() => {}) : part;
        },
        cancel: async (id) => void open.delete(id),
      },
    },
    quickRetries,
  );
  return { model, requests, open };
}

const text = (words: string) => ({ type: 'text', text: words }) as const;
const call = (id: string) => ({ type: 'tool-call', id, name: 'read_file', input: { path: id } }) as const;

describe("one of the editor's models", () => {
  it('is sent an image, and is told of it if the editor refuses that', async () => {
    const { model, requests } = editorModel([new Error('vision is not enabled for this model')], [text('Sorry.')]);
    await ask(model, [
      { role: 'user', text: '[image]', images: [{ mediaType: 'image/png', bytes: new Uint8Array(1) }] },
    ]);
    assert.equal(requests[0].messages.at(-1)?.parts[1].type, 'image');
    assert.match(JSON.stringify(requests[1].messages.at(-1)), /An image was left out/);
  });

  it('streams text and calls, and gets the system prompt and the results as user messages', async () => {
    const { model, requests, open } = editorModel([text('Read'), text('ing.'), call('a'), call('b')]);
    const answer = await ask(model);
    assert.deepEqual([answer.parts, answer.deltas.length], [[text('Reading.'), call('a'), call('b')], 2]);

    await ask(model, [hello, ...stored(model, answer)]);
    assert.deepEqual(requests[1], {
      model: 'vendor/id',
      tools,
      messages: [
        { role: 'user', parts: [text('Be brief.')] },
        { role: 'user', parts: [text('Hello')] },
        { role: 'assistant', parts: answer.parts },
        { role: 'user', parts: ['a', 'b'].map((id) => ({ type: 'tool-result', id, text: `Result of ${id}` })) },
      ],
    });
    assert.equal(open.size, 0);
  });

  it('is cancelled by Stop, even while the editor hangs', async () => {
    const { model, open } = editorModel([text('Wait'), 'hang']);
    const stop = new AbortController();
    const onDelta = () => setImmediate(() => stop.abort('stopped'));
    await assert.rejects(ask(model, [hello], { signal: stop.signal, onDelta }), (error) => error === 'stopped');
    assert.equal(open.size, 0);
  });

  it('is asked again after a rate limit or a reply that broke off', async () => {
    for (const message of [
      'You have been rate-limited.',
      'The extension has been temporarily blocked due to making too many requests. Please try again later.',
      'Stream closed prematurely',
      'Response contained no choices.',
    ]) {
      const { model } = editorModel([text('Half'), new Error(message)], [text('Whole')]);
      const answer = await ask(model);
      assert.deepEqual([answer.text, answer.retries.length], ['Whole', 1], message);
    }
  });

  it('keeps a reply that Copilot ends with an error for being too long or filtered', async () => {
    for (const [message, finish] of [
      ['Response too long.', 'length'],
      ['Response got filtered.', 'filtered'],
    ] as const) {
      const answer = await ask(editorModel([text('Half'), new Error(message)]).model);
      assert.deepEqual([answer.text, answer.finish], ['Half', finish]);
    }
  });

  it('is not asked again without consent or quota, or when its context is full', async () => {
    for (const [message, code] of [
      ['The user did not allow it', 'model'],
      ['ChatQuotaExceeded: No more this month', 'model'],
      ['Message exceeds token limit', 'context-full'],
    ] as const) {
      const { model, requests } = editorModel([new Error(message)]);
      const error = await failureOf(ask(model));
      assert.deepEqual([error.code, error.message.includes(message), requests.length], [code, true, 1]);
    }
  });
});
