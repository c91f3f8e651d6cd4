import assert from 'node:assert/strict';
import MarkdownIt from 'markdown-it';
import type { TranscriptItem } from '../../../../src/extension/modules/chat/backend';
import { escaped, Reply } from '../../../../src/extension/modules/chat/ui/chat/participant-reply';

const said = (id: string, text: string): TranscriptItem => ({
  id,
  kind: 'assistant',
  text,
  reasoning: '',
  state: 'streaming',
});
const edit = (state: 'pending' | 'done'): TranscriptItem => ({
  id: 'call',
  kind: 'tool',
  name: 'edit',
  subject: 'a',
  state,
  output: '',
  changed: ['a'],
});

function written(earlier: TranscriptItem[], ...pages: TranscriptItem[][]) {
  const parts: unknown[] = [];
  const push = (part: unknown) => parts.push(part);
  const reply = new Reply({ markdown: push, progress: push, button: push });
  reply.skip(earlier);
  for (const page of pages) reply.show([...earlier, ...page]);
  return parts.join('').trim().split('\n\n');
}

describe("a reply in the editor's chat", () => {
  it('writes each word and each call of its own turn once', () => {
    const whole = said('1', 'Hello');

    const paragraphs = written(
      [said('0', 'Earlier')],
      [said('1', 'Hel')],
      [whole, edit('pending')],
      [whole, edit('done')],
      [whole, edit('done')],
    );

    assert.deepEqual(paragraphs, ['Hello', '> edit a \\(staged\\)']);
  });

  it('starts a retried response again', () => {
    const retry: TranscriptItem = { id: 'retry', kind: 'notice', level: 'info', text: 'Retrying', topic: 'retry' };

    const paragraphs = written([], [said('1', 'Fir')], [retry], [retry, said('1', 'Second')]);

    assert.deepEqual(paragraphs, ['Fir', '> Retrying', 'Second']);
  });

  it("keeps a file's name from being read as Markdown", () => {
    const name = '# [a](command:b) ![c](d) <e> `f` *g* &amp; \\';
    const markdown = new MarkdownIt({ html: true });

    assert.equal(markdown.render(escaped(name)), `<p>${markdown.utils.escapeHtml(name)}</p>\n`);
  });
});
