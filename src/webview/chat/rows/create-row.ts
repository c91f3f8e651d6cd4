import type { TranscriptItem } from '../../../extension/modules/chat/backend';
import { assistantRow } from './assistant-row';
import { noticeRow } from './notice-row';
import type { Row } from './row';
import { toolRow } from './tool-row';
import { userRow } from './user-row';

/** An empty row of the item's kind. */
export function createRow(item: TranscriptItem): Row {
  switch (item.kind) {
    case 'user':
      return userRow();
    case 'assistant':
      return assistantRow();
    case 'tool':
      return toolRow();
    case 'notice':
      return noticeRow();
  }
}
