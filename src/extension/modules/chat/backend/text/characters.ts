import { decode, INVALID, tryEncode, unitSize } from './encoding';
import type { TextFile } from './lines';

/** Where a file's characters lie in its bytes. Every line ending counts as one LF. */
export interface CharacterMap {
  /** The offset in the body for each position in the text and for its end; -1 inside a character. */
  readonly offsets: Int32Array;
  /** The characters that encoding would not give back as they are: invalid bytes and duplicate mappings. */
  readonly irregular: ReadonlySet<string>;
}

interface Character {
  readonly text: string;
  readonly size: number;
}

const MAX_CHARACTER_BYTES = 4;

/** Maps `text`, which is the file's decoded body, to its bytes. */
export function mapCharacters(file: TextFile, text: string): CharacterMap {
  const unit = unitSize(file.encoding);
  const reader = new CharacterReader(file);
  const offsets = new Int32Array(text.length + 1).fill(-1);
  let position = 0;
  for (let index = 0, at = 0; index < text.length;) {
    offsets[position] = at;
    const code = text.codePointAt(index) ?? 0;
    if (code === 0x0d && text[index + 1] === '\n') {
      position += 1;
      index += 2;
      at += 2 * unit;
      continue;
    }
    const character = unit === 1 && code >= 0x80 ? reader.read(at, code === 0xfffd) : undefined;
    const length = character?.text.length ?? (code > 0xffff ? 2 : 1);
    position += length;
    index += length;
    at += character?.size ?? length * unit;
  }
  offsets[position] = file.body.length;
  return { offsets: offsets.subarray(0, position + 1), irregular: reader.irregular };
}

/** Finds a character's length by asking the decoder, so that it needs no rules of its own for each encoding. */
class CharacterReader {
  readonly irregular = new Set([INVALID]);
  private readonly known = new Map<number, Character>();
  /** UTF-8 and GB18030 can hold a U+FFFD that stands for nothing but itself. */
  private readonly literal: Buffer;

  constructor(private readonly file: TextFile) {
    this.literal = Buffer.from(file.encoding === 'utf-8' ? 'efbfbd' : '8431a437', 'hex');
  }

  read(at: number, invalid: boolean): Character {
    const longest = Math.min(MAX_CHARACTER_BYTES, this.file.body.length - at);
    let character = this.decodeAt(at, 1);
    if (!invalid) {
      while (character.text.startsWith(INVALID) && character.size < longest) {
        character = this.decodeAt(at, character.size + 1);
      }
      return character;
    }
    if (this.literal.every((byte, index) => this.file.body[at + index] === byte)) {
      const literal = this.decodeAt(at, this.literal.length);
      if (literal.text === INVALID) return literal;
    }
    // In UTF-8, one U+FFFD stands for all the bytes of a sequence that was cut short.
    while (character.size < longest) {
      const longer = this.decodeAt(at, character.size + 1);
      if (longer.text !== INVALID) break;
      character = longer;
    }
    return character;
  }

  private decodeAt(at: number, size: number): Character {
    const { body, encoding } = this.file;
    const key = body.readIntBE(at, size);
    const known = this.known.get(key);
    if (known?.size === size) return known;
    const bytes = body.subarray(at, at + size);
    const character = { text: decode(bytes, encoding), size };
    if (!character.text.includes(INVALID) && !tryEncode(character.text, encoding)?.equals(bytes)) {
      this.irregular.add(character.text);
    }
    this.known.set(key, character);
    return character;
  }
}
