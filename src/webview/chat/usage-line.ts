import type { SessionView } from '../../extension/modules/chat/backend/workspace/views';
import { tokensInWords, usageFigures } from '../../shared/wording';
import { element, setText } from '../dom';
import { usageInFull } from '../session-summary';

/** Under the message box: how full the context is, the cached share, and the cost or else the tokens so far. */
export class UsageLine {
  private readonly ring = element('span', { class: 'ring' });
  private readonly figures = element('span', {});
  readonly element = element('div', { class: 'usage', role: 'img', hidden: '' }, this.ring, this.figures);

  update(view: SessionView | undefined): void {
    const figures = view ? figuresOf(view) : [];
    this.element.hidden = figures.length === 0;
    if (!view) return;
    const { usage, context } = view;
    // A narrow view breaks the line between figures, not inside one.
    setText(this.figures, figures.map((figure) => figure.replaceAll(' ', '\u00a0')).join('\u00a0· '));
    this.element.title = this.element.ariaLabel = usageInFull(usage, context);
    this.ring.hidden = !context;
    if (context) this.ring.style.setProperty('--full', `${context.tokens / context.window}turn`);
  }
}

/** A sidebar has room for three. The tooltip has the tokens in any case. */
function figuresOf({ usage, context }: SessionView): string[] {
  return usageFigures(usage, context).filter((figure) => usage.cost === undefined || figure !== tokensInWords(usage));
}
