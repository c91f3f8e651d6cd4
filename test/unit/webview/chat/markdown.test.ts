import assert from 'node:assert/strict';
import fc from 'fast-check';
import { renderMarkdown as render, renderOutput } from '../../../../src/webview/chat/markdown';

const workspace = ['src/cart.js', 'pkg/__init__.py', 'app/[id]/my page.tsx', 'résumé.md', 'a"<b>.js', '__tests__/a.js'];
const find = (written: string) => workspace.find((path) => path === written);
const renderMarkdown = (source: string) => render(source, find);

/** Each link to a file, as its text and its tooltip. */
function linksOf(html: string): string[] {
  return [...html.matchAll(/<a role="link"[^>]* title="Open ([^"]*)">(.*?)<\/a>/g)].map(
    ([, to, text]) => `${text} → ${to}`,
  );
}

/** Every tag that the renderer may write, with all that it may carry. */
const allowedTags = [
  /^<\/?(p|h[1-6]|em|strong|s|code|pre|blockquote|[uo]l|li|hr|br|table|thead|tbody|t[rhd]|a|div|button|span)>$/,
  /^<ol start="\d+">$/,
  /^<t[hd] class="align-(left|center|right)">$/,
  /^<a href="((?:https?:\/\/|mailto:)[^"]*)" title="\1">$/i,
  /^<a (role="link" tabindex="0" data-path="[^"]*" data-lines="[\d-]*" )?title="[^"]*">$/,
  /^<input type="checkbox" aria-label="(To do|Done)" disabled( checked)?>$/,
  /^<span class="(hljs-|language-)[\w -]+">$/,
  /^<(div class="code-block"|pre tabindex="0"|span class="codicon codicon-copy" aria-hidden="true")>$/,
  /^<button type="button" class="icon-button copy" title="Copy" aria-label="Copy code">$/,
];

function tagsOf(html: string): string[] {
  return html.match(/<[^>]*>?/g) ?? [];
}

describe('Markdown in the chat', () => {
  it('renders emphasis, lists and code', () => {
    const html = renderMarkdown('**Done** with `a < b`\n\n- one\n\n```\nif (a < b) run();\n```');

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
    'file://server/notes.txt',
    'data:image/png;base64,AAAA',
    '//example.com',
  ]) {
    it(`leaves a link to ${url} as text`, () => {
      assert.deepEqual(tagsOf(renderMarkdown(`[a](${url}) <${url}> [b][c] [c]: ${url}`)), ['<p>', '</p>']);
    });
  }

  for (const [source, ...links] of [
    ['[cart](src/cart.js#L3)', 'cart → src/cart.js:3'],
    ['[`src/cart.js`](src/cart.js#L3-L7)', '<code>src/cart.js</code> → src/cart.js:3-7'],
    ['[a](<app/[id]/my page.tsx>) [b](r%C3%A9sum%C3%A9.md#jobs)', 'a → app/[id]/my page.tsx', 'b → résumé.md'],
    [
      'See src/cart.js:3, (src/cart.js) and résumé.md.',
      'src/cart.js:3 → src/cart.js:3',
      'src/cart.js → src/cart.js',
      'résumé.md → résumé.md',
    ],
    [
      '**src/cart.js:3:14** `app/[id]/my page.tsx:2–4`',
      'src/cart.js:3:14 → src/cart.js:3',
      'app/[id]/my page.tsx:2–4 → app/[id]/my page.tsx:2-4',
    ],
    ['pkg/__init__.py or __tests__/a.js', 'pkg/__init__.py → pkg/__init__.py', '__tests__/a.js → __tests__/a.js'],
    ['Node.js and/or lib/src/cart.js, https://example.com/src/cart.js [src/cart.js](https://example.com)'],
  ] as const) {
    it(`links the files of the workspace in: ${source}`, () => {
      assert.deepEqual(linksOf(renderMarkdown(source)), links);
    });
  }

  it("links the places that compilers and stack traces name in a tool's output, and keeps the rest as text", () => {
    const html = renderOutput('src/cart.js(3,1): <b>\nFile "pkg/__init__.py", line 9', find);

    assert.deepEqual(
      linksOf(html).map((link) => link.split(' → ')[1]),
      ['src/cart.js:3', 'pkg/__init__.py:9'],
    );
    assert.match(html, /&lt;b&gt;/);
  });

  it('links a route whose path has brackets or a dollar sign, and not a file that is named like its end', () => {
    for (const path of ['app/[id]/page.tsx', 'app/(shop)/[[...slug]].tsx', 'routes/$id.tsx', 'routes/users.$id.tsx']) {
      for (const draw of [render, renderOutput]) {
        const html = draw(`(see ${path}:3)`, (written) => written);
        assert.deepEqual(linksOf(html), [`${path}:3 → ${path}:3`]);
      }
    }
  });

  it('shows the text of a link to a file that is not there, with its target as the tooltip', () => {
    assert.equal(renderMarkdown('[gone](src/gone.js)'), '<p><a title="src/gone.js">gone</a></p>\n');
  });

  it('keeps the underscores of any path, and those of emphasis as emphasis', () => {
    assert.equal(
      renderMarkdown('__main__.py, a/_b_/c. __Bold__. _It_'),
      '<p>__main__.py, a/_b_/c. <strong>Bold</strong>. <em>It</em></p>\n',
    );
  });

  it('shows check boxes at the start of list items only', () => {
    const html = renderMarkdown('- [x] done\n- [ ] open\n- not [x] here\n\n[x] nor here');

    assert.deepEqual(
      html.match(/<input[^>]*>\w+/g)?.map((box) => box.split('disabled')[1]),
      [' checked>done', '>open'],
    );
  });

  it('colours code in a language that it knows, and leaves very long code plain', () => {
    for (const label of ['js', 'TS', 'js{1}', 'ts:src/a.ts', 'src/a.ts'])
      assert.match(renderMarkdown(`\`\`\`${label}\nreturn "<b>"`), /hljs-keyword">return<.*&lt;b&gt;/);
    for (const block of ['nonsense\nreturn', 'constructor\nreturn', `js\n${'return;'.repeat(200)}`])
      assert.doesNotMatch(renderMarkdown(`\`\`\`${block}`), /hljs/);
  });

  it('aligns table columns without inline styles', () => {
    const html = renderMarkdown('| a | b |\n|---|--:|\n| 1 | 2 |');

    assert.match(html, /<td class="align-left">1<\/td>\n<td class="align-right">2<\/td>/);
  });

  it('writes only its own tags and attributes, whatever the source', () => {
    const piece = fc.constantFrom(
      ...['<script>', '<img src=x>', '<', '>', '"', "'", '&#60;', '\\', '\n', '\n\n', ' ', 'a', '`', '```', '**', '> '],
      ...['[a](', '![a](', '[', ']', ')', '[a]: ', '1. ', '|a|b|\n|:-:|-|\n', ' onclick=', '    '],
      ...['```js\n', '```html\n', '- [x] ', 'src/cart.js', ':3', '#L3', '__', 'a"<b>.js'],
      ...['https://example.com/', 'mailto:', 'javascript:', 'command:', 'ftp://example.com', '//example.com'],
    );
    const property = fc.property(fc.array(piece, { maxLength: 25, size: 'max' }), (pieces) => {
      const foreign = tagsOf(renderMarkdown(pieces.join(''))).filter((tag) => !allowedTags.some((ok) => ok.test(tag)));
      assert.deepEqual(foreign, []);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
