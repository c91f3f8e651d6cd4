/* The ways in which a model damages a file without knowing it. The sure ones are refused, and the others are reported. */
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { parseAllDocuments } from 'yaml';
import { GreenroomError, messageOf, parseJson } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { counted, shortened } from '../../../../../../shared/wording';
import { lineNumberAt } from '../../text/text-file';
import { excerptOf } from '../excerpt';

/** A file's text before and after a call. */
export interface Revision {
  readonly path: string;
  /** Empty for a new file. */
  readonly before: string;
  readonly after: string;
}

/** What Greenroom puts beside or in place of a text that it shows. Each is a line of its own, or ends one. */
const NOTICES = [
  String.raw`… \[\d+ more characters\]`,
  String.raw`^\[Lines \d+–\d+ of \d+\..*\]`,
  String.raw`^\[Long lines are cut\..*\]`,
  String.raw`^\[\d+ characters are left out\..*\]`,
  String.raw`^\[Left out to save room\..*\]`,
  String.raw`^\[This is your staged version\..*\]`,
  String.raw`^\[It is empty\.\]`,
  String.raw`^(?:[-+] )?\[\d+ more lines\]`,
];
const NOTICE = new RegExp(`(?:${NOTICES.join('|')})$`, 'gm');

const COMMENT = /^\s*(\/\/|#|\/\*|\{\/\*|<!--|--|;|\(\*|\[?\.\.\. |…)/;
const ELLIPSIS = /\.\.\.|…/;
const LEFT_AS_IS = /\b(rest|remaining|remainder|existing|unchanged|same|omitted|previous|other|as before)\b/i;
const REST_IS_SAME = /\b(rest|remainder) of (the )?\w+.*\b(unchanged|same|omitted|as before|here)\b/i;

const JSON_NAME = /(\.(\w*json|jsonc|ipynb|webmanifest|code-workspace)|(^|\/)\.\w+rc)$/i;
const YAML_NAME = /\.ya?ml$/i;
/** So many lines before a cut, or characters of a cut line, tell that a text ends where the model's view of it did. */
const SEAM = { lines: 5, characters: 50 };
const QUOTED_CHARACTERS = 120;

/** Refuses a text that holds a notice of ours which `before` lacks. */
export function refuseNotices(verb: string, { path, before, after }: Revision): void {
  const notice = after.match(NOTICE)?.find((each) => !before.includes(each));
  if (notice === undefined) return;
  throw new GreenroomError(
    'refused',
    `Can't ${verb} ${path}: ${JSON.stringify(shortened(notice, QUOTED_CHARACTERS))} is Greenroom's note on what you ` +
      'were shown, and no part of the file. Use edit_file on just the text that is to change.',
  );
}

/** Refuses a rewrite that ends the file, or one of its lines, just where a read of `characters` cuts it. */
export function refuseCutText({ path, before, after }: Revision, characters: number): void {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const kept = new Set(fresh);
  const refuse = (lost: string): GreenroomError =>
    new GreenroomError(
      'refused',
      `Can't write ${path}: that would lose ${lost}, which a read of the file leaves out. Use edit_file on just the ` +
        'text that is to change, or delete the file first if you mean to drop the rest.',
    );

  const columns = Math.min(limits.lineCharacters, characters);
  const ends = new Set(fresh.filter((line) => line.length > columns / 2).map((line) => line.slice(-SEAM.characters)));
  const isCut = (line: string): boolean =>
    line.length > columns &&
    ends.has(line.slice(columns - SEAM.characters, columns)) &&
    (kept.has(line.slice(0, columns)) || !ends.has(line.slice(-SEAM.characters)));
  const cutLine = old.findIndex((line) => isCut(line) && !kept.has(line));
  if (cutLine !== -1) throw refuse(`the end of line ${cutLine + 1}`);

  const { to } = excerptOf(before, { characters }).lines;
  if (to >= old.length || fresh.length >= old.length) return;
  const shown = new Set(old.slice(0, to));
  const unshown = old.slice(to).filter((line) => !shown.has(line));
  const seam = old.slice(Math.max(0, to - SEAM.lines), to).join('\n');
  const lacksRest = unshown.length > 0 ? !unshown.some((line) => kept.has(line)) : fresh.length === to;
  if (lacksRest && fresh.join('\n').includes(seam)) throw refuse(`lines ${to + 1}–${old.length}`);
}

/** Says how many lines a rewrite took away, if it left the file shorter. */
export function shrinkage({ before, after }: Revision): string[] {
  const [was, is] = [linesOf(before).length, linesOf(after).length];
  return is < was ? [`It had ${counted(was, 'line')} and now has ${is}: ${was - is} fewer.`] : [];
}

/** Warns of a new comment such as "// ... rest unchanged ...", which a model writes in place of code that it means to keep. */
export function placeholderWarning({ before, after }: Revision): string[] {
  if (before === '') return [];
  const isPlaceholder = (line: string): boolean =>
    line.length <= QUOTED_CHARACTERS &&
    COMMENT.test(line) &&
    ((ELLIPSIS.test(line) && LEFT_AS_IS.test(line)) || REST_IS_SAME.test(line));
  const found = linesOf(after).find((line) => isPlaceholder(line) && !before.includes(line.trim()));
  if (found === undefined) return [];
  return [
    `Warning: ${JSON.stringify(found.trim())} looks like a placeholder. It was written as it stands, and nothing fills ` +
      'it in. If it stands for code, put that code back.',
  ];
}

/** Warns if JSON or YAML that parsed no longer does. */
export function syntaxWarning({ path, before, after }: Revision): string[] {
  const warn = (format: string, problemIn: (text: string) => string | undefined): string[] => {
    const problem = problemIn(after);
    if (problem === undefined || before.trim() === '' || problemIn(before) !== undefined) return [];
    return [`Warning: it was valid ${format}, and no longer parses: ${problem}. Mend that, unless you meant it.`];
  };
  if (JSON_NAME.test(path) && parseJson(after) === undefined) {
    // Many such files may have comments and trailing commas, which shows in their having some.
    const isStrict = !/\.jsonc$/i.test(path) && parseJson(before) !== undefined;
    return warn('JSON', (text) => jsonProblem(text, isStrict));
  }
  const fitsParser = Math.max(before.length, after.length) <= limits.checkedYamlCharacters;
  return YAML_NAME.test(path) && fitsParser ? warn('YAML', yamlProblem) : [];
}

function jsonProblem(text: string, isStrict: boolean): string | undefined {
  const errors: ParseError[] = [];
  try {
    parse(text, errors, { disallowComments: isStrict, allowTrailingComma: !isStrict });
  } catch (error) {
    // Nesting that is too deep overflows the stack.
    return messageOf(error);
  }
  const [first] = errors;
  return first && `${printParseErrorCode(first.error)} at line ${lineNumberAt(text, first.offset)}`;
}

function yamlProblem(text: string): string | undefined {
  const [first] = parseAllDocuments(text, { prettyErrors: false }).flatMap(({ errors }) => errors);
  return first && `${shortened(first.message, QUOTED_CHARACTERS)} at line ${lineNumberAt(text, first.pos[0])}`;
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/(\r\n?|\n)$/, '').split(/\r\n?|\n/);
}
