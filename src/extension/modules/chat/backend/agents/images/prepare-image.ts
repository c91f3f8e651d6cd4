/*
 * The one way in for an image, whether a user, a tool or an MCP server brings it. What comes out is a PNG or a JPEG that
 * decodes, stands upright, and is small enough for every provider. So no stored image can make a request invalid.
 */
import { imageSize } from 'image-size';
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { sizeInWords } from '../../../../../../shared/wording';
import { asBuffer, blobOf, hashOf } from '../../events/blob';
import type { PreparedImage } from '../../events/messages';
import { Queue } from '../../system/queue';
import { startThread } from '../../system/worker-thread';
import { pixelsIn } from '../context/tokens';
import type { Conversion, ConvertedImage, ImageService } from './image-worker';

/** How each format starts, as Latin-1. */
const signatures = [
  ['PNG', /^\x89PNG\r\n/],
  ['JPEG', /^\xff\xd8\xff/],
  ['GIF', /^GIF8[79]a/],
  ['WebP', /^RIFF.{4}WEBP/s],
  ['BMP', /^BM.{4}\0{4}/s],
  ['TIFF', /^(II\*\0|MM\0\*)/],
  ['AVIF', /^.{4}ftyp(avi[fs]|mif1.{4,12}avif)/s],
  ['HEIC', /^.{4}ftyp(he[iv][cxms]|m[is]f1)/s],
  ['JPEG XL', /^(\xff\n|\0{3}\fJXL )/],
] as const;

type Format = (typeof signatures)[number][0];

const undecodable: readonly Format[] = ['AVIF', 'HEIC', 'JPEG XL'];

/** A large photo takes a gigabyte to scale, so only one is decoded at a time. */
const conversions = new Queue();

/** The hashes of the latest results. An image is prepared when it is pasted and again when it is sent, but decoded once. */
const sound = new Set<string>();
const MOST_REMEMBERED = 200;

/** Tells by their content whether `bytes` are meant to be an image, which may yet be damaged or of a refused format. */
export function isImage(bytes: Uint8Array): boolean {
  return formatOf(bytes) !== undefined;
}

/** Makes `bytes` an image that models take, of about `tokens` at most. Rejects with `invalid`, and the next step, if it can't. */
export async function prepareImage(bytes: Uint8Array, name: string, tokens = Infinity): Promise<PreparedImage> {
  const refusal = (why: string): GreenroomError => new GreenroomError('invalid', `${name} ${why}`);
  const format = formatOf(bytes);
  if (!format) throw refusal('is not an image. Use a PNG, JPEG, GIF, WebP, BMP or TIFF.');
  if (undecodable.includes(format))
    throw refusal(`is in the ${format} format, which Greenroom can't read. Convert it to a JPEG or a PNG.`);
  if (bytes.length > limits.image.fileBytes)
    throw refusal(`is over ${sizeInWords(limits.image.fileBytes)}, the limit for an image. Scale it down, or crop it.`);

  const damaged = refusal(`is a damaged ${format}, or a kind of it that can't be decoded. Save it again, as a PNG.`);
  const header = headerOf(bytes);
  if (!header) throw damaged;
  const { width, height, orientation = 1 } = header;
  if (width * height > limits.image.filePixels) {
    const most = `${limits.image.filePixels / 1e6} megapixels`;
    throw refusal(`has ${width} × ${height} pixels, and the limit is ${most}. Scale it down, or crop it.`);
  }

  const scale = Math.min(1, limits.image.side / Math.max(width, height), Math.sqrt(pixelsIn(tokens) / width / height));
  const isSendable = (format === 'PNG' || format === 'JPEG') && scale === 1 && bytes.length <= limits.image.bytes;
  const converted =
    isSendable && sound.has(hashOf(bytes))
      ? ({ bytes, mediaType: format === 'PNG' ? 'image/png' : 'image/jpeg', width, height } as const)
      : await convert({
          bytes,
          scale,
          orientation,
          isPhoto: format === 'JPEG',
          mayStay: isSendable && !hasExif(bytes),
        });
  if (!converted) throw damaged;

  const blob = blobOf(converted.bytes);
  if (sound.size >= MOST_REMEMBERED) sound.clear();
  sound.add(blob.hash);
  const original = orientation >= 5 ? { width: height, height: width } : { width, height };
  return { ...converted, ...blob, name, original };
}

/** An image's size for the model, which needs the scale to make sense of coordinates. */
export function describeImage({ name, width, height, original }: PreparedImage): string {
  const scaled = width === original.width && height === original.height ? '' : `, shown at ${width} × ${height}`;
  return `${name}: an image of ${original.width} × ${original.height} pixels${scaled}.`;
}

function formatOf(bytes: Uint8Array): Format | undefined {
  const start = asBuffer(bytes).toString('latin1', 0, 32);
  const format = signatures.find(([, signature]) => signature.test(start))?.[0];
  // A text may start like a GIF, but has no NUL.
  return format && bytes.includes(0) ? format : undefined;
}

function headerOf(bytes: Uint8Array): ReturnType<typeof imageSize> | undefined {
  try {
    const header = imageSize(bytes);
    return header.width > 0 && header.height > 0 ? header : undefined;
  } catch {
    return undefined;
  }
}

/** Exif data may say where a photo was taken, or that it must be turned. Encoding it again leaves that behind. */
function hasExif(bytes: Uint8Array): boolean {
  return ['Exif\0\0', 'eXIf'].some((mark) => asBuffer(bytes).includes(mark, 0, 'latin1'));
}

/** Each image has a thread of its own, since WebAssembly never gives memory back, and a damaged image leaves it unusable. */
function convert(conversion: Conversion): Promise<ConvertedImage | undefined> {
  return conversions.add(async () => {
    const thread = startThread<ImageService>(__dirname, 'image-worker', {});
    try {
      return await thread.remote.convert(conversion);
    } finally {
      await thread.stop();
    }
  });
}
