/* The pictures among a review's files. */
import { imageSize } from 'image-size';
import { limits } from '../../../../../../shared/limits';
import type { Content } from '../../events/files';
import type { FileScope } from '../../vfs/hunks';
import type { ReviewImage } from '../views';

/** What an editor's page can draw, by the type that `imageSize` finds. */
const mediaTypes = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['avif', 'image/avif'],
  ['bmp', 'image/bmp'],
  ['ico', 'image/x-icon'],
  ['svg', 'image/svg+xml'],
]);

/** Undefined unless a content is an image, by both its name and its first bytes. */
export async function imageIn(content: Content, { path, contents }: FileScope): Promise<ReviewImage | undefined> {
  const hasImageName = /\.(a?png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i.test(path);
  if (!hasImageName || content?.kind !== 'file' || content.size > limits.image.fileBytes) return undefined;
  const bytes = await contents.bytes(content);
  try {
    const { type = '', width, height } = imageSize(bytes);
    const mediaType = mediaTypes.get(type);
    return mediaType === undefined ? undefined : { hash: content.hash, mediaType, width, height, size: content.size };
  } catch {
    return undefined;
  }
}
