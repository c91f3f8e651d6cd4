import { GreenroomError } from '../model/errors';
import { BOM } from './encoding';
import { findReplacements, type Replacement, type TextEdit } from './find';
import { lineNumberAt, openText, withEnding } from './lines';
import { normalizeFor, decodeFile, encodeRevised } from './splice';
import { keepRun, traceText, type Origins } from './trace';

/** An edited file. */
export interface EditResult {
  readonly bytes: Uint8Array;
  readonly replacements: number;
  /** Of the first replacement, from 1. */
  readonly line: number;
}

/** Replaces `oldText` by `newText`, changing only the bytes in which they differ. Errors complete "Can't edit PATH: ". */
export function editText(bytes: Uint8Array, edit: TextEdit, encoding?: string): EditResult {
  const file = openText(bytes, encoding);
  if (!file) throw new GreenroomError('refused', 'it is a binary file, which can only be moved, deleted or replaced.');

  const source = decodeFile(file);
  // A U+FEFF within the text is a character like any other, which an edit may be meant to remove.
  const adapt = (text: string): string =>
    source.text.includes(BOM) ? withEnding(text, '\n') : normalizeFor(source, text);
  const [oldText, newText] = [adapt(edit.oldText), adapt(edit.newText)];
  if (oldText === '') {
    throw new GreenroomError('invalid', 'the text to replace is empty. Quote the lines next to the change.');
  }
  const replacements = findReplacements(source.text, { ...edit, oldText, newText });
  const text = replace(source.text, replacements);
  return {
    bytes: encodeRevised(source, {
      text,
      ending: '\n',
      trace: (irregular) => traceReplacements(source.text, replacements, text.length, irregular),
    }),
    replacements: replacements.length,
    line: lineNumberAt(source.text, replacements[0]?.start ?? 0),
  };
}

function replace(text: string, replacements: readonly Replacement[]): string {
  const pieces = replacements.map(
    (replacement, index) => text.slice(replacements[index - 1]?.end ?? 0, replacement.start) + replacement.text,
  );
  return pieces.join('') + text.slice(replacements.at(-1)?.end);
}

function traceReplacements(
  text: string,
  replacements: readonly Replacement[],
  length: number,
  irregular: ReadonlySet<string>,
): Origins {
  const origins = new Int32Array(length);
  const traces = new Map<string, Origins>();
  let [from, to] = [0, 0];
  for (const [index, { start, end, text: fresh }] of replacements.entries()) {
    keepRun(origins, from, to, start - from);
    to += start - from;
    // With the ending of the match's last line, lines are compared whole and each keeps its own ending.
    const ending = text[end] === '\n' && replacements[index + 1]?.start !== end ? '\n' : '';
    const old = text.slice(start, end) + ending;
    const key = `${old}\0${fresh}${ending}`;
    const trace = traces.get(key) ?? traceText(old, fresh + ending, irregular);
    traces.set(key, trace);
    for (const origin of trace) origins[to++] = origin === -1 ? -1 : start + origin;
    from = start + old.length;
  }
  keepRun(origins, from, to, text.length - from);
  return origins;
}
