import assert from 'node:assert/strict';
import fc from 'fast-check';
import { renderMarkdown } from '../../../../src/webview/chat/markdown';

/** Every tag that the renderer may write, with all that it may carry. */
const allowedTags = [
  /^<\/?(p|h[1-6]|em|strong|s|code|pre|blockquote|[uo]l|li|hr|br|table|thead|tbody|t[rhd]|a|div|button|span)>$/,
  /^<ol start="\d+">$/,
  /^<t[hd] class="align-(left|center|right)">$/,
  /^<a href="((?:https?:\/\/|mailto:)[^"]*)" title="\1">$/i,
  /^<(div class="code-block"|pre tabindex="0"|span class="codicon codicon-copy" aria-hidden="true")>$/,
  /^<button type="button" class="icon-button copy" title="Copy" aria-label="Copy code">$/,
];

function tagsOf(html: string): string[] {
  return html.match(/<[^>]*>?/g) ?? [];
}

describe('Markdown in the chat', () => {
  it('renders emphasis, lists and code', () => {
    const html = renderMarkdown('**Done** with `a < b`\n\n- one\n\n```ts\nif (a < b) run();\n```');

    assert.match(html, /<strong>Done<\/strong> with <code>a &lt; b<\/code>/);
    assert.match(html, /<li>one<\/li>/);
    assert.match(html, /<code>if \(a &lt; b\) run\(\);\n<\/code>/);
  });

  it('shows HTML as text', () => {
    assert.equal(renderMarkdown('<img src=x onerror="go()">'), '<p>&lt;img src=x onerror=&quot;go()&quot;&gt;</p>\n');
  });

  it('shows an image as its description, without its address', () => {
    assert.equal(renderMarkdown('![a <b>](https://example.com/?secret)'), '<p>[image: a &lt;b&gt;]</p>\n');
  });

  it("gives a link its real address as the tooltip, whatever the link's title claims", () => {
    assert.equal(
      renderMarkdown('[docs](https://example.com/a "https://example.org")'),
      '<p><a href="https://example.com/a" title="https://example.com/a">docs</a></p>\n',
    );
  });

  it('links bare web addresses and mail, but not file names', () => {
    assert.match(renderMarkdown('See https://example.com.'), /<a href="https:\/\/example.com"/);
    assert.match(renderMarkdown('[write](mailto:a@example.com)'), /<a href="mailto:a@example.com"/);
    assert.equal(renderMarkdown('See README.md and main.rs'), '<p>See README.md and main.rs</p>\n');
  });

  for (const url of [
    'javascript:go()',
    'JaVaScRiPt:go()',
    'java&#115;cript:go()',
    'command:greenroom.flush',
    'vscode://publisher.extension',
    'file:///notes.txt',
    'data:image/png;base64,AAAA',
    '//example.com',
    'src/cart.ts',
  ]) {
    it(`leaves a link to ${url} as text`, () => {
      assert.deepEqual(tagsOf(renderMarkdown(`[a](${url}) <${url}> [b][c] [c]: ${url}`)), ['<p>', '</p>']);
    });
  }

  it('aligns table columns without inline styles', () => {
    const html = renderMarkdown('| a | b |\n|---|--:|\n| 1 | 2 |');

    assert.match(html, /<td class="align-left">1<\/td>\n<td class="align-right">2<\/td>/);
  });

  it('writes only its own tags and attributes, whatever the source', () => {
    const piece = fc.constantFrom(
      ...['<script>', '<img src=x>', '<', '>', '"', "'", '&#60;', '\\', '\n', '\n\n', ' ', 'a', '`', '```', '**', '> '],
      ...['[a](', '![a](', '[', ']', ')', '[a]: ', '1. ', '|a|b|\n|:-:|-|\n', ' onclick=', '    '],
      ...['https://example.com/', 'mailto:', 'javascript:', 'command:', 'ftp://example.com', '//example.com'],
    );
    const property = fc.property(fc.array(piece, { maxLength: 25, size: 'max' }), (pieces) => {
      const foreign = tagsOf(renderMarkdown(pieces.join(''))).filter((tag) => !allowedTags.some((ok) => ok.test(tag)));
      assert.deepEqual(foreign, []);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
