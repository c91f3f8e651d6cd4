/**
 * Guesses a legacy encoding. chardet needs a few sentences to be right, and a source file often has just one word that
 * is not ASCII. So each candidate is first rated by how much of the sample looks like ordinary writing in it, and
 * chardet's statistics decide between those that fit about equally well.
 */
import { analyse } from 'chardet';
import { decode, INVALID } from './encoding';

interface Candidate {
  readonly encoding: string;
  /** chardet's other names for it. */
  readonly names: readonly string[];
  /** How many of the sample's non-ASCII bytes are not ordinary writing in this encoding. */
  readonly misfits: (sample: Buffer) => number;
}

/** A candidate must explain this share of the non-ASCII bytes. */
const MIN_FIT = 0.5;
/** Below this, out of 100, chardet's confidence says nothing. */
const MIN_CONFIDENCE = 20;
/** What full confidence is worth, next to 1 for a perfect fit. */
const CONFIDENCE_WEIGHT = 0.3;
/** chardet rates the language, ASCII words included, so it counts only for a reading that differs from the Western. */
const MIN_OWN_CHARACTERS = 2;
/** Close calls go to the commonest legacy encoding. */
const WESTERN = 'windows-1252';
const WESTERN_BONUS = 0.04;

const LATIN = anyOf(
  // Accented letters next to plain ones.
  /(?<=[a-z])\p{Ll}{1,4}|(?<=[A-Z])\p{L}{1,3}|(?<!\P{ASCII})\p{L}{1,3}(?=[A-Za-z])/u,
  // Words with no plain letter.
  /(?<![\p{L}\P{ASCII}])(?:\p{Ll}|[äöüßÄÖÜåæøéèàçñ]+)(?![\p{L}\P{ASCII}])/u,
  // Typography.
  /(?<!\P{ASCII})[\xa0‘’“”„–—…•€£¥©®™°±×µ§«»¿¡·²½]{1,2}(?!\P{ASCII})/u,
);

const SHIFT_JIS = anyOf(
  /(?:[\x81-\x84\x87-\x9f][\x40-\x7e\x80-\xfc]){2,}/u,
  // One character with an ASCII second byte may as well be a curly quote before a letter, unless it is katakana.
  /[\x81-\x98][\x80-\xfc]|\x83[\x40-\x7e]/u,
  // Or unless that byte is a backslash that escapes nothing.
  /[\x88-\x98]\\(?![a-z])/u,
);

/** A run that is long for Chinese, spaces between words, or two of the commonest syllables in a row. */
const KOREAN = anyOf(
  /[가-힣]{5}|[가-힣] [가-힣]/u,
  /[가값개객검결경계고과글기녕능니다대데도동드러력로록료류름리만메명목문번변보부사삭상색생서설성세소수스시실안어에오요용을의이인일입자작장저전정제조종주지처초출코크터테트파하한함합해호화확회]{2}/u,
);

/** Nearly any bytes are Thai letters, but a mark follows a consonant, and a leading vowel comes before one. */
const MISPLACED_THAI = /(?<![ก-ฮ]\p{Mn}?)\p{Mn}|[เ-ไ](?![ก-ฮ])/gu;

/** In order of preference. */
const CANDIDATES: readonly Candidate[] = [
  singleByte(WESTERN, ['iso-8859-1'], LATIN, /[ÿþƒ]|[”•—]\\(?![a-z"'])/g),
  doubleByte('shift_jis', SHIFT_JIS),
  doubleByte('euc-jp', /(?:[\xa1-\xa5\xb0-\xcf][\xa1-\xfe])+/g, /[ぁ-ヶ]/),
  doubleByte('euc-kr', /(?:[\xa1\xb0-\xc8][\xa1-\xfe])+/g, KOREAN),
  doubleByte('gb18030', /(?:[\xa1\xa3\xb0-\xd7][\xa1-\xfe])+/g),
  doubleByte('big5', /(?:[\xa1\xa4-\xc6][\x40-\x7e\xa1-\xfe]){2,}/g),
  singleByte('windows-1251', [], wordsOf('А-ЯЁІЇЄ', 'а-яёіїєґ')),
  singleByte('koi8-r', [], wordsOf('А-ЯЁ', 'а-яё')),
  singleByte('windows-1250', ['iso-8859-2'], LATIN, /[˙ţ]/g),
  singleByte('iso-8859-2', [], LATIN, /[˙ţ]/g),
  singleByte('windows-1254', ['iso-8859-9'], LATIN, /ÿ/g),
  singleByte('windows-1253', ['iso-8859-7'], wordsOf('Ά-Ω', 'ά-ώ')),
  singleByte('windows-1255', ['iso-8859-8'], wordsOf('', 'א-ת')),
  singleByte('windows-1256', [], wordsOf('', '،-ي')),
  singleByte('windows-874', [], wordsOf('', '\u0e01-\u0e4d'), MISPLACED_THAI),
  singleByte('iso-8859-5', [], wordsOf('А-ЯЁ', 'а-яё')),
  singleByte('cp866', [], wordsOf('А-ЯЁ', 'а-яё')),
];

/** Guesses which legacy encoding a sample is in; undefined if it looks like none. */
export function guessLegacyEncoding(sample: Buffer): string | undefined {
  const total = countBeyondAscii(sample.toString('latin1'));
  const confidences = new Map(analyse(sample).map(({ name, confidence }) => [name.toLowerCase(), confidence]));
  const western = new Set(decode(sample, WESTERN));
  let best: { encoding?: string; score: number } = { score: MIN_FIT };
  // One byte is no evidence for anything but the commonest encoding, or a character whose second byte is ASCII.
  for (const { encoding, names, misfits } of total > 1 ? CANDIDATES : CANDIDATES.slice(0, 2)) {
    const text = decode(sample, encoding);
    const ownCharacters = [...new Set(text)].filter((character) => !western.has(character)).length;
    const standsOut = encoding === WESTERN || ownCharacters >= MIN_OWN_CHARACTERS;
    const confidence = standsOut ? Math.max(...[encoding, ...names].map((name) => confidences.get(name) ?? 0)) : 0;
    const invalid = text.split(INVALID).length - 1;
    const score =
      1 -
      (misfits(sample) + invalid) / total +
      (confidence < MIN_CONFIDENCE ? 0 : (CONFIDENCE_WEIGHT * confidence) / 100) +
      (encoding === WESTERN ? WESTERN_BONUS : 0);
    if (score > best.score) best = { encoding, score };
  }
  return best.encoding ?? readableJapanese(sample);
}

/** Half-width katakana shares its bytes with everyday Chinese, so it counts only when nothing else fits. */
function readableJapanese(sample: Buffer): string | undefined {
  const text = decode(sample, 'shift_jis');
  return /[ｦ-ﾟ]{3}/.test(text) && !text.includes(INVALID) ? 'shift_jis' : undefined;
}

/** `ordinary` and `unlikely` are matched against the decoded text. */
function singleByte(encoding: string, names: string[], ordinary: RegExp, unlikely?: RegExp): Candidate {
  const misfits = (sample: Buffer): number => {
    const text = decode(sample, encoding);
    return countBeyondAscii((unlikely ? text.replace(unlikely, INVALID) : text).replace(ordinary, ''));
  };
  return { encoding, names, misfits };
}

/** `common` matches the bytes of everyday characters. `telltale` sets the language apart from those that share them. */
function doubleByte(encoding: string, common: RegExp, telltale?: RegExp): Candidate {
  const misfits = (sample: Buffer): number => {
    const raw = sample.toString('latin1');
    return countBeyondAscii(
      telltale && decode(sample, encoding).search(telltale) === -1 ? raw : raw.replace(common, ''),
    );
  };
  return { encoding, names: [], misfits };
}

/**
 * Whole words in one alphabet, in lower case after the first letter. A short word counts only next to another, and one
 * in capitals only before one that is not.
 */
function wordsOf(upper: string, lower: string): RegExp {
  const first = `[${upper}${lower}]`;
  const word = `${first}[${lower}]{2,}|${first}[${lower}]?(?= ${first})|(?<=${first} )[${lower}]+`;
  const capitals = `[${upper}]{3,}(?=[:!,]? ${first}[${lower}]{2})`;
  return new RegExp(`(?<!\\p{L})(?:${word}|${capitals})(?!\\p{L})`, 'gu');
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join('|'), 'gu');
}

function countBeyondAscii(text: string): number {
  return text.replace(/\p{ASCII}+/gu, '').length;
}
