import type { GateView } from '../../extension/modules/chat/backend/workspace/views';
import type { GateAnswer } from '../../extension/modules/chat/ui/chat/protocol';
import { button, element, icon } from '../dom';
import { commandLine } from './command-line';
import { post } from './host';

/** A click that comes sooner than this was aimed at whatever was there before. */
const armingMs = 700;

/** The question whether one command may run. Each gate gets a new card, which never takes the focus. */
export class GateCard {
  readonly element = element('section', { class: 'gate', 'aria-label': 'Command approval' });
  private readonly controls = element('fieldset', { disabled: '' });
  private readonly reason = element('input', {
    'aria-label': 'Reason to deny',
    placeholder: 'Reason to deny (optional)',
  });
  private readonly resizes: ResizeObserver;

  constructor(
    readonly gate: GateView,
    private readonly onAnswered: () => void,
  ) {
    const title = element('div', { class: 'title' }, icon('shield'), element('strong', {}, 'Run this command?'));
    const command = element('pre', { tabindex: '0' }, commandLine(gate.subject));
    const more = element('div', { class: 'mark', hidden: '' }, icon('warning'), 'It goes on. Scroll to read it all.');
    const always = this.choice('secondary', 'Always Allow', 'always');
    always.title = 'Never ask again about exactly this command line, in this workspace';
    const allow = element('div', {}, this.choice('primary', 'Allow Once', 'once'), always);
    this.controls.append(allow, element('div', {}, this.reason, this.choice('secondary', 'Deny', 'deny')));
    this.element.append(title, command, more, this.controls);
    this.reason.addEventListener('keydown', (event) => this.onReasonKey(event));
    this.resizes = new ResizeObserver(() => (more.hidden = command.scrollHeight <= command.clientHeight));
    this.resizes.observe(command);
    this.arm();
  }

  /** Lets the user answer, after a moment. */
  arm(): void {
    setTimeout(() => (this.controls.disabled = false), armingMs);
  }

  dispose(): void {
    this.resizes.disconnect();
    this.element.remove();
  }

  private choice(className: string, label: string, answer: GateAnswer): HTMLButtonElement {
    const onClick = ({ detail: clicks }: MouseEvent): void => {
      if (clicks <= 1) this.answer(answer);
    };
    return button(className, onClick, label);
  }

  private onReasonKey({ key, isComposing }: KeyboardEvent): void {
    if (key === 'Enter' && !isComposing && this.reason.value.trim() !== '') this.answer('deny');
  }

  private answer(answer: GateAnswer): void {
    const { id, session } = this.gate;
    post({ type: 'answer-gate', session, gate: id, answer, reason: this.reason.value });
    this.controls.disabled = true;
    this.onAnswered();
  }
}
