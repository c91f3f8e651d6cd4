import { prepareImage } from '../agents/images/prepare-image';
import type { Services } from './services';
import type { AttachedFile, ImageView } from './views';

/** Images, for a host that shows them. */
export class Images {
  constructor(private readonly services: Services) {}

  /** An image as it would be sent, so that a host can refuse a bad one at once and keep a small one. Nothing is stored. */
  async prepare(file: AttachedFile): Promise<ImageView & AttachedFile> {
    const { hash, mediaType, name, width, height, bytes } = await prepareImage(file.bytes, file.name);
    return { hash, mediaType, name, width, height, bytes };
  }

  /** The bytes of an image in a transcript. */
  bytes(hash: string): Promise<Uint8Array> {
    return this.services.log.store.blob(hash);
  }
}
