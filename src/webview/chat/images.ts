/* Images in the chat: their thumbnails, and taking them from the clipboard or from a drop. */
import type { ImageView } from '../../extension/modules/chat/backend/workspace/views';
import { limits } from '../../shared/limits';
import { button, element, icon, iconButton } from '../dom';
import { post } from './host';

/** The pictures that wait for their bytes, by hash. */
const waiting = new Map<string, HTMLImageElement[]>();

/** Asks for an image only when it comes into view, since a long conversation may have hundreds. */
const sightings = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting || !(target instanceof HTMLImageElement)) continue;
    sightings.unobserve(target);
    const { hash = '' } = target.dataset;
    if (!waiting.has(hash)) post({ type: 'load-image', hash });
    waiting.set(hash, [...(waiting.get(hash) ?? []), target]);
  }
});

/** Takes the extension's answer. Without `base64`, the image is lost. */
export function showImage(hash: string, base64: string | undefined): void {
  for (const picture of waiting.get(hash) ?? []) {
    if (base64 === undefined) picture.replaceWith(icon('warning'), 'This image was lost');
    else picture.src = `data:${picture.dataset.type ?? ''};base64,${base64}`;
  }
  waiting.delete(hash);
}

/** A row of thumbnails, each of which opens its image. */
export class Thumbnails {
  readonly element = element('div', { class: 'thumbnails', role: 'group', 'aria-label': 'Images' });
  private readonly shown = new Map<string, HTMLElement>();

  /** With `onRemoved`, they are a draft's, and each can be taken out of it. */
  constructor(private readonly onRemoved?: () => void) {}

  get isEmpty(): boolean {
    return this.element.childElementCount === 0;
  }

  /** `preparing` more are on their way. */
  update(images: readonly ImageView[] = [], preparing = 0): void {
    const byHash = new Map(images.map((image) => [image.hash, image]));
    const wanted = [...byHash].map(([hash, image]) => this.shown.get(hash) ?? this.thumbnail(image));
    for (const hash of this.shown.keys()) if (!byHash.has(hash)) this.shown.delete(hash);
    for (let left = preparing; left > 0; left--)
      wanted.push(element('span', { class: 'thumbnail preparing', title: 'Preparing an image' }, icon('loading')));
    // One that stays is not touched, so that it keeps the focus.
    for (const child of [...this.element.children]) if (!wanted.some((each) => each === child)) child.remove();
    this.element.append(...wanted.filter((each) => each.parentElement === null));
  }

  private thumbnail(image: ImageView): HTMLElement {
    const { hash, mediaType, name = 'Image', width, height } = image;
    const picture = element('img', { alt: '', draggable: 'false', 'data-hash': hash, 'data-type': mediaType });
    if (width && height) picture.style.setProperty('--ratio', String(width / height));
    sightings.observe(picture);
    const open = button('picture', () => post({ type: 'open-image', hash, mediaType, name }), picture);
    open.ariaLabel = `Open ${name}`;
    open.title = width && height ? `${name}, ${width} × ${height}` : name;
    const thumbnail = element('span', { class: 'thumbnail' }, open);
    const { onRemoved } = this;
    if (onRemoved) {
      const remove = (): void => {
        post({ type: 'remove-image', hash });
        onRemoved();
      };
      thumbnail.append(iconButton('close', `Remove ${name}`, remove));
    }
    this.shown.set(hash, thumbnail);
    return thumbnail;
  }
}

/** Has the files that are pasted into `box`, or dropped anywhere on the page, added to the draft. */
export function takeImages(box: HTMLElement): void {
  box.addEventListener('paste', (event) => {
    const { files = [], types = [] } = event.clipboardData ?? {};
    // A spreadsheet or a word processor puts a picture of the copied text beside the text.
    if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;
    event.preventDefault();
    void addFiles([...files]);
  });

  const isForUs = ({ dataTransfer }: DragEvent): boolean =>
    !box.hidden && (dataTransfer?.types.some((type) => type === 'Files' || type === editorUris) ?? false);
  for (const type of ['dragenter', 'dragover'] as const) {
    document.addEventListener(type, (event) => {
      if (!isForUs(event)) return;
      event.preventDefault();
      // The editor's frame would otherwise take the drag back, to open the file.
      event.stopPropagation();
      box.classList.add('drop-target');
    });
  }
  document.addEventListener('dragleave', () => box.classList.remove('drop-target'));
  document.addEventListener('drop', (event) => {
    box.classList.remove('drop-target');
    if (!event.dataTransfer || !isForUs(event)) return;
    event.preventDefault();
    const uris = event.dataTransfer.getData(editorUris).split(/\r?\n/).filter(Boolean);
    if (uris.length > 0) post({ type: 'drop-files', uris });
    else void addFiles([...event.dataTransfer.files]);
  });
}

/** What a drag from the Explorer or from a tab holds. */
const editorUris = 'application/vnd.code.uri-list';

async function addFiles(files: readonly File[]): Promise<void> {
  // One file more than the limit, and one byte more, are enough for the extension to refuse it.
  for (const file of files.slice(0, limits.image.perMessage + 1)) {
    // A folder can't be read, and is then refused as no image.
    const content = await file
      .slice(0, limits.image.fileBytes + 1)
      .arrayBuffer()
      .catch(() => new ArrayBuffer(0));
    post({ type: 'add-image', name: file.name || 'Pasted image', bytes: new Uint8Array(content) });
  }
}
