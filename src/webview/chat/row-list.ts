import type { TranscriptItem } from '../../extension/modules/chat/backend/workspace/views';
import { element } from '../dom';
import type { Anchor } from './bookmark';
import { createRow } from './rows/create-row';
import type { Row } from './rows/row';
import { offerActions } from './rows/row-actions';

/** The rows in the page. Each is updated in place, so a selection or the focus in it survives. */
export class RowList {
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
