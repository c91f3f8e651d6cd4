import type { GateView } from '../../extension/modules/chat/backend/workspace/views';
import { forgetComment } from '../comment-drafts';
import { element } from '../dom';
import { QuestionForm, type QuestionReply } from '../question-form';
import { armingMs, whose } from './gate-card';
import { post } from './host';

/** The card of a question that the agent asks. Each gate gets a new one, which never takes the focus. */
export class QuestionCard {
  readonly element = element('section', { class: 'gate question', 'aria-label': 'Question' });
  private readonly form: QuestionForm;
  private isReady = false;
  /** What was in the field when the answer was sent. */
  private sent: string | undefined;

  constructor(
    readonly gate: GateView,
    private readonly onAnswered: () => void,
  ) {
    this.form = new QuestionForm(gate, (reply) => this.send(reply));
    this.element.append(...(gate.task ? [whose(gate.task)] : []), this.form.element);
    this.arm();
  }

  /** Lets the user answer, after a moment. */
  arm(): void {
    this.sent = undefined;
    this.setReady(false);
    setTimeout(() => this.setReady(true), armingMs);
  }

  /** For when the question is closed: gives up what was typed here and not sent. */
  takeUnsent(): string {
    const { value } = this.form.input;
    forgetComment(this.gate);
    return this.sent !== undefined && value.startsWith(this.sent) ? value.slice(this.sent.length) : value;
  }

  dispose(): void {
    if (this.sent !== undefined) forgetComment(this.gate);
    this.element.remove();
  }

  private send({ verdict, text }: QuestionReply): void {
    if (!this.isReady) return;
    post({ type: 'answer-gate', gate: this.gate.id, answer: verdict, comment: text });
    this.sent = this.form.input.value;
    this.setReady(false);
    this.onAnswered();
  }

  private setReady(isReady: boolean): void {
    this.isReady = isReady;
    for (const each of this.form.buttons) each.ariaDisabled = String(!isReady);
  }
}
