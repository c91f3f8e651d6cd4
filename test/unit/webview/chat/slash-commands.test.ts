import assert from 'node:assert/strict';
import { matching, typedMention, typedName } from '../../../../src/webview/chat/slash-commands';

describe('slash commands in the message box', () => {
  it('are offered only while the draft is a slash and the start of a name', () => {
    assert.deepEqual(['/', '/rev'].map(typedName), ['', 'rev']);
    for (const draft of ['', 'a /b', '/review ', '/review\n', '/usr/bin']) assert.equal(typedName(draft), undefined);
  });

  it('are listed with the best match first', () => {
    const commands = ['code-review', 'fix', 'Review-all', 'review'].map((name) => ({
      name,
      usage: '',
      description: '',
    }));

    assert.deepEqual(
      matching(commands, 'review').map(({ name }) => name),
      ['review', 'Review-all', 'code-review'],
    );
    assert.deepEqual(matching(commands, ''), commands);
  });
});

describe('a mention', () => {
  it('is the last word if that starts with @, and so never a mail address', () => {
    const drafts = ['@', 'See (@src/ca', 'One\n@a', 'ann@example.com', '@done and more'];

    assert.deepEqual(drafts.map(typedMention), ['', 'src/ca', 'a', undefined, undefined]);
  });
});
