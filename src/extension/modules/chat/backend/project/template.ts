/* Prompt templates, and the `{{variables}}` that they share with workflows. */
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { withEnding } from '../text/text-file';

/** Where a root keeps its templates. */
export const PROMPTS_PATH = '.greenroom/prompts';

/** The source of a pattern for a variable's name. */
const VARIABLE_NAME = String.raw`\p{L}[\p{L}\p{N}_-]*`;

/** `{{name}}` or `{{name=default}}`. A backslash before it makes it plain text. */
const VARIABLE = new RegExp(String.raw`(\\)?\{\{ *(${VARIABLE_NAME}) *(?:=([^{}\n]*))?\}\}`, 'gu');

const MAX_CHARACTERS = 100_000;
const MAX_DESCRIPTION_CHARACTERS = 200;
const FRONT_MATTER = /^---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|$)/s;
const ARGUMENT = new RegExp(String.raw`^(${VARIABLE_NAME})=(?:"([^"]*)"|'([^']*)'|“([^”]*)”|(?!["'“])(\S*))?`, 'u');

/** The variable that takes whatever follows the named arguments. */
const REST = 'input';

/** A reusable prompt. */
export interface Template {
  readonly name: string;
  readonly description?: string;
  readonly body: string;
  /** Each variable with its default, in the order of first use. */
  readonly variables: ReadonlyMap<string, string | undefined>;
}

/** Parses the text of the template at the workspace path `path`. */
export function parseTemplate(name: string, path: string, source: string): Template {
  const broken = (why: string): GreenroomError => new GreenroomError('misconfigured', `Can't use ${path}: ${why}.`);
  if (/\s/.test(name)) throw broken('a command has no spaces in its name. Rename the file');
  if (source.length > MAX_CHARACTERS) throw broken(`it is over ${MAX_CHARACTERS} characters. Shorten it`);
  const text = withEnding(source, '\n').trimStart();
  const frontMatter = FRONT_MATTER.exec(text);
  if (!frontMatter && /^---[ \t]*\n/.test(text)) throw broken('its front matter has no end. Add a line of ---');
  const body = text.slice(frontMatter?.[0].length).trim();
  if (body === '') throw broken('it holds no prompt. Write one in it');

  const variables = new Map<string, string | undefined>();
  for (const use of variablesIn(body)) variables.set(use.name, variables.get(use.name) ?? use.fallback);
  const description = descriptionIn(frontMatter?.[1] ?? '');
  return { name, body, variables, ...(description && { description }) };
}

function descriptionIn(frontMatter: string): string | undefined {
  const value = /^description:(.*)/im.exec(frontMatter)?.[1]?.trim();
  return value?.replace(/^(["'])(.*)\1$/, '$2').slice(0, MAX_DESCRIPTION_CHARACTERS);
}

/** How to call a template, such as `/critique [focus=…] TEXT`. */
export function usageOf({ name, variables }: Template): string {
  const words = [...variables]
    .sort(([a], [b]) => Number(a === REST) - Number(b === REST))
    .map(([variable, fallback]) => {
      const word = variable === REST ? 'TEXT' : `${variable}=…`;
      return fallback === undefined ? word : `[${word}]`;
    });
  return [`/${name}`, ...words].join(' ');
}

/**
 * Fills in a template from the text after its name, else from `context`, else from its defaults. Text that
 * the template has no place for follows it.
 */
export function renderTemplate(template: Template, typed: string, context: ReadonlyMap<string, string>): string {
  const { named, rest } = parseArguments(template, typed);
  const values = new Map([...template.variables, ...context, ...named]);
  if (rest !== '') values.set(REST, rest);
  const missing = [...template.variables.keys()].filter((name) => values.get(name) === undefined);
  if (missing.length > 0) throw misuse(template, `needs ${missing.map(describeVariable).join(', and ')}`);

  const text = fillIn(template.body, values, limits.promptCharacters);
  if (text === undefined) throw misuse(template, `would be over ${limits.promptCharacters} characters`);
  return rest === '' || template.variables.has(REST) ? text : `${text}\n\n${rest}`;
}

/** Only the template's own variables are arguments, so that a text may start with `x=1`. */
function parseArguments(template: Template, typed: string): { named: Map<string, string>; rest: string } {
  const named = new Map<string, string>();
  for (let rest = typed.trim(); ;) {
    const [whole = '', name = '', ...spellings] = ARGUMENT.exec(rest) ?? [];
    if (name === REST || !template.variables.has(name) || named.has(name)) return { named, rest };
    rest = rest.slice(whole.length);
    if (/^\S/.test(rest)) throw misuse(template, `needs quotes around the whole value of ${name}`);
    named.set(name, spellings.join(''));
    rest = rest.trimStart();
  }
}

function describeVariable(name: string): string {
  if (name === REST) return `some text after its name, for ${REST}`;
  return name === 'file' || name === 'selection' ? `an attached ${name}` : `a value for ${name}`;
}

function misuse(template: Template, what: string): GreenroomError {
  return new GreenroomError('invalid', `/${template.name} ${what}. Usage: ${usageOf(template)}`);
}

/** One `{{name}}` in a text. */
interface VariableUse {
  readonly name: string;
  readonly fallback?: string;
  /** As it is written, with its braces. */
  readonly spelling: string;
}

/** Every use of a variable in `text`, in order. */
export function variablesIn(text: string): VariableUse[] {
  return [...text.matchAll(VARIABLE)].flatMap(([spelling, escape, name = '', fallback]) =>
    escape ? [] : { name, fallback: fallback?.trim(), spelling },
  );
}

/**
 * Puts `values` into `text` in one pass, so that a value is never read as a template. Undefined if they would add up to
 * over `most` characters.
 */
export function fillIn(
  text: string,
  values: ReadonlyMap<string, string | undefined>,
  most: number,
): string | undefined {
  const valueOf = (name: string): string => values.get(name) ?? '';
  if (variablesIn(text).reduce((sum, { name }) => sum + valueOf(name).length, 0) > most) return undefined;
  return text.replace(VARIABLE, (whole, escape: string | undefined, name: string) =>
    escape ? whole.slice(1) : valueOf(name),
  );
}
