import { element, setText } from '../dom';

/** A list of choices above the text of the message box. The focus stays in the box, whose keys it shares. */
export class SuggestionList<Choice> {
  readonly element: HTMLElement;
  private readonly list: HTMLElement;
  private readonly note = element('p', { role: 'status' });
  private choices: readonly Choice[] = [];
  private index = 0;

  constructor(
    private readonly input: HTMLTextAreaElement,
    { id, label }: { readonly id: string; readonly label: string },
    private readonly draw: (choice: Choice) => HTMLElement[],
    private readonly onClick: (choice: Choice) => void,
  ) {
    this.list = element('ul', { id, role: 'listbox', 'aria-label': label });
    this.element = element('div', { class: 'suggestions', hidden: '' }, this.list, this.note);
    this.element.addEventListener('mousedown', (event) => event.preventDefault());
    input.ariaAutoComplete = 'list';
  }

  get isOpen(): boolean {
    return !this.element.hidden;
  }

  get active(): Choice | undefined {
    return this.choices[this.index];
  }

  /** Shows `choices`, or else the `note`. With neither, the list is closed. */
  show(choices: readonly Choice[], note = ''): void {
    const isChange = this.isOpen || choices.length > 0;
    this.choices = choices;
    this.list.replaceChildren(...choices.map((choice, index) => this.option(choice, index)));
    this.list.hidden = choices.length === 0;
    this.note.hidden = !this.list.hidden || note === '';
    this.element.hidden = this.list.hidden && this.note.hidden;
    setText(this.note, note);
    // Another list may be using the box.
    if (isChange) this.activate(0);
  }

  /** Moves the highlight to the first choice that `fits`, if any does. */
  highlight(fits: (choice: Choice) => boolean): void {
    const index = this.choices.findIndex(fits);
    if (index >= 0) this.activate(index);
  }

  /** True if the key moved the highlight. */
  move(key: string): boolean {
    if (this.active === undefined || (key !== 'ArrowDown' && key !== 'ArrowUp')) return false;
    this.activate(this.index + (key === 'ArrowDown' ? 1 : -1));
    return true;
  }

  private option(choice: Choice, index: number): HTMLElement {
    const option = element('li', { id: `${this.list.id}-${index}`, role: 'option' }, ...this.draw(choice));
    option.addEventListener('click', () => this.onClick(choice));
    return option;
  }

  private activate(index: number): void {
    const options = [...this.list.children];
    this.index = options.length > 0 ? (index + options.length) % options.length : 0;
    const active = options[this.index];
    for (const option of options) option.ariaSelected = String(option === active);
    active?.scrollIntoView({ block: 'nearest' });
    if (active) {
      this.input.setAttribute('aria-controls', this.list.id);
      this.input.setAttribute('aria-activedescendant', active.id);
    } else {
      this.input.removeAttribute('aria-activedescendant');
    }
  }
}
