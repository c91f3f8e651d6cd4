import { createCipheriv } from 'node:crypto';
import { PhotonImage } from '@silvia-odwyer/photon-node';
import type { SeenRequest } from './model-server';

export type Colour = readonly [red: number, green: number, blue: number, opacity?: number];

/** An image whose pixels `paint` gives. Its `get_bytes` is a PNG. */
export function drawn(width: number, height: number, paint: (x: number, y: number) => Colour) {
  const data = new Uint8Array(width * height * 4).fill(255);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) data.set(paint(x, y), (y * width + x) * 4);
  return new PhotonImage(data, width, height);
}

/** A small PNG of one colour, which differs for each `shade`. */
export const png = (shade = 0, width = 40, height = 30) =>
  Buffer.from(drawn(width, height, () => [shade, 90, 200]).get_bytes());

/** Opaque noise, which compresses worse than any photo. */
export function noisy(width: number, height: number) {
  const data = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(
    Buffer.alloc(width * height * 4),
  );
  for (let index = 3; index < data.length; index += 4) data[index] = 255;
  return new PhotonImage(data, width, height);
}

/** A JPEG as a phone writes it: the sensor's pixels, and Exif data that says how to turn them. */
export function photo(image: PhotonImage, orientation: number) {
  const jpeg = image.get_bytes_jpeg(90);
  const exif = `ffe10022 457869660000 4d4d002a00000008 0001 0112000300000001 000${orientation}0000 00000000`;
  return Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif.replaceAll(' ', ''), 'hex'), jpeg.subarray(2)]);
}

/** How an iPhone's photo starts. */
export const heic = Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic\0\0\0\0', 'latin1');

/** An image's size, and its pixels by their places. */
export function decoded(bytes: Uint8Array) {
  const image = PhotonImage.new_from_byteslice(bytes);
  const [width, height, data] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
  const at = (x: number, y: number) => [...data.subarray((y * width + x) * 4, (y * width + x + 1) * 4)];
  return { width, height, at };
}

/** The PNGs and JPEGs in a request, in any protocol. */
export function imagesIn({ body }: Pick<SeenRequest, 'body'>) {
  return (JSON.stringify(body).match(/(?<=[",])(iVBORw0KGgo|\/9j\/)[^"]+/g) ?? []).map((data) =>
    Buffer.from(data, 'base64'),
  );
}

/** Bytes as a file of `makeFolder`. */
export const binary = (bytes: Buffer) => ({ hex: bytes.toString('hex') });
