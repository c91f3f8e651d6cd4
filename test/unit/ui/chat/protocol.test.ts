import assert from 'node:assert/strict';
import { pageMessageSchema } from '../../../../src/extension/modules/chat/ui/chat/protocol';

function accepts(message: unknown): boolean {
  return pageMessageSchema.safeParse(message).success;
}

describe('messages from the chat page', () => {
  it('may open web and mail addresses', () => {
    for (const url of ['https://example.com/a?b#c', 'http://localhost:3000/', 'mailto:a@example.com']) {
      assert.ok(accepts({ type: 'open-link', url }), url);
    }
  });

  it('may open no other kind of address', () => {
    for (const url of ['command:greenroom.flush', 'file:///a', 'vscode://a.b', 'javascript:go()', 'xhttp://a', 'a']) {
      assert.ok(!accepts({ type: 'open-link', url }), url);
    }
  });

  it('may press a button, but can neither name a command nor flush', () => {
    assert.ok(accepts({ type: 'act', action: 'stop' }));
    for (const action of ['greenroom.stop', 'flush', 'constructor'])
      assert.ok(!accepts({ type: 'act', action }), action);
  });

  it('are refused when malformed', () => {
    for (const message of [null, 'ready', { type: 'send', session: null }, { type: 'detach', index: -1 }]) {
      assert.ok(!accepts(message), JSON.stringify(message));
    }
  });
});
