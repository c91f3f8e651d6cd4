import type { GateView } from '../../extension/modules/chat/backend/workspace/views';
import { forgetComment, markComment, takeUnsentComment } from '../comment-drafts';
import { element } from '../dom';
import { QuestionForm, type QuestionReply } from '../question-form';
import { armingMs, whose } from './gate-card';
import { post } from './host';

/** The card of a question that the agent asks. Each gate gets a new one, which never takes the focus. */
export class QuestionCard {
  readonly element = element('section', { class: 'gate question', 'aria-label': 'Question' });
  private readonly form: QuestionForm;
  private isReady = false;
  private isAnswered = false;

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
    this.isAnswered = false;
    markComment(this.gate, false);
    this.setReady(false);
    setTimeout(() => this.setReady(true), armingMs);
  }

  /** For when the question is closed: gives up what was typed on it and not sent. */
  takeUnsent(): string {
    return takeUnsentComment(this.gate);
  }

  dispose(): void {
    if (this.isAnswered) forgetComment(this.gate);
    this.element.remove();
  }

  private send({ verdict, text }: QuestionReply): void {
    if (!this.isReady) return;
    post({ type: 'answer-gate', gate: this.gate.id, answer: verdict, comment: text });
    this.isAnswered = true;
    markComment(this.gate, true);
    this.setReady(false);
    this.onAnswered();
  }

  private setReady(isReady: boolean): void {
    this.isReady = isReady;
    for (const each of this.form.buttons) each.ariaDisabled = String(!isReady);
  }
}
