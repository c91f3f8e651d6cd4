import { button, element, icon, setIcon, setText } from '../dom';
import type { StatusNotice } from '../wording';

/** A notice above the message box, with the one thing to do about it. */
export class Banner {
  readonly element: HTMLElement;
  private readonly mark = icon('info');
  private readonly title = element('strong');
  private readonly detail = element('div', { class: 'detail plain-text' });
  private readonly action: HTMLButtonElement;

  constructor(name: string, action: string, onAction: () => void) {
    this.action = button('primary', onAction, action);
    this.element = element('section', { class: 'banner', 'aria-label': name, hidden: '' });
    this.element.append(this.mark, this.title, this.action, this.detail);
  }

  update(standing: StatusNotice | undefined, canAct: boolean): void {
    this.element.hidden = !standing;
    if (!standing) return;
    this.element.dataset.tone = standing.tone;
    setIcon(this.mark, standing.tone);
    setText(this.title, standing.title);
    setText(this.detail, standing.detail);
    this.action.hidden = !canAct;
  }
}
