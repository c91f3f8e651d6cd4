import type { SessionView } from '../../extension/modules/chat/backend/workspace/views';
import type { SlashCommand } from '../../extension/modules/chat/ui/chat/protocol';
import { button, element, icon, iconButton, setText } from '../dom';
import { ContextChips } from './attachments';
import { act, post } from './host';
import { PlanToggle } from './plan';
import { matching, typedName } from './slash-commands';

/** Where the user writes: the text, its context, the model, Send and Stop. */
export class MessageBox {
  readonly chips = new ContextChips(() => this.focus());
  readonly planToggle = new PlanToggle();
  readonly element: HTMLElement;
  private readonly input = element('textarea', { 'aria-label': 'Message', rows: '1' });
  readonly menu = new SlashMenu(this.input, () => this.saveDraft());
  private readonly modelName = element('span', { class: 'label' });
  private readonly model = button('model', act('choose-model'), this.modelName, icon('chevron-down'));
  private readonly stopButton = iconButton('debug-stop', 'Stop', act('stop'));
  private readonly sendButton = iconButton('send', 'Send', () => this.send());
  /** Undefined until the extension has named one. */
  private session: string | null | undefined;
  /** The text that is on its way to the store. It stays in the box until it is there. */
  private sending: string | undefined;

  constructor(private readonly onSend: () => void) {
    const attach = iconButton('attach', 'Attach a file', () => post({ type: 'pick-file' }));
    const toolbar = element(
      'div',
      { class: 'toolbar' },
      attach,
      this.planToggle.element,
      this.model,
      this.stopButton,
      this.sendButton,
    );
    this.element = element('div', { class: 'message-box' }, this.menu.element, this.chips.element, this.input, toolbar);
    this.stopButton.title = 'Stop (Escape)';
    this.sendButton.title = 'Send (Enter)';
    this.input.addEventListener('input', () => this.saveDraft());
    this.input.addEventListener('keydown', (event) => this.onKey(event));
  }

  /**
   * Moves to another session. Without a draft, the text and its sending carry on there. A draft never replaces newer
   * text: neither that of the same session, nor what was typed while the page was loading.
   */
  show(session: string | null, draft: string | undefined): void {
    const left = this.session;
    this.session = session;
    this.planToggle.show(session, draft === undefined);
    if (draft === undefined || session === left) return;
    const early = left === undefined ? this.input.value : '';
    this.input.value = draft + early;
    this.menu.close();
    this.sending = undefined;
    if (early !== '') this.saveDraft();
    this.updateSendButton();
  }

  update(view: SessionView | undefined, modelLabel: string | undefined): void {
    const running = view?.status === 'running';
    this.input.placeholder = placeholderOf(view);
    if (!running && document.activeElement === this.stopButton) this.focus();
    this.stopButton.hidden = !running;
    this.planToggle.update(view);
    setText(this.modelName, modelLabel ?? 'Choose a model');
    this.model.title = this.model.ariaLabel = modelLabel ? `Model: ${modelLabel}. Choose another` : 'Choose a model';
  }

  /** Takes a stored message out of the box, and keeps whatever was typed after it. */
  finishSending(stored: boolean): void {
    const { input, sending } = this;
    if (stored && sending !== undefined && input.value.startsWith(sending)) input.setRangeText('', 0, sending.length);
    this.sending = undefined;
    this.saveDraft();
  }

  /** Adds text to the end of the draft. */
  append(text: string): void {
    if (text.trim() === '') return;
    this.input.value += this.input.value === '' ? text : `\n${text}`;
    this.saveDraft();
  }

  focus(): void {
    this.input.focus();
  }

  private onKey(event: KeyboardEvent): void {
    // While an input method is composing, Enter picks its candidate.
    if (event.isComposing) return;
    if (this.menu.takeKey(event)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.key === 'Enter' && !event.shiftKey) {
      event.preventDefault();
      // An Enter that is still held from picking a template or answering a gate was not meant for the draft.
      if (!event.repeat) this.send();
    }
  }

  private send(): void {
    if (!this.canSend || this.session === undefined) return;
    this.menu.close();
    this.sending = this.input.value;
    post({ type: 'send', session: this.session, text: this.sending, plan: this.planToggle.isOn });
    this.focus();
    this.updateSendButton();
    this.onSend();
  }

  private saveDraft(): void {
    if (this.session !== undefined) post({ type: 'typed', session: this.session, text: this.input.value });
    this.updateSendButton();
  }

  private updateSendButton(): void {
    this.sendButton.disabled = !this.canSend;
  }

  private get canSend(): boolean {
    return this.sending === undefined && this.input.value.trim() !== '';
  }
}

function placeholderOf(view: SessionView | undefined): string {
  if (view?.gate?.kind === 'question' && view.status !== 'running') return 'Or answer here';
  if (view?.tasks === 'open') return 'Say what comes after the tasks';
  if (view?.gate) return 'Or say what to do instead';
  return view?.status === 'running' ? 'Add to what the agent is doing' : 'Ask for a change, or type /';
}

/** Offers the project's templates while the draft is a slash and the start of a name. The focus stays in the box. */
class SlashMenu {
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
