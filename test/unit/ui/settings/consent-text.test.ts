import assert from 'node:assert/strict';
import { describeSensitive } from '../../../../src/extension/modules/chat/ui/settings/consent-text';

describe("the question about a project's settings", () => {
  it('shows every value in full, and says where the key would go', () => {
    const verify = `${'true && '.repeat(200)}echo last`;

    const text = describeSensitive({ baseUrl: 'http://127.0.0.1:1/v1', verify, allowedCommands: ['ls', 'git *'] });

    for (const part of ['http://127.0.0.1:1/v1', verify, '["ls","git *"]', 'your API key']) {
      assert.ok(text.includes(part), part);
    }
  });

  it('spells out line breaks and characters that could hide part of a value', () => {
    const text = describeSensitive({ verify: 'one\ntwo\u202ethree\u2028four' });

    assert.ok(text.includes(String.raw`verify: "one\ntwo\u202ethree\u2028four"`), text);
  });
});
