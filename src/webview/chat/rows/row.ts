import type { TranscriptItem } from '../../../extension/modules/chat/backend/workspace/views';

/** The items of one kind. */
export type ItemOf<Kind extends TranscriptItem['kind']> = Extract<TranscriptItem, { kind: Kind }>;

/** The element of one item. An id never changes its kind, so a row is only ever updated with its own kind. */
export interface Row<Item extends TranscriptItem = TranscriptItem> {
  readonly element: HTMLElement;
  /** The part that the user can unfold. The list remembers whether they did. */
  readonly fold?: HTMLDetailsElement;
  update(item: Item): void;
}
