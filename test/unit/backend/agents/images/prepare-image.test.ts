import assert from 'node:assert/strict';
import { isImage, prepareImage } from '../../../../../src/extension/modules/chat/backend/agents/images/prepare-image';
import { limits } from '../../../../../src/shared/limits';
import { decoded, drawn, heic, noisy, photo, png } from '../../../../support/images';

describe('preparing an image', () => {
  it('leaves a small PNG as it is, whatever its name', async () => {
    const { bytes, mediaType, width, height } = await prepareImage(png(), 'photo.jpg');
    assert.deepEqual([Buffer.from(bytes), mediaType, width, height], [png(), 'image/png', 40, 30]);
  });

  it('scales a retina screenshot down, and keeps it a PNG', async () => {
    const image = await prepareImage(png(0, 3456, 2234), 'Screenshot.png');
    const { width, height } = decoded(image.bytes);
    assert.deepEqual([image.mediaType, width, height, image.width], ['image/png', 2000, 1293, 2000]);
  });

  it("brings a phone's photo upright and within the limits, without its Exif data", async () => {
    const image = await prepareImage(photo(noisy(2400, 1800), 6), 'IMG_0001.JPG');
    assert.ok(image.bytes.length <= limits.image.bytes && image.height <= limits.image.side);
    assert.deepEqual(
      [image.original, (image.width / image.height).toFixed(2)],
      [{ width: 1800, height: 2400 }, '0.75'],
    );
    assert.ok(!Buffer.from(image.bytes).includes('Exif'));
  });

  it('turns and mirrors a photo in each of the ways that Exif has', async () => {
    // Red at the start of the first row, and green at its end.
    const sensor = drawn(64, 32, (x, y) => (y >= 16 ? [0, 0, 0] : x < 32 ? [255, 0, 0] : [0, 255, 0]));
    const corners = [];
    for (let orientation = 1; orientation <= 8; orientation++) {
      const { width, height, at } = decoded((await prepareImage(photo(sensor, orientation), 'a.jpg')).bytes);
      const clockwise = [at(2, 2), at(width - 3, 2), at(width - 3, height - 3), at(2, height - 3)];
      corners.push(clockwise.map(([red, green]) => (red > 128 ? 'R' : green > 128 ? 'G' : '.')).join(''));
    }
    assert.deepEqual(corners, ['RG..', 'GR..', '..RG', '..GR', 'R..G', '.RG.', '.GR.', 'G..R']);
  });

  it('makes a PNG of a WebP or a GIF, which not every server reads', async () => {
    const gif = Buffer.from('R0lGODlhAQABAIAAAP///wAAACwAAAAAAQABAAACAkQBADs=', 'base64');
    for (const bytes of [drawn(8, 8, () => [1, 2, 3]).get_bytes_webp(), gif])
      assert.equal((await prepareImage(bytes, 'a')).mediaType, 'image/png');
  });

  it('puts a dark drawing on white, and a light one on dark grey', async () => {
    for (const [ink, ground] of [
      [0, 255],
      [255, 48],
    ]) {
      const icon = drawn(4, 4, (x) => (x < 2 ? [ink, ink, ink] : [0, 0, 0, 0]));
      const { at } = decoded((await prepareImage(icon.get_bytes(), 'icon.png')).bytes);
      assert.deepEqual(
        [at(0, 0), at(3, 0)],
        [
          [ink, ink, ink, 255],
          [ground, ground, ground, 255],
        ],
      );
    }
  });

  it('keeps a line of one pixel', async () => {
    const { width, height } = await prepareImage(png(0, 9000, 1), 'line.png');
    assert.deepEqual([width, height], [2000, 1]);
  });

  const bomb = png();
  bomb.writeUInt32BE(50_000, 16);
  bomb.writeUInt32BE(50_000, 20);
  const refused: [what: string, bytes: () => Uint8Array, why: RegExp][] = [
    ['a HEIC', () => heic, /^a is in the HEIC format.* Convert it to a JPEG or a PNG\.$/],
    ['a PNG that is cut short', () => noisy(50, 50).get_bytes().subarray(0, 2000), /damaged PNG.*Save it again/],
    ['a JPEG that is only its start', () => photo(noisy(8, 8), 1).subarray(0, 30), /damaged JPEG/],
    ['too many pixels', () => bomb, /50000 × 50000 pixels, and the limit is 65 megapixels\. Scale it down/],
    ['too many bytes', () => Buffer.concat([png(), Buffer.alloc(limits.image.fileBytes)]), /is over 32(\.0)? MB/],
    ['a text', () => Buffer.from('<svg/>'), /is not an image/],
  ];
  for (const [what, bytes, message] of refused)
    it(`refuses ${what}, with the next step`, () =>
      assert.rejects(prepareImage(bytes(), 'a'), { code: 'invalid', message }));

  it('takes no text for an image because of its first letters', () => {
    assert.deepEqual(
      ['GIF89a is a format', 'BMW', ''].map((text) => isImage(Buffer.from(text))),
      [false, false, false],
    );
  });
});
