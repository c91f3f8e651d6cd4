import { element, patchChildren, setIcon } from '../dom';
import { post } from './host';
import { renderMarkdown } from './markdown';

const copiedMarkMs = 1500;

/** Markdown that may still be growing. */
export class MarkdownView {
  readonly element = element('div', { class: 'markdown' });
  private source = '';

  constructor() {
    this.element.addEventListener('click', onMarkdownClick);
  }

  update(source: string): void {
    if (source === this.source) return;
    this.source = source;
    const rendered = element('template');
    rendered.innerHTML = renderMarkdown(source);
    patchChildren(this.element, [...rendered.content.childNodes]);
  }
}

function onMarkdownClick(event: MouseEvent): void {
  if (!(event.target instanceof Element)) return;
  const link = event.target.closest('a');
  if (link?.href) {
    // The webview's own handler would open it too, and without asking about an unknown site.
    event.preventDefault();
    event.stopPropagation();
    post({ type: 'open-link', url: link.href });
  }
  const copyButton = event.target.closest('.copy');
  if (copyButton) void copyCode(copyButton);
}

async function copyCode(copyButton: Element): Promise<void> {
  const code = copyButton.previousElementSibling?.textContent ?? '';
  const outcome = await navigator.clipboard.writeText(code).then(
    () => 'check',
    () => 'error',
  );
  const mark = copyButton.querySelector('span');
  if (!mark) return;
  setIcon(mark, outcome);
  setTimeout(() => setIcon(mark, 'copy'), copiedMarkMs);
}
