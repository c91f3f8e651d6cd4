import type { GateView } from '../../extension/modules/chat/backend/workspace/views';
import type { GateAnswer } from '../../extension/modules/chat/ui/chat/protocol';
import { callKinds, callQuestion, capitalised, isCallKind, type CallKind } from '../../shared/gates';
import { forgetComment, keepComment } from '../comment-drafts';
import { button, commandLine, element, icon } from '../dom';
import { post, taskLink } from './host';

/** A click that comes sooner than this was aimed at whatever was there before. */
export const armingMs = 700;

/** The question whether one outside call may act, or one task be merged. Each gate gets a new card, which never takes the focus. */
export class GateCard {
  readonly element = element('section', { class: 'gate' });
  private readonly controls = element('fieldset', { disabled: '' });
  private readonly comment = element('input');
  private isAnswered = false;
  private resizes: ResizeObserver | undefined;

  constructor(
    readonly gate: GateView,
    private readonly onAnswered: () => void,
  ) {
    if (isCallKind(gate.kind)) this.askAboutCall(gate.kind);
    else this.askAboutTask();
    if (gate.task) this.element.append(whose(gate.task));
    this.element.append(this.controls);
    keepComment(this.comment, gate);
    this.arm();
  }

  /** Lets the user answer, after a moment. */
  arm(): void {
    this.isAnswered = false;
    setTimeout(() => (this.controls.disabled = false), armingMs);
  }

  dispose(): void {
    if (this.isAnswered) forgetComment(this.gate);
    this.resizes?.disconnect();
    this.element.remove();
  }

  private askAboutTask(): void {
    this.element.ariaLabel = 'Task approval';
    this.element.append(title('Approve this task?'), element('div', { class: 'plain-text' }, this.gate.subject));
    this.comment.ariaLabel = 'Comment';
    this.comment.placeholder = 'Comment, or what must change';
    const choices = [this.choice('primary', 'Approve', 'once'), this.choice('secondary', 'Deny', 'deny')];
    this.controls.append(element('div', {}, this.comment), element('div', { class: 'choices' }, ...choices));
  }

  private askAboutCall(kind: CallKind): void {
    const command = element('pre', { tabindex: '0' }, commandLine(this.gate.subject));
    const more = element('div', { class: 'mark', hidden: '' }, icon('warning'), 'It goes on. Scroll to read it all.');
    this.element.ariaLabel = `${capitalised(callKinds[kind].noun)} approval`;
    this.element.append(title(callQuestion(kind)), command, more);
    if (this.gate.why !== undefined) this.element.append(element('div', { class: 'why plain-text' }, this.gate.why));
    this.resizes = new ResizeObserver(() => (more.hidden = command.scrollHeight <= command.clientHeight));
    this.resizes.observe(command);

    this.comment.ariaLabel = 'Reason to deny';
    this.comment.placeholder = 'Reason to deny (optional)';
    this.comment.addEventListener('keydown', (event) => this.onReasonKey(event));
    const always = this.choice('secondary', 'Always Allow', 'always');
    const covered = kind === 'command' ? 'exactly this command line' : (this.gate.permission ?? '');
    always.title = `Never ask again about ${covered}, in this workspace`;
    const allow = element('div', { class: 'choices' }, this.choice('primary', 'Allow Once', 'once'), always);
    const { rules = [] } = this.gate;
    if (rules.length > 0) {
      const prefix = this.choice('secondary', `Always Allow ${rules.join(', ')}`, 'prefix');
      prefix.title = 'Never ask again about a command that starts like this, in this workspace';
      allow.append(prefix);
    }
    this.controls.append(allow, element('div', {}, this.comment, this.choice('secondary', 'Deny', 'deny')));
  }

  private choice(className: string, label: string, answer: GateAnswer): HTMLButtonElement {
    const onClick = ({ detail: clicks }: MouseEvent): void => {
      if (clicks <= 1) this.answer(answer);
    };
    return button(className, onClick, label);
  }

  private onReasonKey(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.isComposing || this.comment.value.trim() === '') return;
    // The answer moves the focus to the message box, where this Enter would break a line.
    event.preventDefault();
    this.answer('deny');
  }

  private answer(answer: GateAnswer): void {
    const { id, kind } = this.gate;
    const comment = kind === 'task' || answer === 'deny' ? this.comment.value : '';
    post({ type: 'answer-gate', gate: id, answer, comment });
    this.controls.disabled = this.isAnswered = true;
    this.onAnswered();
  }
}

function title(text: string): HTMLElement {
  return element('div', { class: 'title' }, icon('shield'), element('strong', {}, text));
}

/** Names the worker that asks, and leads to its task. */
export function whose({ id, owner }: NonNullable<GateView['task']>): HTMLElement {
  const links = [taskLink('open-task', id, 'Open Task'), taskLink('review-task', id, 'Changes')];
  return element('div', { class: 'whose' }, element('span', { class: 'label' }, owner), ...links);
}
