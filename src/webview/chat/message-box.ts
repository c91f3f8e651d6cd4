import type { ImageView, SessionView } from '../../extension/modules/chat/backend/workspace/views';
import { element, iconButton } from '../dom';
import { AgentButtons } from './agent-buttons';
import { ContextChips } from './attachments';
import { act, post } from './host';
import { takeImages, Thumbnails } from './images';
import { MentionMenu, SlashMenu } from './menus';
import { PlanToggle } from './plan';

/** Where the user writes: the text, its context, the agent, Send and Stop. */
export class MessageBox {
  readonly chips = new ContextChips(() => this.focus());
  readonly planToggle = new PlanToggle();
  readonly agentButtons = new AgentButtons();
  readonly element: HTMLElement;
  private readonly images = new Thumbnails(() => this.focus());
  private readonly input = element('textarea', { 'aria-label': 'Message', rows: '1' });
  readonly menu = new SlashMenu(this.input, () => this.saveDraft());
  readonly mentions = new MentionMenu(
    this.input,
    () => this.saveDraft(),
    () => this.send(),
  );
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
      this.agentButtons.element,
      this.stopButton,
      this.sendButton,
    );
    this.element = element(
      'div',
      { class: 'message-box' },
      this.menu.element,
      this.mentions.element,
      this.images.element,
      this.chips.element,
      this.input,
      toolbar,
    );
    this.stopButton.title = 'Stop (Escape)';
    this.sendButton.title = 'Send (Enter)';
    this.input.addEventListener('input', () => this.saveDraft());
    this.input.addEventListener('keydown', (event) => this.onKey(event));
    takeImages(this.element);
  }

  /**
   * Moves to another session. Without a draft, the text and its sending carry on there. A draft never replaces newer
   * text: neither that of the same session, nor what was typed while the page was loading.
   */
  show(session: string | null, draft: string | undefined): void {
    const left = this.session;
    this.session = session;
    this.planToggle.show(session);
    if (draft === undefined || session === left) return;
    const early = left === undefined ? this.input.value : '';
    this.input.value = draft + early;
    this.closeMenus();
    this.sending = undefined;
    if (early !== '') this.saveDraft();
    this.updateSendButton();
  }

  /** Takes the text that the draft now has in the other page. */
  showDraft(text: string): void {
    if (text === this.input.value) return;
    this.input.value = text;
    this.closeMenus();
    this.updateSendButton();
  }

  update(view: SessionView | undefined): void {
    const running = view?.status === 'running';
    this.input.placeholder = placeholderOf(view);
    if (!running && document.activeElement === this.stopButton) this.focus();
    this.stopButton.hidden = !running;
    this.planToggle.update(view);
  }

  showImages(images: readonly ImageView[], preparing: number): void {
    this.images.update(images, preparing);
    this.updateSendButton();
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
    if (this.menu.takeKey(event) || this.mentions.takeKey(event)) {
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
    this.closeMenus();
    this.sending = this.input.value;
    post({ type: 'send', session: this.session, text: this.sending, plan: this.planToggle.isOn });
    this.focus();
    this.updateSendButton();
    this.onSend();
  }

  private closeMenus(): void {
    this.menu.close();
    this.mentions.close();
  }

  private saveDraft(): void {
    if (this.session !== undefined) post({ type: 'typed', session: this.session, text: this.input.value });
    this.updateSendButton();
  }

  private updateSendButton(): void {
    this.sendButton.disabled = !this.canSend;
  }

  private get canSend(): boolean {
    return this.sending === undefined && (this.input.value.trim() !== '' || !this.images.isEmpty);
  }
}

function placeholderOf(view: SessionView | undefined): string {
  if (view?.gate?.kind === 'question' && view.status !== 'running') return 'Or answer here';
  if (view?.tasks === 'open') return 'Say what comes after the tasks';
  if (view?.gate) return 'Or say what to do instead';
  return view?.status === 'running' ? 'Add to what the agent is doing' : 'Ask for a change, or type @ or /';
}
