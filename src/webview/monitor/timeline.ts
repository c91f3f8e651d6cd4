import type { LaneView, MonitorView, SpanView } from '../../extension/modules/chat/backend/workspace/views';
import { durationInWords } from '../../shared/wording';
import { element, icon, patchChildren, setText } from '../dom';
import { usageInShort } from '../session-summary';
import { requestButton, Section } from './controls';
import { dateAndTime, durationOf, laneSummary, spanNames } from './summaries';
import { intervalOf, positionOf, timeAxis, type AxisSegment, type TimeAxis } from './time-axis';

/** What each agent did and when, on one axis. */
export class Timeline {
  private readonly ruler = element('div', { class: 'ruler', 'aria-hidden': 'true' });
  private readonly list = element('ul', { 'aria-label': 'Agents' });
  private readonly chart = element('div', { class: 'timeline' }, this.ruler, this.list);
  private readonly legend = element('ul', { class: 'legend detail', 'aria-hidden': 'true' });
  private readonly section = new Section('Timeline', this.chart, this.legend);
  private readonly lanes = new Map<string, Lane>();
  readonly element = this.section.element;

  update({ lanes, tasks }: MonitorView, now: number): void {
    this.section.setCount(lanes.length, tasks.length > 0);
    const axis = timeAxis(lanes, now, Math.max(1, this.ruler.clientWidth));
    this.ruler.replaceChildren(...axis.segments.filter(({ folded }) => folded).map(fold), ...ticks(axis));
    patchChildren(this.legend, legendEntries(lanes, axis));

    for (const [session, lane] of this.lanes) {
      if (lanes.some((view) => view.session === session)) continue;
      lane.element.remove();
      this.lanes.delete(session);
    }
    const reviewers = new Set(tasks.flatMap((task) => task.reviewers));
    for (const [index, view] of lanes.entries()) {
      const lane = this.lanes.get(view.session) ?? new Lane(view, reviewers.has(view.session));
      this.lanes.set(view.session, lane);
      // To insert a lane where it already is would take the focus from it.
      const present = this.list.children.item(index);
      if (present !== lane.element) this.list.insertBefore(lane.element, present);
      lane.update(view, axis, now);
    }
  }
}

function ticks(axis: TimeAxis): HTMLElement[] {
  const second = axis.showsSeconds ? '2-digit' : undefined;
  const clock = new Intl.DateTimeFormat(undefined, { hour: '2-digit', minute: '2-digit', second, hourCycle: 'h23' });
  return axis.ticks.map((time) =>
    position(element('div', { class: 'tick' }, element('span', {}, clock.format(time))), positionOf(axis, time)),
  );
}

function fold({ from, to, left, width }: AxisSegment): HTMLElement {
  const title = `No agent worked from ${dateAndTime(from)} to ${dateAndTime(to)}`;
  const label = element('span', { class: 'label', title }, durationInWords(to - from));
  return position(element('div', { class: 'fold' }, label), left, width);
}

/** Explains only what is on the chart. */
function legendEntries(lanes: readonly LaneView[], { segments }: TimeAxis): HTMLElement[] {
  const kinds = new Set<string>(lanes.flatMap(({ spans }) => spans.map(({ kind }) => kind)));
  const entry = (className: string, name: string, ...content: HTMLElement[]): HTMLElement =>
    element('li', {}, element('span', { class: className }, ...content), name);
  const entries = Object.entries(spanNames).flatMap(([kind, name]) =>
    kinds.has(kind) ? entry(`span ${kind}`, name) : [],
  );
  if (lanes.some(({ restarts }) => restarts.length > 0))
    entries.push(entry('restart', 'Restart', icon('debug-restart')));
  if (segments.some(({ folded }) => folded)) entries.push(entry('fold', 'Pause, not to scale'));
  return entries;
}

/** Puts `target` at `left` of its parent's width. The page's policy allows no style attribute in markup. */
function position<Target extends HTMLElement>(target: Target, left: number, width?: number): Target {
  target.style.left = `${left * 100}%`;
  if (width !== undefined) target.style.width = `${width * 100}%`;
  return target;
}

/** One agent's row of the timeline. Its spans are moved rather than made anew, so a tooltip outlasts a refresh. */
class Lane {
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
