/* The worker thread that decodes, scales and encodes one image. Nothing else loads the image library. */
import { PhotonImage, resize, SamplingFilter } from '@silvia-odwyer/photon-node';
import { limits } from '../../../../../../shared/limits';
import type { PreparedImage } from '../../events/messages';
import { serveThread } from '../../system/worker-thread';

/** What to make of an image. */
export interface Conversion {
  readonly bytes: Uint8Array;
  /** At most 1. */
  readonly scale: number;
  /** Exif's, from 1 to 8. */
  readonly orientation: number;
  /** It is a JPEG, so a PNG of it would be larger and no sharper. */
  readonly isPhoto: boolean;
  /** The bytes will do as they are, if they decode and nothing in them is transparent. */
  readonly mayStay: boolean;
}

/** An image within `limits.image`. */
export type ConvertedImage = Pick<PreparedImage, 'bytes' | 'mediaType' | 'width' | 'height'>;

/** What the worker serves. */
export interface ImageService {
  /** Undefined if the image can't be decoded. */
  convert(conversion: Conversion): Promise<ConvertedImage | undefined>;
}

/** Four bytes a pixel, row by row: red, green, blue and opacity. */
interface Pixels {
  readonly data: Uint8Array;
  readonly width: number;
  readonly height: number;
}

const JPEG_QUALITIES = [85, 65];
const SHRINK_TO_FIT = 0.75;
const [WHITE, DARK_GREY] = [255, 48];
const LIGHT = 200;

function convert({ bytes, scale, orientation, isPhoto, mayStay }: Conversion): ConvertedImage | undefined {
  const decoded = decode(bytes);
  if (!decoded) return undefined;
  const pixels = upright(pixelsOf(scaled(decoded, scale)), orientation);
  const wasTransparent = makeOpaque(pixels.data);
  const { width, height } = pixels;
  if (mayStay && !wasTransparent) return { bytes, mediaType: isPhoto ? 'image/jpeg' : 'image/png', width, height };
  return encode(new PhotonImage(pixels.data, width, height), isPhoto);
}

function decode(bytes: Uint8Array): PhotonImage | undefined {
  try {
    return PhotonImage.new_from_byteslice(bytes);
  } catch {
    // The library panics, and gives no cause.
    return undefined;
  }
}

function scaled(image: PhotonImage, scale: number): PhotonImage {
  if (scale === 1) return image;
  const side = (length: number): number => Math.max(1, Math.round(length * scale));
  return resize(image, side(image.get_width()), side(image.get_height()), SamplingFilter.CatmullRom);
}

function pixelsOf(image: PhotonImage): Pixels {
  return { data: image.get_raw_pixels(), width: image.get_width(), height: image.get_height() };
}

/** Turns and mirrors pixels as an Exif orientation says. The library's own rotation resamples them, and pads the edges. */
function upright(pixels: Pixels, orientation: number): Pixels {
  if (orientation < 2 || orientation > 8) return pixels;
  const swapsAxes = orientation >= 5;
  const [reversesX, reversesY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const { width, height } = pixels;
  const from = new Uint32Array(pixels.data.buffer);
  const to = new Uint32Array(from.length);
  for (let index = 0; index < from.length; index++) {
    const [column, row] = [index % width, Math.floor(index / width)];
    const [x, y] = [reversesX ? width - 1 - column : column, reversesY ? height - 1 - row : row];
    to[swapsAxes ? x * height + y : y * width + x] = from[index] ?? 0;
  }
  return { data: new Uint8Array(to.buffer), width: swapsAxes ? height : width, height: swapsAxes ? width : height };
}

/**
 * Many servers ignore transparency, which leaves a dark drawing on black. So it is put on white, and a light one on dark
 * grey. Tells whether anything was transparent.
 */
function makeOpaque(data: Uint8Array): boolean {
  const at = (index: number): number => data[index] ?? 0;
  let [opacity, light] = [0, 0];
  for (let index = 0; index < data.length; index += 4) {
    opacity += at(index + 3);
    light += (at(index + 3) * (at(index) + at(index + 1) + at(index + 2))) / 3;
  }
  if (opacity === (data.length / 4) * 255) return false;
  const ground = light > opacity * LIGHT ? DARK_GREY : WHITE;
  for (let index = 0; index < data.length; index++) {
    const share = at(index | 3) / 255;
    data[index] = index % 4 === 3 ? 255 : Math.round(at(index) * share + ground * (1 - share));
  }
  return true;
}

/** A PNG keeps small text sharp, so it comes first. Quality is given up before size. */
function encode(image: PhotonImage, isPhoto: boolean): ConvertedImage {
  const size = { width: image.get_width(), height: image.get_height() };
  const png = isPhoto ? undefined : image.get_bytes();
  if (png && png.length <= limits.image.bytes) return { bytes: png, mediaType: 'image/png', ...size };
  for (const quality of JPEG_QUALITIES) {
    const bytes = image.get_bytes_jpeg(quality);
    if (bytes.length <= limits.image.bytes) return { bytes, mediaType: 'image/jpeg', ...size };
  }
  return encode(scaled(image, SHRINK_TO_FIT), true);
}

// The library prints the stack of each panic, which would end up in the user's terminal.
console.error = () => undefined;
serveThread({ convert });
