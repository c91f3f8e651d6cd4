import type { SlashCommand } from '../../extension/modules/chat/ui/chat/protocol';
import { element } from '../dom';
import { post } from './host';
import { matching, typedName } from './slash-commands';

/** Offers the project's templates while the draft is a slash and the start of a name. The focus stays in the box. */
export class SlashMenu {
  private readonly list = element('ul', { id: 'slash-menu', role: 'listbox', 'aria-label': 'Prompt templates' });
  private readonly none = element('p', {}, 'No templates yet. Add Markdown files to .greenroom/prompts/.');
  readonly element = element('div', { class: 'slash-menu', hidden: '' }, this.list, this.none);
  /** Undefined until the extension has answered. */
  private commands: readonly SlashCommand[] | undefined;
  /** Undefined while the menu is closed. */
  private typed: string | undefined;
  private offered: readonly SlashCommand[] = [];
  private active = 0;

  constructor(
    private readonly input: HTMLTextAreaElement,
    private readonly onPicked: () => void,
  ) {
    input.ariaAutoComplete = 'list';
    input.setAttribute('aria-controls', this.list.id);
    input.addEventListener('input', () => this.filter(typedName(input.value)));
    input.addEventListener('blur', () => this.close());
    this.element.addEventListener('mousedown', (event) => event.preventDefault());
  }

  show(commands: readonly SlashCommand[]): void {
    this.commands = commands;
    this.draw();
  }

  close(): void {
    this.filter(undefined);
  }

  /** True if the key was the menu's. */
  takeKey({ key, shiftKey }: KeyboardEvent): boolean {
    if (this.element.hidden || shiftKey) return false;
    const command = this.offered[this.active];
    if (key === 'Escape') this.close();
    else if (command && key === 'ArrowDown') this.activate(this.active + 1);
    else if (command && key === 'ArrowUp') this.activate(this.active - 1);
    else if (command && (key === 'Enter' || key === 'Tab')) this.pick(command);
    else return false;
    return true;
  }

  private filter(typed: string | undefined): void {
    // Templates are files, which may have changed since the menu was last open.
    if (typed !== undefined && this.typed === undefined) post({ type: 'list-commands' });
    this.typed = typed;
    this.active = 0;
    this.draw();
  }

  private draw(): void {
    const { commands, typed } = this;
    this.offered = commands && typed !== undefined ? matching(commands, typed) : [];
    this.list.replaceChildren(...this.offered.map((command, index) => this.option(command, index)));
    this.list.hidden = this.offered.length === 0;
    this.none.hidden = typed !== '' || commands?.length !== 0;
    this.element.hidden = this.list.hidden && this.none.hidden;
    this.activate(this.active);
  }

  private option(command: SlashCommand, index: number): HTMLElement {
    const option = element(
      'li',
      { id: `slash-command-${index}`, role: 'option' },
      element('div', { class: 'usage-line' }, command.usage),
      element('div', { class: 'description' }, command.description),
    );
    option.addEventListener('click', () => this.pick(command));
    return option;
  }

  private activate(index: number): void {
    const options = [...this.list.children];
    this.active = options.length > 0 ? (index + options.length) % options.length : 0;
    const active = options[this.active];
    for (const option of options) option.ariaSelected = String(option === active);
    active?.scrollIntoView({ block: 'nearest' });
    if (active) this.input.setAttribute('aria-activedescendant', active.id);
    else this.input.removeAttribute('aria-activedescendant');
  }

  private pick({ name }: SlashCommand): void {
    this.input.value = `/${name} `;
    this.close();
    this.onPicked();
  }
}
