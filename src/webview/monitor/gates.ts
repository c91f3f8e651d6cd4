import type { GateView, MonitorView, TaskView } from '../../extension/modules/chat/backend/workspace/views';
import { callKinds } from '../../shared/gates';
import { firstFew } from '../../shared/wording';
import { forgetComment, keepComment } from '../comment-drafts';
import { button, commandLine, element, icon, setText } from '../dom';
import { QuestionForm } from '../question-form';
import { requestButton, Section } from './controls';
import { post } from './host';
import { durationOf } from './summaries';

/**
 * The open gates. A new card goes to the end, and a closed one keeps its place while the pointer is over the list or
 * the keyboard is in the card. So no button comes to stand for another gate under the user's hand.
 */
export class GateList {
  private readonly list = element('div', { class: 'gates' });
  private readonly section = new Section('Waiting for you', this.list);
  private readonly cards = new Map<string, GateCard>();
  readonly element = this.section.element;

  update({ gates, tasks }: MonitorView, now: number): void {
    for (const [id, card] of this.cards) {
      const isOpen = gates.some((gate) => gate.id === id);
      if (!isOpen) card.close();
      if (!isOpen && !this.isInUse(card)) {
        card.element.remove();
        this.cards.delete(id);
      }
    }
    for (const gate of gates.filter(({ id }) => !this.cards.has(id))) {
      const task = tasks.find(({ id }) => id === gate.task?.id);
      const card = new GateCard(gate, task);
      this.cards.set(gate.id, card);
      this.list.append(card.element);
    }
    this.section.setCount(gates.length, this.cards.size > 0);
    for (const card of this.cards.values()) card.update(now);
  }

  answerEnded(gate: string): void {
    this.cards.get(gate)?.answerEnded();
  }

  private isInUse(card: GateCard): boolean {
    return this.list.matches(':hover') || card.element.matches(':has(:focus-visible)');
  }
}

/** A click that comes sooner than this after a card has appeared or moved was aimed at whatever was there before. */
const armingMs = 700;

type Answer = 'approve' | 'deny' | 'answer';

/** One gate's question. A card never shows another gate, never changes its size, and never takes the focus. */
class GateCard {
  readonly element = element('article', { class: 'gate' });
  private isClosed = false;
  private readonly standing = element('span', { class: 'standing' });
  private readonly comment: HTMLInputElement | HTMLTextAreaElement = element('input');
  private readonly buttons: HTMLButtonElement[];
  private isAnswered = false;
  private arming: number | undefined;
  private position = '';

  constructor(
    private readonly gate: GateView,
    task: TaskView | undefined,
  ) {
    if (gate.kind === 'question') {
      const form = new QuestionForm(gate, ({ verdict, text }) => this.send(verdict, text));
      [this.comment, this.buttons] = [form.input, form.buttons];
      this.element.ariaLabel = `${gate.task?.owner ?? 'The agent'} asks`;
      this.element.append(this.title('question', this.element.ariaLabel), form.element);
      return;
    }
    const call = gate.kind === 'task' ? undefined : callKinds[gate.kind];
    const name = call ? `${gate.task?.owner ?? 'The agent'} asks to ${call.verb}` : `Task ${gate.task?.id ?? ''}`;
    this.element.ariaLabel = call ? `${name} a ${call.thing}` : name;

    this.comment.placeholder = this.comment.ariaLabel = call ? 'Reason to deny' : 'Comment (optional)';
    keepComment(this.comment, gate);
    this.buttons = [
      this.choice('primary', call ? 'Allow Once' : 'Approve', 'approve'),
      this.choice('secondary', 'Deny', 'deny'),
    ];

    this.element.append(
      this.title(call?.icon ?? 'shield', name),
      ...(call ? [element('pre', {}, commandLine(gate.subject))] : taskSummary(gate, task)),
      element('div', { class: 'answer' }, this.comment, element('div', { class: 'choices' }, ...this.buttons)),
    );
  }

  /** Says how long the gate has waited, and holds the buttons back for a moment if the card has moved. */
  update(now: number): void {
    const position = `${this.element.offsetLeft} ${this.element.offsetTop}`;
    if (position !== this.position) this.rearm();
    this.position = position;
    if (!this.isClosed) setText(this.standing, `waiting ${durationOf({ from: this.gate.createdAt }, now)}`);
  }

  /** Lets the user answer again, unless the answer has closed the gate. */
  answerEnded(): void {
    if (this.isClosed) return;
    this.isAnswered = false;
    this.showReadiness();
  }

  /** The gate is no longer open: it was answered, here or elsewhere, or it is void. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = this.comment.readOnly = true;
    if (this.isAnswered) forgetComment(this.gate);
    this.element.classList.add('closed');
    setText(this.standing, this.isAnswered ? 'answered' : 'no longer open');
    this.showReadiness();
  }

  private get isReady(): boolean {
    return !this.isClosed && !this.isAnswered && this.arming === undefined;
  }

  private title(codicon: string, name: string): HTMLElement {
    return element(
      'div',
      { class: 'title' },
      icon(codicon),
      element('strong', { class: 'label' }, name),
      this.standing,
    );
  }

  private choice(className: string, label: string, answer: Answer): HTMLButtonElement {
    return button(className, ({ detail: clicks }) => clicks <= 1 && this.send(answer), label);
  }

  private send(answer: Answer, comment = this.comment.value.trim()): void {
    if (!this.isReady) return;
    this.isAnswered = true;
    this.showReadiness();
    post({ type: answer, session: this.gate.session, gate: this.gate.id, comment });
  }

  private rearm(): void {
    clearTimeout(this.arming);
    this.arming = window.setTimeout(() => {
      this.arming = undefined;
      this.showReadiness();
    }, armingMs);
    this.showReadiness();
  }

  /** A button that is really disabled would lose the focus. */
  private showReadiness(): void {
    for (const each of this.buttons) each.ariaDisabled = String(!this.isReady);
  }
}

function taskSummary({ session, subject }: GateView, task: TaskView | undefined): HTMLElement[] {
  if (!task) return [element('div', { class: 'plain-text' }, subject)];
  const changes = task.changed.length > 0 ? `changed ${firstFew(task.changed, 3)}` : 'changed no file';
  const links = [requestButton('link', { type: 'open-card', session, task: task.id }, 'Open Task')];
  if (task.changed.length > 0) {
    links.push(requestButton('link', { type: 'see-changes', session, task: task.id }, 'See Changes'));
  }
  return [
    element('div', { class: 'plain-text' }, task.title),
    element('div', { class: 'detail plain-text' }, `${task.owner} ${changes}`),
    element('div', { class: 'links' }, ...links),
  ];
}
