/* The agent's checklist, the switch for plan mode, and the button that carries a plan out. */
import type { PlanStep, SessionView } from '../../extension/modules/chat/backend/workspace/views';
import { isPlanReady, planProgress } from '../../shared/plan';
import { button, element, icon, patchChildren, setText } from '../dom';
import { post } from './host';

const stepLooks = {
  pending: { codicon: 'circle-large', words: 'To do: ' },
  in_progress: { codicon: 'arrow-circle-right', words: 'In progress: ' },
  done: { codicon: 'pass-filled', words: 'Done: ' },
} as const;

/** The items of a list of the class `checklist`. */
export function checklistItems(steps: readonly PlanStep[]): HTMLElement[] {
  return steps.map(({ text, state }) =>
    element(
      'li',
      { 'data-state': state },
      icon(stepLooks[state].codicon),
      element('span', { class: 'visually-hidden' }, stepLooks[state].words),
      element('span', { class: 'plain-text' }, text),
    ),
  );
}

/** The checklist as it stands, above the message box. After a turn in plan mode, it offers to carry the plan out. */
export class PlanPanel {
  private readonly heading = element('span', { class: 'label' });
  private readonly list = element('ol', { class: 'checklist', tabindex: '0', 'aria-label': 'Steps' });
  private readonly summary = element('summary', {}, icon('checklist'), this.heading, icon('chevron-right'));
  private readonly fold = element('details', {}, this.summary, this.list);
  private readonly carryOut = button('primary', (event) => this.onCarryOut(event), 'Carry Out the Plan');
  readonly element = element('section', { class: 'plan', 'aria-label': 'Plan', hidden: '' }, this.fold, this.carryOut);
  private session: string | undefined;
  /** Whether the list was last worth its room. It is folded or unfolded only when that changes, so the user's choice holds. */
  private wasOfUse: boolean | undefined;

  constructor(private readonly onCarriedOut: () => void) {}

  update(view: SessionView | undefined, canAct: boolean): void {
    const steps = view?.plan ?? [];
    const isReady = view !== undefined && isPlanReady(view);
    this.session = view?.id;
    this.fold.hidden = steps.length === 0;
    this.carryOut.hidden = !isReady || !canAct;
    this.element.hidden = this.fold.hidden && this.carryOut.hidden;

    const current = steps.find(({ state }) => state === 'in_progress');
    setText(this.heading, [planProgress(steps), current?.text].filter(Boolean).join(' · '));
    patchChildren(this.list, checklistItems(steps));
    const isOfUse =
      !view?.gate && (isReady || view?.status === 'running') && steps.some(({ state }) => state !== 'done');
    if (isOfUse !== this.wasOfUse) this.fold.open = this.wasOfUse = isOfUse;
  }

  private onCarryOut({ detail: clicks }: MouseEvent): void {
    if (clicks > 1 || this.session === undefined) return;
    post({ type: 'carry-out-plan', session: this.session });
    this.onCarriedOut();
  }
}

/**
 * Says whether the next message starts a turn in plan mode. It shows the session's own mode until the user flips it. That
 * choice is part of the draft, since neither a reload nor the chat's other page may turn a request for a plan into one for changes.
 */
export class PlanToggle {
  readonly element = button('plan-toggle', () => this.choose(!this.isOn), 'Plan');
  /** Undefined until the extension has named one. */
  private session: string | null | undefined;
  private view: SessionView | undefined;
  private chosen: boolean | undefined;

  /** Whether to send the next message in plan mode. */
  get isOn(): boolean {
    return (this.isFixed ? undefined : this.chosen) ?? this.view?.planning === true;
  }

  show(session: string | null): void {
    this.session = session;
  }

  /** Takes the choice that the draft has. */
  showChoice(chosen: boolean | undefined): void {
    this.chosen = chosen;
    this.draw();
  }

  update(view: SessionView | undefined): void {
    this.view = view;
    if (view && this.chosen === (view.planning === true)) this.forget();
    else this.draw();
  }

  /** Goes back to showing the session's own mode. */
  forget(): void {
    this.choose(undefined);
  }

  private choose(plan: boolean | undefined): void {
    if (this.session === undefined) return;
    post({ type: 'choose-mode', session: this.session, plan });
    this.showChoice(plan);
  }

  private draw(): void {
    this.element.hidden = this.view?.agent !== undefined;
    this.element.disabled = this.isFixed;
    this.element.ariaPressed = String(this.isOn);
    this.element.title = this.isFixed
      ? 'The mode can change once this turn has ended'
      : 'Plan mode: the agent reads and asks, but stages nothing';
  }

  /** A message would join the turn under way, and not start one. */
  private get isFixed(): boolean {
    const { view } = this;
    return view?.status === 'running' || view?.tasks === 'open' || view?.gate?.kind === 'question';
  }
}
