/* Text in which paths are links. The extension says which paths exist, and the text is drawn again when it has. */
import { element, patchChildren, setIcon, setText } from '../dom';
import { post } from './host';
import { renderOutput, type FindPath } from './markdown';

const mostPerQuestion = 500;
const copiedMarkMs = 1500;

/** What is known of the paths that the shown session's rows name. */
class KnownPaths {
  private session: string | null = null;
  /** By the path as it was written. Undefined while nothing is known to be there. */
  private readonly paths = new Map<string, string | undefined>();
  private readonly unasked = new Set<string>();
  /** The texts that name a path which was not found, or not yet. */
  readonly waiting = new Set<LinkedText>();

  show(session: string | null): void {
    this.session = session;
    for (const each of [this.paths, this.unasked, this.waiting]) each.clear();
  }

  find(written: string): string | undefined {
    if (!this.paths.has(written)) this.ask(written);
    return this.paths.get(written);
  }

  learn(found: readonly (readonly [written: string, path: string])[]): void {
    for (const [written, path] of found) this.paths.set(written, path);
    for (const text of [...this.waiting]) if (found.some(([written]) => text.missing.has(written))) text.draw();
  }

  /** An answer often names a file before the agent has made it. */
  askAgain(): void {
    for (const text of this.waiting) {
      if (!text.element.isConnected) this.waiting.delete(text);
      else for (const written of text.missing) this.ask(written);
    }
  }

  private ask(written: string): void {
    this.paths.set(written, undefined);
    if (this.unasked.size === 0) queueMicrotask(() => this.send());
    this.unasked.add(written);
  }

  private send(): void {
    const { session } = this;
    const paths = [...this.unasked];
    this.unasked.clear();
    while (session !== null && paths.length > 0)
      post({ type: 'find-paths', session, paths: paths.splice(0, mostPerQuestion) });
  }
}

/** The page shows one session at a time. */
export const knownPaths = new KnownPaths();

/** An element that shows a text, which may still be growing. `render` must give HTML that is safe to put in the page. */
export class LinkedText {
  readonly missing = new Set<string>();
  private source = '';

  constructor(
    readonly element: HTMLElement,
    private readonly render: (source: string, find: FindPath) => string,
  ) {
    element.addEventListener('click', onClick);
    element.addEventListener('keydown', onKey);
  }

  update(source: string): void {
    if (source === this.source) return;
    this.source = source;
    this.draw();
  }

  draw(): void {
    this.missing.clear();
    const rendered = element('template');
    rendered.innerHTML = this.render(this.source, (written) => {
      const path = knownPaths.find(written);
      if (path === undefined) this.missing.add(written);
      return path;
    });
    patchChildren(this.element, [...rendered.content.childNodes]);
    if (this.missing.size > 0) knownPaths.waiting.add(this);
    else knownPaths.waiting.delete(this);
  }
}

/** Shows a call's text in `output`. Most are never unfolded, so their paths are looked for only when one is. */
export function linkedOutput(fold: HTMLDetailsElement, output: HTMLElement): (text: string, hasPaths: boolean) => void {
  const linked = new LinkedText(output, renderOutput);
  let latest = { text: '', hasPaths: false };
  let isLinked = false;
  const draw = (): void => {
    isLinked ||= latest.hasPaths && fold.open;
    if (isLinked) linked.update(latest.text);
    else setText(output, latest.text);
  };
  fold.addEventListener('toggle', draw);
  return (text, hasPaths) => {
    latest = { text, hasPaths };
    draw();
  };
}

function onKey({ key, target }: KeyboardEvent): void {
  if (key === 'Enter' && target instanceof HTMLElement && target.dataset.path !== undefined) target.click();
}

function onClick(event: MouseEvent): void {
  if (!(event.target instanceof Element)) return;
  const link = event.target.closest('a');
  const { path, lines } = link?.dataset ?? {};
  if (link?.href || path !== undefined) {
    // The webview's own handler would open an address too, and without asking about an unknown site.
    event.preventDefault();
    event.stopPropagation();
    const [line, lastLine] = lines ? lines.split('-').map(Number) : [];
    post(
      path === undefined ? { type: 'open-link', url: link?.href ?? '' } : { type: 'open-path', path, line, lastLine },
    );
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
