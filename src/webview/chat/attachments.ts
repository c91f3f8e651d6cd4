import type { Attachment } from '../../extension/modules/chat/backend/workspace/views';
import { attachmentName } from '../../shared/wording';
import { button, element, icon, iconButton } from '../dom';
import { post } from './host';

/** What goes with the next message, and the offer to add what the active editor shows. */
export class ContextChips {
  readonly element = element('div', { class: 'chips', role: 'group', 'aria-label': 'Context' });
  private shown = '';

  /** `onUsed` runs when a chip is clicked, because that chip is about to go and would take the focus with it. */
  constructor(private readonly onUsed: () => void) {}

  update(attachments: readonly Attachment[], offer: Attachment | undefined): void {
    const wanted = JSON.stringify([attachments, offer]);
    if (wanted === this.shown) return;
    this.shown = wanted;
    this.element.replaceChildren(...attachments.map((attachment, index) => this.attached(attachment, index)));
    if (offer) this.element.append(this.offered(offer));
  }

  private attached(attachment: Attachment, index: number): HTMLElement {
    const chip = attachmentChip(attachment);
    const detach = (): void => {
      post({ type: 'detach', index });
      this.onUsed();
    };
    chip.append(iconButton('close', `Remove ${attachmentName(attachment)}`, detach));
    return chip;
  }

  private offered(offer: Attachment): HTMLElement {
    const attach = (): void => {
      post({ type: 'attach-offer' });
      this.onUsed();
    };
    const chip = button('chip offer', attach, icon('add'), attachmentLabel(offer));
    chip.title = chip.ariaLabel = `Attach ${attachmentName(offer)}`;
    return chip;
  }
}

/** An attachment's name without its folders. */
function attachmentLabel(attachment: Attachment): HTMLElement {
  const name = attachmentName(attachment);
  return element('span', { class: 'label' }, name.slice(attachment.path.lastIndexOf('/') + 1));
}

const kindIcons = { folder: 'folder', problems: 'issues', review: 'diff', staged: 'list-selection' };

/** An attachment as a chip, with its full name as the tooltip. */
export function attachmentChip(attachment: Attachment): HTMLElement {
  const mark = icon(attachment.kind ? kindIcons[attachment.kind] : attachment.lines ? 'list-selection' : 'file');
  return element('span', { class: 'chip', title: attachmentName(attachment) }, mark, attachmentLabel(attachment));
}
