import { decodeText } from './decode';
import { bomOf, configuredFormat, encode, withoutBom } from './encoding';
import { firstEnding, openText, withEnding } from './lines';
import { normalizeFor, decodeFile, encodeRevised } from './splice';
import { traceText } from './trace';

/** What the project's settings say about a file. */
export interface RewriteOptions {
  readonly encoding?: string;
  /** Used only where the file has no line ending to follow. */
  readonly lineEnding?: '\n' | '\r\n';
}

/** Gives a file a whole new text, keeping its encoding, its BOM, each line's ending and every unchanged byte. */
export function rewriteText(original: Uint8Array | undefined, text: string, options: RewriteOptions = {}): Uint8Array {
  const file = original?.length ? openText(original, options.encoding) : undefined;
  if (!file) return encodeNewFile(text, options);

  const source = decodeFile(file);
  const revised = normalizeFor(source, text);
  return encodeRevised(source, {
    text: revised,
    ending: options.lineEnding ?? firstEnding(text) ?? '\n',
    trace: (irregular) => traceText(source.text, revised, irregular),
  });
}

/** Makes `text` end in a newline if and only if the original does, unless either is empty or the original is binary. */
export function withFinalNewlineOf(original: Uint8Array, text: string, encoding?: string): string {
  const before = decodeText(original, encoding);
  if (!before || !text || endsInNewline(before) === endsInNewline(text)) return text;
  if (endsInNewline(before)) return text + (firstEnding(text) ?? '\n');
  const trimmed = text.slice(0, text.endsWith('\r\n') ? -2 : -1);
  // Blank lines at the end are content, and they can't be written without a final newline.
  return trimmed === '' || endsInNewline(trimmed) ? text : trimmed;
}

function encodeNewFile(text: string, { encoding = 'utf-8', lineEnding }: RewriteOptions): Buffer {
  const format = configuredFormat(encoding);
  if (text === '') return Buffer.alloc(0);
  const body = format.bom ? withoutBom(text) : text;
  return Buffer.concat([bomOf(format), encode(lineEnding ? withEnding(body, lineEnding) : body, format.encoding)]);
}

function endsInNewline(text: string): boolean {
  return text.endsWith('\n') || text.endsWith('\r');
}
