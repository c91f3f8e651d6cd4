import type { TranscriptItem, TranscriptPage } from '../../extension/modules/chat/backend';
import { element, icon, iconButton } from '../dom';
import type { Place } from './bookmark';
import { loadBookmark, post, saveBookmark } from './host';
import { RowList } from './row-list';
import { around, itemsOf, withEarlier, withLatest, withStreamed, type Transcript } from './transcript';

const endSlackPx = 16;
const loadAheadPx = 600;
/** A restore may have removed the bookmarked row, so the search for it has to end somewhere. */
const mostItemsToSearch = 2000;

/** One session's conversation. It follows the end while the user is there, and otherwise holds their place. */
export class TranscriptList {
  readonly element: HTMLElement;
  private readonly scroller: HTMLElement;
  private readonly rows: RowList;
  private readonly unfolded: Set<string>;
  private readonly working = element('div', { class: 'working', hidden: '' }, icon('loading'), 'Working…');
  private readonly jump = iconButton('arrow-down', 'Go to the latest message', () => this.goToEnd());
  private readonly resizes = new ResizeObserver(() => this.holdPlace());
  private transcript: Transcript = { items: [], streamed: [] };
  private running = false;
  /** Undefined while following the end. */
  private place: Place | undefined;
  /** Nothing is drawn until the bookmarked row is loaded. */
  private drawn = false;
  private lastScrollTop = 0;
  private requested: number | undefined;
  private frame: number | undefined;

  constructor(private readonly session: string) {
    const bookmark = loadBookmark(session);
    this.place = bookmark?.place;
    this.unfolded = new Set(bookmark?.unfolded);
    this.rows = new RowList(this.unfolded, () => this.notePlace());
    this.scroller = element('section', { class: 'scroller', 'aria-label': 'Conversation', tabindex: '0' });
    this.scroller.append(this.rows.element, this.working);
    this.scroller.addEventListener('scroll', () => this.onScroll());
    this.scroller.addEventListener('click', (event) => this.onClick(event));
    this.jump.classList.add('jump');
    this.jump.hidden = true;
    this.element = element('div', { class: 'transcript' }, this.scroller, this.jump);
    this.resizes.observe(this.scroller);
    this.resizes.observe(this.rows.element);
  }

  get items(): readonly TranscriptItem[] {
    return itemsOf(this.transcript);
  }

  showLatest(page: TranscriptPage, running: boolean): void {
    this.running = running;
    this.requested = undefined;
    this.transcript = withLatest(this.transcript, page, { running, following: !this.place });
    this.drawSoon();
  }

  showEarlier(before: number, page: TranscriptPage): void {
    this.transcript = withEarlier(this.transcript, before, page);
    this.drawSoon();
  }

  showStreamed(item: TranscriptItem): void {
    this.transcript = withStreamed(this.transcript, item);
    if (this.drawn) this.drawSoon();
  }

  goToEnd(): void {
    this.setPlace(undefined);
    this.drawSoon();
  }

  dispose(): void {
    if (this.frame !== undefined) cancelAnimationFrame(this.frame);
    this.resizes.disconnect();
    this.element.remove();
  }

  private drawSoon(): void {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      this.draw();
    });
  }

  private draw(): void {
    const { items } = this;
    if (this.place && !items.some(({ id }) => id === this.place?.id)) {
      if (!this.drawn && items.length < mostItemsToSearch && this.loadEarlier()) return;
      this.setPlace(undefined);
    }
    this.drawn = true;
    this.rows.show(around(items, this.place?.id));
    this.working.hidden = !this.running || !this.rows.has(items.at(-1)?.id);
    this.jump.hidden = !this.place;
    this.holdPlace();
    if (this.scroller.scrollTop < loadAheadPx && this.rows.has(items[0]?.id)) this.loadEarlier();
  }

  /** Asks for the page before the known ones. False if there is none. */
  private loadEarlier(): boolean {
    const before = this.transcript.earlier;
    if (before === undefined) return false;
    if (before !== this.requested) post({ type: 'load-earlier', session: this.session, before });
    this.requested = before;
    return true;
  }

  private holdPlace(): void {
    const { scroller, place } = this;
    if (place) {
      const drift = (this.rows.topOf(place.id) ?? NaN) - this.top - place.offset;
      // Setting the position needlessly would end a smooth scroll.
      if (Math.abs(drift) >= 1) scroller.scrollTop += drift;
    } else {
      scroller.scrollTop = scroller.scrollHeight;
    }
    this.lastScrollTop = scroller.scrollTop;
  }

  private onScroll(): void {
    // The page's own scrolling is reported too, and must not count as the user leaving the end.
    if (this.scroller.scrollTop === this.lastScrollTop) return;
    this.lastScrollTop = this.scroller.scrollTop;
    this.notePlace();
    if (this.scroller.scrollTop < loadAheadPx || this.distanceToEnd < loadAheadPx) this.drawSoon();
  }

  /** A row that the user unfolds stays under the pointer, even at the end. */
  private onClick({ target }: MouseEvent): void {
    if (target instanceof Element && target.closest('summary')) this.setPlace(this.rows.placeAt(this.top));
  }

  private notePlace(): void {
    const atEnd = this.distanceToEnd <= endSlackPx && this.rows.has(this.items.at(-1)?.id);
    this.setPlace(atEnd ? undefined : this.rows.placeAt(this.top));
  }

  private setPlace(place: Place | undefined): void {
    this.place = place;
    this.jump.hidden = !place;
    saveBookmark(this.session, { place, unfolded: [...this.unfolded] });
  }

  private get top(): number {
    return this.scroller.getBoundingClientRect().top;
  }

  private get distanceToEnd(): number {
    return this.scroller.scrollHeight - this.scroller.clientHeight - this.scroller.scrollTop;
  }
}
