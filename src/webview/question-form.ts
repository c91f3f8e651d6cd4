import type { GateView } from '../extension/modules/chat/backend/workspace/views';
import { keepComment } from './comment-drafts';
import { button, element } from './dom';

/** What the user does with a question. `deny` leaves it to the agent. */
export interface QuestionReply {
  readonly verdict: 'answer' | 'deny';
  readonly text: string;
}

/**
 * The agent's question with its options and a field for any other answer, as the chat and the monitor show it. What is
 * typed goes with whichever button is pressed. The field is never disabled, so no keystroke is lost.
 */
export class QuestionForm {
  readonly element = element('div', { class: 'question-form' });
  readonly input = element('textarea', { 'aria-label': 'Your answer', rows: '1' });
  readonly buttons: HTMLButtonElement[];

  constructor(
    gate: GateView,
    private readonly onReply: (reply: QuestionReply) => void,
  ) {
    const options = (gate.options ?? []).map((option) => this.choice('secondary plain-text', option, 'answer', option));
    const [answer, skip] = [this.choice('primary', 'Answer', 'answer'), this.choice('secondary', 'Skip', 'deny')];
    skip.title = 'Let the agent decide';
    this.buttons = [...options, answer, skip];
    this.input.placeholder = options.length > 0 ? 'Another answer' : 'Your answer';
    this.input.addEventListener('keydown', (event) => this.onKey(event));
    keepComment(this.input, gate);
    this.element.append(
      element('div', { class: 'asked' }, element('div', { class: 'plain-text' }, gate.subject), ...options),
      element('div', { class: 'reply' }, this.input, answer, skip),
    );
  }

  private choice(className: string, label: string, verdict: QuestionReply['verdict'], option = ''): HTMLButtonElement {
    return button(className, ({ detail: clicks }) => clicks <= 1 && this.reply(verdict, option), label);
  }

  private onKey(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    this.reply('answer', '');
  }

  private reply(verdict: QuestionReply['verdict'], option: string): void {
    const text = [option, this.input.value.trim()].filter(Boolean).join('\n');
    if (text === '' && verdict === 'answer') this.input.focus();
    else this.onReply({ verdict, text });
  }
}
