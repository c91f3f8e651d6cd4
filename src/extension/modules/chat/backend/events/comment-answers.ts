/*
 * Finds the answer to each comment in an agent's reply. The agent is asked to start each with "Comment 3:", which needs
 * no tool and so works for every engine. Models also bold, reorder, join and renumber the labels, or leave them out.
 */
import { limits } from '../../../../../shared/limits';

/** A comment that awaits its answer. `where` is `PATH`, `PATH:LINE` or `PATH:FROM-TO`. */
export interface AskedComment {
  readonly id: number;
  readonly where: string;
}

/** The text `[start, end)` of a reply, which opens an answer to the comments with these numbers. */
interface Label {
  readonly start: number;
  readonly end: number;
  readonly numbers: readonly number[];
}

interface Section {
  readonly numbers: readonly number[];
  /** Its first line, with its label. */
  readonly heading: string;
  readonly text: string;
}

/** Only the end of a longer reply is read. */
const REPLY_CHARACTERS = 200_000;

const MARKS = String.raw`[ \t>#*_\x60|[(•+-]{0,12}`;
const AFTER_SENTENCE = String.raw`(?<=[.!?;:,。][*_\x60)"']{0,3} )[*_[(]{0,3}`;
const LEAD_IN = String.raw`(?:(?:and|re:?|for|on|about|regarding|as for|answer to|reply to|response to) ){0,2}[*_]{0,2}`;
const NUMBERS = String.raw`#?\d{1,6}(?:(?:,? and |, ?| ?& ?|[-–/])(?:comment )?#?\d{1,6}(?!\w)){0,50}`;
const NAMED = new RegExp(
  String.raw`(?:^${MARKS}(?:\d{1,3}[.)] ${MARKS})?|${AFTER_SENTENCE}|\b(?=comment #?\d{1,6}:))${LEAD_IN}comments? ?(${NUMBERS})(?![\d'’])`,
  'gimu',
);
/** An indented number belongs to a list inside an answer. */
const NUMBERED = new RegExp(
  String.raw`(?:^(?![ \t]{2})${MARKS}|${AFTER_SENTENCE})(?:[#C](\d{1,6})\b|(\d{1,6})(?=[*_]{0,2}(?:[.):\]][*_]{0,2}(?:\s|$)| [|–—-] )))`,
  'gmu',
);
const PLACE = String.raw`\x60?[^\s\x60]{1,300}:\d+(?:[-–]\d+)?\x60?`;
/** What is left of a label after its number: marks, and the place that the message gave with it. */
const LABEL_END = new RegExp(
  String.raw`^[*_\])]{0,4}(?:,? (?:on |[-–—] )?\(?${PLACE}\)?(?=[*_]{0,2}(?:[:\n]| [-–—] )))?(?:[*_]{0,2} ?[:.,)|–—-])?(?:[*_]{1,2}(?=\s))?`,
  'u',
);

/**
 * The answers in a reply, by comment. Before the turn's last reply only "Comment 3" counts as a label, since a numbered
 * list there is most likely a plan.
 */
export function answersIn(whole: string, asked: readonly AskedComment[], isLast: boolean): Map<number, string> {
  const reply = whole.slice(-REPLY_CHARACTERS);
  const prose = withoutCode(reply);
  const named = sectionsOf(reply, labelsIn(prose, NAMED));
  if (named.length > 0) return assign(named, asked, { isNamed: true });
  if (!isLast) return new Map();
  const [only] = asked;
  if (only && asked.length === 1) return new Map([[only.id, clippedAnswer(reply)]]);
  const numbered = assign(sectionsOf(reply, labelsIn(prose, NUMBERED)), asked, { isNamed: false });
  return numbered.size > 0 ? numbered : byPlace(reply, prose, asked);
}

/** An answer as a thread keeps it. The chat has all of it. */
export function clippedAnswer(text: string): string {
  const [trimmed, most] = [text.trim(), limits.comments.answerCharacters];
  return trimmed.length <= most ? trimmed : `${trimmed.slice(0, most).replace(/\p{Surrogate}$/u, '')}…`;
}

/** The reply with its fenced code blanked out, so that every position stays the same. */
function withoutCode(reply: string): string {
  let isInside = false;
  const lines = reply.split('\n').map((line) => {
    const isFence = /^\s*(?:```|~~~)/.test(line);
    if (isFence) isInside = !isInside;
    return isFence || isInside ? ' '.repeat(line.length) : line;
  });
  return lines.join('\n');
}

function labelsIn(prose: string, pattern: RegExp): Label[] {
  return [...prose.matchAll(pattern)].map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    numbers: numbersIn(match[1] ?? match[2] ?? ''),
  }));
}

/** "1, 3-5" is 1, 3, 4 and 5. */
function numbersIn(list: string): number[] {
  return [...list.matchAll(/(\d+)(?:[-–]#?(\d+))?/g)].flatMap(([, first, last = first]) => {
    const length = Math.min(Math.max(1, Number(last) - Number(first) + 1), limits.comments.open);
    return Array.from({ length }, (_, index) => Number(first) + index);
  });
}

function sectionsOf(reply: string, labels: readonly Label[]): Section[] {
  return labels.map(({ start, end, numbers }, index) => {
    const stop = labels[index + 1]?.start;
    const [all, rest] = [reply.slice(start, stop), reply.slice(end, stop)];
    const text = rest.replace(LABEL_END, '');
    // In "Comment 2 is wrong", or in a bold heading that goes on, the label is a part of what is said.
    const isPartOfText = (text === rest && /^ \p{Ll}/u.test(rest)) || hasOpenBold(text);
    const said = (isPartOfText ? all.replace(/^[\s>#|•+-]+/, '') : text).trim();
    return { numbers, heading: firstLine(all), text: said.replace(/(?: \||\n-{3,})$/, '') };
  });
}

function firstLine(text: string): string {
  return text.trimStart().split('\n', 1).join('');
}

function hasOpenBold(text: string): boolean {
  return firstLine(text).split('**').length % 2 === 0;
}

function assign(
  sections: readonly Section[],
  asked: readonly AskedComment[],
  { isNamed }: { readonly isNamed: boolean },
): Map<number, string> {
  const ids = asked.map(({ id }) => id);
  const numbers = [...new Set(sections.flatMap((section) => section.numbers))];
  const isAsAsked = numbers.every((number) => ids.includes(number));
  // A model may count from 1 again. A plain list of another length is about something else.
  const isRenumbered =
    !isAsAsked && numbers.every((number) => number <= ids.length) && (isNamed || numbers.length === ids.length);
  // A list in the model's own order is told apart by the places that it names.
  const places = sections.map(({ heading }) => commentNamedIn(heading, asked, { byFile: !isNamed || isRenumbered }));
  const isByPlace = !places.includes(undefined) && new Set(places).size === sections.length;
  if (!isNamed && !isByPlace && !isAsAsked && !isRenumbered) return new Map();
  return gathered(
    sections.flatMap(({ numbers: own, text }, index) => {
      const meant = isByPlace && own.length === 1 ? [places[index]] : own.map((n) => (isRenumbered ? ids[n - 1] : n));
      return meant.flatMap((id) => (id !== undefined && ids.includes(id) ? { id, text } : []));
    }),
  );
}

/** For a reply without numbers: each paragraph or item that names one comment's place answers that comment. */
function byPlace(reply: string, prose: string, asked: readonly AskedComment[]): Map<number, string> {
  const starts = [...prose.matchAll(/(?<=^|\n\n)\S|(?<=\n)[-*•] /g)].map(({ index }) => index);
  return gathered(
    starts.flatMap((start, index) => {
      const text = reply.slice(start, starts[index + 1]).replace(/^[-*•] /, '');
      const id = commentNamedIn(firstLine(text), asked, { byFile: true });
      return id === undefined ? [] : { id, text: text.trim() };
    }),
  );
}

/** The one comment whose file and line a text names; or, `byFile`, the one whose file it names. */
function commentNamedIn(
  text: string,
  asked: readonly AskedComment[],
  { byFile }: { readonly byFile: boolean },
): number | undefined {
  const words = new Set(text.split(/[\s`*()[\],;"'/|]+/).map((word) => word.replace(/(?:[-–]\d+)?[.:]?$/, '')));
  const places = asked.map(({ id, where }) => ({ id, place: where.replace(/^.*\//, '').replace(/(:\d+)-\d+$/, '$1') }));
  const fileOf = (place: string): string => place.replace(/:\d+$/, '');
  const files = new Set([...words].map(fileOf));
  const exact = places.filter(({ place }) => place !== fileOf(place) && words.has(place));
  const found = exact.length > 0 || !byFile ? exact : places.filter(({ place }) => files.has(fileOf(place)));
  return found.length === 1 ? found[0]?.id : undefined;
}

function gathered(parts: readonly { readonly id: number; readonly text: string }[]): Map<number, string> {
  const texts = new Map<number, string>();
  for (const { id, text } of parts)
    if (text !== '') texts.set(id, texts.has(id) ? `${texts.get(id)}\n\n${text}` : text);
  return new Map([...texts].map(([id, text]) => [id, clippedAnswer(text)]));
}
