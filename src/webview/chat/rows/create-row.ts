import type { TranscriptItem } from '../../../extension/modules/chat/backend/workspace/views';
import { traitsOf } from '../../../shared/tools';
import { assistantRow } from './assistant-row';
import { commandRow } from './command-row';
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
      return traitsOf(item.name).isCommand ? commandRow() : toolRow();
    case 'notice':
      return noticeRow();
  }
}
