import type { LaneView, SpanView } from '../../extension/modules/chat/backend/workspace/views';
import { usageInShort } from '../wording';
import { element, icon, setText } from '../dom';
import { requestButton } from './requests';
import { intervalOf, positionOf, type TimeAxis } from './time-axis';
import { durationOf, laneSummary, dateAndTime, spanNames } from './wording';

/** Puts `target` at `left` of its parent's width. The page's policy allows no style attribute in markup. */
export function position<Target extends HTMLElement>(target: Target, left: number, width?: number): Target {
  target.style.left = `${left * 100}%`;
  if (width !== undefined) target.style.width = `${width * 100}%`;
  return target;
}

/** One agent's row of the timeline. Its spans are moved rather than made anew, so a tooltip outlasts a refresh. */
export class Lane {
  readonly element: HTMLElement;
  private readonly spans = element('div');
  private readonly restarts = element('div');
  private readonly track = element('div', { class: 'track', role: 'img' }, this.spans, this.restarts);
  private readonly usage = element('span', { class: 'usage detail' });

  constructor({ agent, session }: LaneView, isReviewer: boolean) {
    const name = requestButton('link label', { type: 'open-session', session }, agent);
    name.title = `Open the session of ${agent}`;
    this.element = element('li', { class: isReviewer ? 'lane reviewer' : 'lane' }, name, this.track, this.usage);
  }

  update(lane: LaneView, axis: TimeAxis, now: number): void {
    this.track.ariaLabel = laneSummary(lane, now);
    setText(this.usage, usageInShort(lane.usage));
    showEach(this.spans, lane.spans, (bar, span) => {
      const { from, to } = intervalOf(span, now);
      bar.className = `span ${span.kind}`;
      bar.title = describeSpan(span, now);
      position(bar, positionOf(axis, from), positionOf(axis, to) - positionOf(axis, from));
    });
    showEach(this.restarts, lane.restarts, (mark, { at, reason }) => {
      mark.className = 'restart';
      mark.title = `Restarted ${dateAndTime(at)}: ${reason}`;
      if (!mark.firstChild) mark.append(icon('debug-restart'));
      position(mark, positionOf(axis, Date.parse(at)));
    });
  }
}

/** Gives `parent` one child for each item, and has `show` bring it up to date. */
function showEach<Item>(parent: Element, items: readonly Item[], show: (child: HTMLElement, item: Item) => void): void {
  const children = [...parent.querySelectorAll<HTMLElement>(':scope > *')];
  for (const extra of children.slice(items.length)) extra.remove();
  for (const [index, item] of items.entries()) show(children[index] ?? parent.appendChild(element('span')), item);
}

function describeSpan(span: SpanView, now: number): string {
  const when = span.to === undefined ? 'since' : `for ${durationOf(span, now)}, from`;
  return `${spanNames[span.kind]} ${when} ${dateAndTime(span.from)}`;
}
