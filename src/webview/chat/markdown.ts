/* A model's Markdown is untrusted. What comes out of here has no markup of the model's own, and loads nothing. */
import MarkdownIt from 'markdown-it';

const markdown = new MarkdownIt({ html: false, linkify: true });
const { rules } = markdown.renderer;
const { escapeHtml } = markdown.utils;

markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
// Otherwise file names such as README.md would pass for addresses.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

rules.image = (tokens, index) => escapeHtml(`[image: ${tokens[index]?.content ?? ''}]`);

// The tooltip is always the real address, whatever the link's text or title claims.
rules.link_open = (tokens, index) => {
  const url = escapeHtml(String(tokens[index]?.attrGet('href') ?? ''));
  return url === '' ? '<a>' : `<a href="${url}" title="${url}">`;
};

rules.fence = rules.code_block = (tokens, index) =>
  `<div class="code-block"><pre tabindex="0"><code>${escapeHtml(tokens[index]?.content ?? '')}</code></pre>` +
  '<button type="button" class="icon-button copy" title="Copy" aria-label="Copy code">' +
  '<span class="codicon codicon-copy" aria-hidden="true"></span></button></div>';

// The page's security policy forbids the inline styles that would align a column.
rules.th_open = rules.td_open = (tokens, index) => {
  const cell = tokens[index];
  const alignment = /center|right/.exec(String(cell?.attrGet('style')))?.[0] ?? 'left';
  return `<${cell?.tag ?? 'td'} class="align-${alignment}">`;
};

/** Turns Markdown into HTML that is safe to put in the page. */
export function renderMarkdown(source: string): string {
  return markdown.render(source);
}
