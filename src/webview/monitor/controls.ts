/* The monitor's buttons and sections. Most of the page is drawn anew at every refresh, so a button is known by its request. */
import type { PageRequest } from '../../extension/modules/chat/ui/tasks/protocol';
import { button, element, icon, patchChildren, setText } from '../dom';
import { post } from './host';

/** A button that sends `request`. The second half of a double click is ignored, since it may meet another button. */
export function requestButton(
  className: string,
  request: PageRequest,
  ...children: (Node | string)[]
): HTMLButtonElement {
  const made = button(className, ({ detail: clicks }) => clicks <= 1 && post(request), ...children);
  made.dataset.request = JSON.stringify(request);
  return made;
}

/** Like `requestButton`, with only a codicon, and `label` as its name and tooltip. */
export function requestIcon(name: string, label: string, request: PageRequest): HTMLButtonElement {
  const made = requestButton('icon-button', request, icon(name));
  made.title = made.ariaLabel = label;
  return made;
}

/** Draws `children` in `parent`. The focus stays with the button that sends the same request, wherever that now is. */
export function redraw(parent: HTMLElement, children: readonly Node[]): void {
  const focused = parent.querySelector<HTMLElement>(':focus');
  patchChildren(parent, children);
  if (!focused || focused.isConnected) return;
  [...parent.querySelectorAll('button')]
    .find(({ dataset }) => dataset.request === focused.dataset.request)
    ?.focus({ preventScroll: true });
}

/** A titled part of the page, which is hidden while it has nothing to show. */
export class Section {
  readonly element: HTMLElement;
  private readonly count = element('span', { class: 'count' });

  constructor(title: string, ...content: HTMLElement[]) {
    const heading = element('h2', {}, title, this.count);
    this.element = element('section', { 'aria-label': title, hidden: '' }, heading, ...content);
  }

  /** Says in the heading how many things it holds. */
  setCount(count: number, isShown = count > 0): void {
    this.element.hidden = !isShown;
    setText(this.count, String(count));
  }
}
