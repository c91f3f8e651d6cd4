import type { TranscriptItem, TranscriptPage } from '../../extension/modules/chat/backend/workspace/views';
import { element, icon, iconButton } from '../dom';
import { loadBookmark, post, saveBookmark, type Anchor } from './host';
import { createRow, offerActions, type Row } from './rows';
import { around, itemsOf, withAround, withEarlier, withLatest, withStreamed, type Transcript } from './transcript';

const endSlackPx = 16;
const loadAheadPx = 600;
const revealedOffsetPx = 64;

/** One session's conversation. It follows the end while the user is there, and otherwise holds their place. */
export class TranscriptList {
  readonly element: HTMLElement;
  private readonly scroller: HTMLElement;
  private readonly rows: RowList;
  private readonly unfolded: Set<string>;
  private readonly working = element('div', { class: 'working', hidden: '' }, icon('loading'), 'Working…');
  private readonly jump = iconButton('arrow-down', 'Go to the latest message', () => this.goToEnd());
  private readonly resizes = new ResizeObserver(() => this.holdAnchor());
  private transcript: Transcript = { items: [], streamed: [] };
  /** Kept for the way back, while the transcript stops short of it. */
  private latest: TranscriptPage = { items: [] };
  private running = false;
  /** Undefined while following the end. */
  private anchor: Anchor | undefined;
  /** Nothing is drawn until the bookmarked row is loaded. */
  private drawn = false;
  private lastScrollTop = 0;
  private lastHeight = 0;
  private revealed: string | undefined;
  /** The cursors whose pages are on their way. */
  private requested: { before?: string; around?: string } = {};
  private frame: number | undefined;

  constructor(private readonly session: string) {
    const bookmark = loadBookmark(session);
    this.anchor = bookmark?.anchor;
    this.unfolded = new Set(bookmark?.unfolded);
    this.rows = new RowList(this.unfolded, () => this.noteAnchor());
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
    this.latest = page;
    this.requested.before = undefined;
    if (this.transcript.later === undefined) {
      this.transcript = withLatest(this.transcript, page, { running, following: !this.anchor });
    }
    this.drawSoon();
  }

  showAround(place: string, page: TranscriptPage): void {
    if (place !== this.requested.around) return;
    this.requested.around = undefined;
    this.transcript = withAround(this.transcript, page);
    this.drawn = true;
    this.drawSoon();
  }

  /** Goes to the item `id`, which is on `page`, and highlights it. */
  reveal(id: string, page: TranscriptPage): void {
    this.requested = {};
    this.transcript = { ...page, streamed: [] };
    this.revealed = id;
    this.setAnchor({ id, offset: revealedOffsetPx, near: page.items.find((item) => item.id === id)?.place });
    this.drawSoon();
  }

  showEarlier(before: string, page: TranscriptPage): void {
    this.transcript = withEarlier(this.transcript, before, page);
    this.drawSoon();
  }

  showStreamed(item: TranscriptItem): void {
    this.transcript = withStreamed(this.transcript, item);
    if (this.drawn) this.drawSoon();
  }

  goToEnd(): void {
    if (this.transcript.later !== undefined) this.transcript = { ...this.latest, streamed: [] };
    this.requested = {};
    this.revealed = undefined;
    this.setAnchor(undefined);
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
    const { items, anchor } = this;
    if (anchor && !items.some(({ id }) => id === anchor.id)) {
      if (!this.drawn && anchor.near !== undefined) this.loadAround(anchor.near);
      else this.goToEnd();
      return;
    }
    this.drawn = true;
    this.rows.show(around(items, anchor?.id), this.revealed);
    this.working.hidden = !this.running || !this.showsLatest || items.some(isRunningCommand);
    this.jump.hidden = !this.anchor;
    this.holdAnchor();
    if (this.scroller.scrollTop < loadAheadPx && this.rows.has(items[0]?.id)) this.loadEarlier();
    if (this.distanceToEnd < loadAheadPx && this.rows.has(items.at(-1)?.id)) this.loadAround(this.transcript.later);
  }

  private loadEarlier(): void {
    const before = this.transcript.earlier;
    if (before === undefined || before === this.requested.before) return;
    this.requested.before = before;
    post({ type: 'load-earlier', session: this.session, before });
  }

  private loadAround(place: string | undefined): void {
    if (place === undefined || place === this.requested.around) return;
    this.requested.around = place;
    post({ type: 'load-around', session: this.session, place });
  }

  private holdAnchor(): void {
    const { scroller, anchor } = this;
    if (anchor) {
      const drift = (this.rows.topOf(anchor.id) ?? NaN) - this.top - anchor.offset;
      // Setting the position needlessly would end a smooth scroll.
      if (Math.abs(drift) >= 1) scroller.scrollTop += drift;
    } else {
      scroller.scrollTop = scroller.scrollHeight;
    }
    this.lastScrollTop = scroller.scrollTop;
    this.lastHeight = scroller.clientHeight;
  }

  private onScroll(): void {
    // The page's own scrolling is reported too, as is that of a resize, and neither is the user leaving the end.
    if (this.scroller.scrollTop === this.lastScrollTop || this.scroller.clientHeight !== this.lastHeight) return;
    this.lastScrollTop = this.scroller.scrollTop;
    this.noteAnchor();
    if (this.scroller.scrollTop < loadAheadPx || this.distanceToEnd < loadAheadPx) this.drawSoon();
  }

  /** A row that the user unfolds stays under the pointer, even at the end. */
  private onClick({ target }: MouseEvent): void {
    if (target instanceof Element && target.closest('summary')) this.setAnchor(this.rows.anchorAt(this.top));
  }

  private noteAnchor(): void {
    // While following, the latest item may be known and not drawn yet.
    const atEnd = this.distanceToEnd <= endSlackPx && (!this.anchor || this.showsLatest);
    this.setAnchor(atEnd ? undefined : this.rows.anchorAt(this.top));
  }

  private setAnchor(anchor: Anchor | undefined): void {
    this.anchor = anchor;
    this.jump.hidden = !anchor;
    saveBookmark(this.session, { anchor, unfolded: [...this.unfolded] });
  }

  private get showsLatest(): boolean {
    return this.transcript.later === undefined && this.rows.has(this.items.at(-1)?.id);
  }

  private get top(): number {
    return this.scroller.getBoundingClientRect().top;
  }

  private get distanceToEnd(): number {
    return this.scroller.scrollHeight - this.scroller.clientHeight - this.scroller.scrollTop;
  }
}

/** Its row has a spinner of its own. */
function isRunningCommand(item: TranscriptItem): boolean {
  return item.kind === 'tool' && item.state === 'running';
}

/** The rows in the page. Each is updated in place, so a selection or the focus in it survives. */
class RowList {
  readonly element = element('div', { class: 'rows' });
  private rows = new Map<string, Row>();
  /** What each row shows. Most items are the same objects from one drawing to the next. */
  private readonly shown = new WeakMap<Row, TranscriptItem>();

  /** `unfolded` holds the ids of the unfolded rows, also of those that are not in the page now. */
  constructor(
    private readonly unfolded: Set<string>,
    private readonly onToggle: () => void,
  ) {}

  has(id: string | undefined): boolean {
    return id !== undefined && this.rows.has(id);
  }

  /** Shows `items`, and highlights the one with the id `revealed`. */
  show(items: readonly TranscriptItem[], revealed: string | undefined): void {
    const rows = new Map<string, Row>();
    for (const item of items) {
      const row = this.rows.get(item.id) ?? this.create(item);
      if (this.shown.get(row) !== item) {
        row.update(item);
        offerActions(row.element, item);
      }
      row.element.classList.toggle('revealed', item.id === revealed);
      row.element.ariaCurrent = item.id === revealed ? 'location' : null;
      this.shown.set(row, item);
      rows.set(item.id, row);
    }
    for (const [id, row] of this.rows) if (!rows.has(id)) row.element.remove();
    this.rows = rows;

    let next = this.element.firstElementChild;
    for (const row of rows.values()) {
      if (row.element === next) next = next.nextElementSibling;
      else this.element.insertBefore(row.element, next);
    }
  }

  /** The first row that reaches below `top`, in the window's coordinates. */
  anchorAt(top: number): Anchor | undefined {
    for (const [id, row] of this.rows) {
      const box = row.element.getBoundingClientRect();
      if (box.bottom > top) return { id, offset: box.top - top, near: this.shown.get(row)?.place };
    }
    return undefined;
  }

  /** The top of a row, in the window's coordinates. */
  topOf(id: string): number | undefined {
    return this.rows.get(id)?.element.getBoundingClientRect().top;
  }

  private create(item: TranscriptItem): Row {
    const row = createRow(item);
    const { fold } = row;
    if (fold) {
      fold.open = this.unfolded.has(item.id);
      fold.addEventListener('toggle', () => {
        if (fold.open) this.unfolded.add(item.id);
        else this.unfolded.delete(item.id);
        this.onToggle();
      });
    }
    return row;
  }
}
