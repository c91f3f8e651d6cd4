import type { Attachment } from '../../extension/modules/chat/backend/workspace/views';
import { element, icon } from '../dom';

/** An attachment in full, such as `src/cart.ts:3-7`. */
export function attachmentName({ path, lines }: Attachment): string {
  if (!lines) return path;
  return lines.from === lines.to ? `${path}:${lines.from}` : `${path}:${lines.from}-${lines.to}`;
}

/** An attachment's name without its folders. */
export function attachmentLabel(attachment: Attachment): HTMLElement {
  const name = attachmentName(attachment);
  return element('span', { class: 'label' }, name.slice(name.lastIndexOf('/') + 1));
}

/** An attachment as a chip, with its full name as the tooltip. */
export function attachmentChip(attachment: Attachment): HTMLElement {
  const mark = icon(attachment.lines ? 'list-selection' : 'file');
  return element('span', { class: 'chip', title: attachmentName(attachment) }, mark, attachmentLabel(attachment));
}
