import type { TranscriptItem } from '../../../extension/modules/chat/backend/workspace/views';
import type { PlaceAction } from '../../../extension/modules/chat/ui/chat/protocol';
import { element, iconButton } from '../../dom';
import { post } from '../host';

const actionLooks = {
  fork: { codicon: 'repo-forked', label: 'Fork from Here' },
  'show-request': { codicon: 'json', label: 'Show Request' },
} satisfies Partial<Record<PlaceAction, object>>;

/** A response may be nothing but calls, so each call leads to its request too. */
const actionsByKind: Record<TranscriptItem['kind'], readonly (keyof typeof actionLooks)[]> = {
  user: ['fork'],
  assistant: ['fork', 'show-request'],
  tool: ['show-request'],
  notice: [],
};

/** Gives a row its buttons, once its item is stored. They show under the pointer and with the focus. */
export function offerActions(row: HTMLElement, item: TranscriptItem): void {
  const { kind, place } = item;
  // A guest's call answers no request of ours.
  if (item.kind === 'tool' && item.agent !== undefined) return;
  if (place === undefined || actionsByKind[kind].length === 0 || row.querySelector(':scope > .actions')) return;
  const buttons = actionsByKind[kind].map((action) => {
    const made = iconButton(actionLooks[action].codicon, actionLooks[action].label, () =>
      post({ type: 'act-at', action, place }),
    );
    made.dataset.action = action;
    return made;
  });
  row.append(element('div', { class: 'actions' }, ...buttons));
}
