/* A model's Markdown is untrusted. What comes out of here has no markup of the model's own, and loads nothing. */
import MarkdownIt from 'markdown-it';
import { highlight } from './highlight';
import { linkedPath, quotedPath, splitAtPaths, type PathReference } from './path-references';

/** The workspace path that a written one stands for; undefined if there is none, or none is known yet. */
export type FindPath = (written: string) => string | undefined;

/** The state of one rendering. */
type Rendering = Record<'find', FindPath> & { inLink?: boolean };

const ADDRESS = /^(https?:\/\/|mailto:)/i;

const markdown = new MarkdownIt({ html: false, linkify: true });
const { rules } = markdown.renderer;
const { escapeHtml } = markdown.utils;

markdown.validateLink = (url) => ADDRESS.test(url) || targetOf(url) !== undefined;
// Otherwise file names such as README.md would pass for addresses.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

// Underscores beside a slash or before an extension belong to a path, as in pkg/__init__.py.
markdown.inline.ruler.before('emphasis', 'path_underscores', (state, silent) => {
  const { src, pos } = state;
  if (src[pos] !== '_') return false;
  let end = pos;
  while (end < state.posMax && src[end] === '_') end++;
  if (src[pos - 1] !== '/' && !/^(\/|\.[a-z])/.test(src.slice(end, end + 2))) return false;
  if (!silent) state.pending += src.slice(pos, end);
  state.pos = end;
  return true;
});

markdown.core.ruler.push('check_boxes', ({ tokens, Token }) => {
  for (const [index, { type, children }] of tokens.entries()) {
    const first = type === 'inline' && tokens[index - 2]?.type === 'list_item_open' ? children?.[0] : undefined;
    const mark = first?.type === 'text' ? /^\[([ xX])\] /.exec(first.content) : null;
    if (!first || !mark) continue;
    first.content = first.content.slice(mark[0].length);
    children?.unshift(new Token(mark[1] === ' ' ? 'open_box' : 'checked_box', '', 0));
  }
});

rules.open_box = () => '<input type="checkbox" aria-label="To do" disabled>';
rules.checked_box = () => '<input type="checkbox" aria-label="Done" disabled checked>';

rules.image = (tokens, index) => escapeHtml(`[image: ${tokens[index]?.content ?? ''}]`);

// The tooltip is always the real target, whatever the link's text or title claims.
rules.link_open = (tokens, index, _options, env) => {
  const rendering = env as Rendering;
  const url = String(tokens[index]?.attrGet('href') ?? '');
  const opening = pathLinkTag(targetOf(url), rendering);
  rendering.inLink = true;
  if (ADDRESS.test(url)) return `<a href="${escapeHtml(url)}" title="${escapeHtml(url)}">`;
  return opening ?? `<a title="${escapeHtml(markdown.normalizeLinkText(url))}">`;
};

rules.link_close = (_tokens, _index, _options, env) => {
  (env as Rendering).inLink = false;
  return '</a>';
};

rules.text = (tokens, index, _options, env) => textWithLinks(tokens[index]?.content ?? '', env as Rendering);

rules.code_inline = (tokens, index, _options, env) => {
  const code = tokens[index]?.content ?? '';
  return `<code>${linked(code, quotedPath(code), env as Rendering)}</code>`;
};

rules.fence = rules.code_block = (tokens, index) => {
  const { content = '', info = '' } = tokens[index] ?? {};
  // Models also label a block `ts:src/cart.ts`, `js{3}` or just `src/cart.ts`.
  const language = /^[^\s:{,]*/.exec(info.trim())?.[0].split('.').at(-1) ?? '';
  return (
    `<div class="code-block"><pre tabindex="0"><code>${highlight(content, language) ?? escapeHtml(content)}</code></pre>` +
    '<button type="button" class="icon-button copy" title="Copy" aria-label="Copy code">' +
    '<span class="codicon codicon-copy" aria-hidden="true"></span></button></div>'
  );
};

// The page's security policy forbids the inline styles that would align a column.
rules.th_open = rules.td_open = (tokens, index) => {
  const cell = tokens[index];
  const alignment = /center|right/.exec(String(cell?.attrGet('style')))?.[0] ?? 'left';
  return `<${cell?.tag ?? 'td'} class="align-${alignment}">`;
};

/** Turns Markdown into HTML that is safe to put in the page. */
export function renderMarkdown(source: string, find: FindPath): string {
  return markdown.render(source, { find } satisfies Rendering);
}

/** Turns plain text, such as a tool's output, into safe HTML in which the paths are links. */
export function renderOutput(text: string, find: FindPath): string {
  return textWithLinks(text, { find });
}

/** Turns one path into safe HTML: a link to its `line`, if there is such a file. */
export function renderPath(path: string, line: number | undefined, find: FindPath): string {
  return linked(path, linkedPath(path) && { path, line }, { find });
}

function textWithLinks(whole: string, rendering: Rendering): string {
  return splitAtPaths(whole)
    .map(({ text, reference }) => linked(text, reference, rendering))
    .join('');
}

function linked(text: string, reference: PathReference | undefined, rendering: Rendering): string {
  const opening = pathLinkTag(reference, rendering);
  return opening === undefined ? escapeHtml(text) : `${opening}${escapeHtml(text)}</a>`;
}

/** The start of a link to a file of the workspace. It has no address, so only the page's own handler can follow it. */
function pathLinkTag(reference: PathReference | undefined, { find, inLink }: Rendering): string | undefined {
  const path = reference && !inLink ? find(reference.path) : undefined;
  if (!reference || path === undefined) return undefined;
  const lines = [reference.line, reference.lastLine].filter((line) => line !== undefined).join('-');
  const title = escapeHtml(`Open ${path}${lines && `:${lines}`}`);
  return `<a role="link" tabindex="0" data-path="${escapeHtml(path)}" data-lines="${lines}" title="${title}">`;
}

/** A link's target is percent-encoded, and may end in a heading's anchor. */
function targetOf(url: string): PathReference | undefined {
  return linkedPath(markdown.utils.lib.mdurl.decode(url.replace(/#(?!L\d).*/, ''), ''));
}
