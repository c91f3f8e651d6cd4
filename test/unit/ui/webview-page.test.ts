import assert from 'node:assert/strict';
import { pageHtml } from '../../../src/extension/modules/chat/ui/webview-page';

const assets = {
  name: 'chat',
  script: 'https://assets.test/chat.js',
  style: 'https://assets.test/chat.css',
  cspSource: 'OWN',
} as const;

function nonceOf(html: string): string | undefined {
  return /<script nonce="([^"]+)"/.exec(html)?.[1];
}

describe("a page's document", () => {
  it('allows its own script, style and font, inline images, and nothing else', () => {
    const html = pageHtml(assets);

    assert.deepEqual(/Content-Security-Policy" content="([^"]+)"/.exec(html)?.[1]?.split('; '), [
      "default-src 'none'",
      `script-src 'nonce-${nonceOf(html)}'`,
      'style-src OWN',
      'font-src OWN',
      'img-src data:',
      "base-uri 'none'",
      "form-action 'none'",
    ]);
  });

  it('has a new nonce each time', () => {
    assert.notEqual(nonceOf(pageHtml(assets)), nonceOf(pageHtml(assets)));
  });
});
