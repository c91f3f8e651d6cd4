/* How text is cut into terms. FTS4's own tokenizer only ever sees the result, so the index and a query always agree. */
/** A term, and the characters `[start, end)` of the text that it stands for. */
export interface Token {
  readonly term: string;
  readonly start: number;
  readonly end: number;
}

/** A word or an identifier, an emoji, or one character of a script that is written without spaces. */
export interface Word extends Token {
  /** `getUserName` and `get_user_name` have three. */
  readonly parts: readonly Token[];
  /** It ends in signs that make it another word, as `C++` and `C#` do. */
  readonly signed: boolean;
}

const TERM_CHARACTERS = 64;

const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{scx=${script}}`)
  .join('');
const LETTER = `(?:[a-zA-Z0-9]|(?![${UNSPACED}])[\\p{L}\\p{N}]|\\p{M})`;
/** Marks, the vowels and finals of decomposed Hangul, and the voicing signs of half-width kana. */
const JOINING = '[\\p{M}\\u1160-\\u11ff\\uff9e\\uff9f]';
const WORD = new RegExp(
  `(?!\\p{M})(${LETTER}{1,200}(?:_+${LETTER}{1,200}){0,50})((?:\\+\\+|#)(?![\\p{L}+#]))?` +
    `|[\\p{L}\\p{N}\\p{Extended_Pictographic}\\p{Regional_Indicator}]${JOINING}{0,8}`,
  'gu',
);
const PLAIN_WORD = /^[A-Z]?[a-z0-9]*$/;
const PART_BOUNDARY = /(?<=[\p{Ll}\p{N}]\p{M}*)(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|_+/u;
const SIGN_RUN = /[\p{P}\p{S}]{1,32}/gu;
const UNSPACED_START = new RegExp(`^[${UNSPACED}]`, 'u');
/** A run between ASCII spaces that is too long for a term, or has a sign of an identifier or more than ASCII. */
const UNPLAIN_RUN = new RegExp(
  `(?<![^\\t-\\r ])(?=[!-~]{${TERM_CHARACTERS + 1}}|[!-~]*?(?:[^\\t-\\r -~]|[_+#]|[a-zA-Z0-9][A-Z]))([^\\t-\\r ]+)`,
);

/** Accents, Hebrew and Arabic vowel points, and variation selectors. Other marks are letters to those who write them. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0670|\u0640|[\ufe00-\ufe0f]/g;
/** The letters that Unicode does not decompose, but people type without their stroke. */
const PLAIN_LETTERS = new Map(
  Object.entries({ ß: 'ss', ς: 'σ', ı: 'i', ø: 'o', ł: 'l', đ: 'd', æ: 'ae', œ: 'oe', ħ: 'h' }),
);

/** Keeps a phrase from matching across two sequences. No text gives this term. */
const GAP = ' \ue000 ';

/** The words of a text, in order. */
export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  for (const match of text.matchAll(WORD)) {
    const [all, start] = [match[0], match.index];
    const end = start + all.length;
    if (all.length <= TERM_CHARACTERS && PLAIN_WORD.test(all)) {
      const term = all.toLowerCase();
      words.push({ term, start, end, parts: [{ term, start, end }], signed: false });
      continue;
    }
    const [, name = all, signs = ''] = match;
    const term = termOf(name.replaceAll('_', '') + signs);
    if (term !== '') words.push({ term, start, end, parts: partsOf(name, start), signed: signs !== '' });
  }
  return words;
}

/** Each run of punctuation and symbols in a text, with a token for each of its characters. */
export function signRunsOf(text: string): Token[][] {
  return Array.from(text.matchAll(SIGN_RUN), ({ 0: run, index }) => {
    let end = index;
    return Array.from(run, (sign) => {
      end += sign.length;
      return { term: widened(sign), start: end - sign.length, end };
    });
  });
}

/** The terms of each different run that `signRunsOf` finds. */
function signTermsOf(text: string): string[][] {
  return Array.from(new Set(text.match(SIGN_RUN)), (run) => Array.from(widened(run)));
}

/**
 * Cuts a text into plain stretches, at the even indices, and the runs between them. FTS4's own tokenizer makes the same
 * terms of a plain stretch as `wordsOf`, which is far slower.
 */
function splitAtUnplain(text: string): string[] {
  return text.split(UNPLAIN_RUN);
}

/** Tells whether a term is of a script in which nothing marks where a word ends. */
export function isUnspaced(term: string): boolean {
  return UNSPACED_START.test(term);
}

/** A text without the differences of case, accent and width that a search ignores. */
export function foldText(text: string): string {
  if (!/[^ -~\s]/.test(text)) return text.toLowerCase();
  const bare = text.normalize('NFKD').toLowerCase().replace(OPTIONAL_MARKS, '');
  return bare.replace(/[^ -~]/g, (letter) => PLAIN_LETTERS.get(letter) ?? letter).normalize('NFC');
}

function partsOf(name: string, offset: number): Token[] {
  let end = 0;
  return name
    .split(PART_BOUNDARY)
    .map((part) => {
      const start = name.indexOf(part, end);
      end = start + part.length;
      return { term: termOf(part), start: offset + start, end: offset + end };
    })
    .filter(({ term }) => term !== '');
}

function termOf(word: string): string {
  if (word.length <= TERM_CHARACTERS && /^[a-zA-Z0-9]*$/.test(word)) return word.toLowerCase();
  return widened(Array.from(foldText(word).replaceAll(' ', '')).slice(0, TERM_CHARACTERS).join(''));
}

/** FTS4 splits at ASCII punctuation and reads it as syntax, but takes its full-width twin for a letter. */
function widened(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, (sign) => String.fromCharCode(sign.charCodeAt(0) + 0xfee0));
}

/**
 * What the index holds for a text: its words in their parts and, if that differs, again whole, so that a phrase matches
 * however it spells an identifier; then every run of punctuation, once each.
 */
export function indexedTerms(text: string): string {
  let parts = '';
  let wholes = '';
  for (const [index, piece] of splitAtUnplain(text).entries()) {
    const words = index % 2 === 0 ? undefined : wordsOf(piece);
    parts += words ? joined(words.flatMap((word) => word.parts)) : piece;
    wholes += words ? joined(words) : piece;
  }
  const signs = signTermsOf(text).map((terms) => terms.join(' '));
  return [...(parts === wholes ? [parts] : [parts, wholes]), ...signs].join(GAP);
}

/** A text's indexed terms as FTS4's tokenizer leaves them, with one space before and after each. */
export function tokenizedTerms(text: string): string {
  return ` ${indexedTerms(text)} `
    .replace(/[^a-zA-Z0-9\u0080-\uffff]+/g, ' ')
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

/** What to look for in `tokenizedTerms` to find a phrase that `phrasesOf` gave. */
export function tokenizedPhrase(phrase: string): string {
  return phrase.endsWith('*') ? ` ${phrase.slice(0, -1)}` : ` ${phrase} `;
}

function joined(tokens: readonly Token[]): string {
  return tokens.map(({ term }) => term).join(' ');
}
