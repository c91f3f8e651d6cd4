/*
 * Reading a model's arguments. What has only one meaning is understood, such as "3" for 3. An argument that the tool lacks
 * is refused, because dropping it would run another call than the one that was meant.
 */
import * as z from 'zod';
import { parseJson } from '../../../../../../shared/errors';
import { shortened } from '../../../../../../shared/wording';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const BOUNDS = ['default', 'minimum', 'maximum', 'exclusiveMinimum', 'minLength', 'maxLength', 'minItems', 'maxItems'];
const NAME_CHARACTERS = 60;
const MOST_NAMED = 10;

/** What other agents' tools call our arguments, in lower case and without `_` or `-`. */
const OTHER_NAMES: Readonly<Record<string, string>> = {
  path: 'file filepath filename targetfile absolutepath relativepath paths dir dirpath directory targetdirectory folder',
  offset: 'start startline linestart fromline line viewrange range',
  limit: 'end endline lineend toline lines numlines maxlines count head',
  glob: 'include includes includepattern filepattern globpattern pattern type filetype recursive',
  pattern: 'query regex regexp search text',
  context: 'a b c before after contextlines',
  ignore_case: 'i caseinsensitive casesensitive',
  files_only: 'l outputmode fileswithmatches namesonly',
  include_ignored: 'u noignore includeignoredfiles respectgitignore',
  old_text: 'old oldstring oldstr search find',
  new_text: 'new newstring newstr replace replacement',
  replace_all: 'all global allowmultiple expectedreplacements',
  content: 'contents text filetext data body',
  from: 'source src sourcepath oldpath path',
  to: 'destination dest dst destinationpath target newpath',
  command: 'cmd script',
  cwd: 'workdir workingdir workingdirectory dir dirpath directory path',
  timeout_seconds: 'timeout timeoutms',
  background: 'runinbackground isbackground',
  outside_sandbox: 'dangerouslydisablesandbox sandboxpermissions withescalatedpermissions',
  id: 'bashid shellid taskid sessionid',
  query: 'q pattern text',
  steps: 'plan todos items',
  text: 'step content',
  state: 'status',
  options: 'choices',
};

/** Every request carries these schemas, so they leave out the bounds. A model that passes one is told so in the result. */
export function schemaForModel(input: z.ZodType): JsonSchema {
  const schema = z.toJSONSchema(input, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema }) {
      for (const keyword of BOUNDS) Reflect.deleteProperty(jsonSchema, keyword);
    },
  });
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keyword !== '$schema'));
}

/** `given` with the types that `schema` asks for, wherever it can mean nothing else. */
export function understood(given: unknown, schema: JsonSchema): unknown {
  const value = typeof given === 'string' ? fromText(given, schema.type) : given;
  if (Array.isArray(value)) return value.map((item) => understood(item, asSchema(schema.items)));
  if (!isObject(value)) return value;
  // Many models send `null` for an argument that they mean to leave out.
  const present = Object.entries(value).filter(([, each]) => each !== null);
  return Object.fromEntries(present.map(([name, each]) => [name, understood(each, propertyOf(schema, name) ?? {})]));
}

function fromText(text: string, type: JsonSchema['type']): unknown {
  switch (type) {
    case 'integer':
    case 'number':
      return /^-?\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : text;
    case 'boolean':
      return /^(true|false)$/i.test(text.trim()) ? /true/i.test(text) : text;
    case 'object':
      return parseJson(text) ?? text;
    case 'array': {
      const list = parseJson(text);
      // Some models send their one item without a list around it.
      return Array.isArray(list) ? list : [text];
    }
    default:
      return text;
  }
}

/** A line for each argument that `schema` lacks, at any depth, with the name that was probably meant. */
export function unknownArguments(value: unknown, schema: JsonSchema): string[] {
  return [...new Set(findUnknown(value, schema, ''))].slice(0, MOST_NAMED);
}

function findUnknown(value: unknown, schema: JsonSchema, place: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => findUnknown(item, asSchema(schema.items), place));
  if (!isObject(value) || !schema.properties || schema.additionalProperties) return [];
  const names = Object.keys(schema.properties);
  const within = place === '' ? '' : ` in ${place}`;
  const lines: string[] = [];
  let lacksAny = false;
  for (const [name, each] of Object.entries(value)) {
    const property = propertyOf(schema, name);
    if (property) {
      lines.push(...findUnknown(each, property, name));
      continue;
    }
    lacksAny = true;
    const meant = names.find((ours) => [plain(ours), ...(OTHER_NAMES[ours]?.split(' ') ?? [])].includes(plain(name)));
    const advice = meant === undefined ? '' : ` Use ${meant}${meaningOf(propertyOf(schema, meant))}.`;
    lines.push(`✖ There is no argument ${JSON.stringify(shortened(name, NAME_CHARACTERS))}${within}.${advice}`);
  }
  return lacksAny ? [...lines, `The arguments${within} are ${names.join(', ')}.`] : lines;
}

/** Ours may differ in more than its name, as `limit` does from `end_line`. */
function meaningOf(property: JsonSchema | undefined): string {
  return property?.description === undefined ? '' : ` (${property.description.replace(/\.$/, '')})`;
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[_-]/g, '');
}

function propertyOf({ properties = {} }: JsonSchema, name: string): JsonSchema | undefined {
  return Object.hasOwn(properties, name) ? asSchema(properties[name]) : undefined;
}

function asSchema(schema: unknown): JsonSchema {
  return isObject(schema) ? schema : {};
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
