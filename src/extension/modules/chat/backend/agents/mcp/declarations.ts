/* A server's tool in terms that every provider takes: its name, its schema, and its arguments as the server wants them. */
import { GreenroomError, parseJson } from '../../../../../../shared/errors';
import { MCP_PREFIX } from '../../../../../../shared/tools';
import { hashOf } from '../../events/blob';

/** OpenAI's limit, which is the lowest. */
const NAME_CHARACTERS = 64;
const SERVER_CHARACTERS = 32;
const HASH_CHARACTERS = 6;
/** A server's part has no `__`, and no `_` at its ends, so a name splits in only one way. */
const SERVER_PART = /^[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*$/;
const TOOL_PART = /^[\w-]+$/;
/** Anthropic's rule for the name of an argument. */
const ARGUMENT_NAME = /^[\w.-]{1,64}$/;

type Schema = Record<string, unknown>;

/**
 * `mcp__SERVER__TOOL`. A part that providers would refuse is simplified, and gets a hash that keeps it apart from others.
 * The name depends on no other tool, so a permission for it stays with the same tool.
 */
export function mcpToolName(server: string, tool: string): string {
  const start = `${MCP_PREFIX}${partOf(server, SERVER_PART, SERVER_CHARACTERS)}__`;
  return start + partOf(tool, TOOL_PART, NAME_CHARACTERS - start.length);
}

function partOf(name: string, pattern: RegExp, most: number): string {
  if (pattern.test(name) && name.length <= most) return name;
  const words = name.replace(/[^A-Za-z0-9-]+/g, '_').slice(0, most - HASH_CHARACTERS - 1);
  return `${words}_${hashOf(name).slice(0, HASH_CHARACTERS)}`.replace(/^_+/, '').replace('__', '_');
}

/** A tool's schema as a request declares it. */
export function declaredSchema(schema: Schema): Schema {
  const kept = Object.entries(schema).filter(([keyword]) => keyword !== '$schema');
  return { type: 'object', properties: {}, ...Object.fromEntries(kept) };
}

/** Tells whether a schema is free of what makes some provider refuse the whole request that declares it. */
export function isPortable(schema: Schema): boolean {
  const isPlainObject = !['anyOf', 'oneOf', 'allOf', 'not', 'enum', '$ref'].some((keyword) => keyword in schema);
  const names = Object.keys(propertiesOf(schema));
  return isPlainObject && names.every((name) => ARGUMENT_NAME.test(name)) && hasModernParts(schema);
}

/** Refuses a list without `items`, and the forms of older drafts: tuples, and `required` or a bound as a flag. */
function hasModernParts(schema: Schema): boolean {
  const { type, items, required, exclusiveMinimum, exclusiveMaximum } = schema;
  if ([type].flat().includes('array') && !isObject(items)) return false;
  if ([required, exclusiveMinimum, exclusiveMaximum].some((value) => typeof value === 'boolean')) return false;
  const named = [schema.properties, schema.$defs, schema.definitions].filter(isObject).flatMap(Object.values<unknown>);
  const others = [items, schema.additionalProperties, schema.anyOf, schema.oneOf, schema.allOf].flat();
  return [...named, ...others].filter(isObject).every(hasModernParts);
}

/**
 * The arguments to send. Models give `null` for one that they leave out, and JSON as text, which servers refuse. A
 * missing argument is refused here, so that nobody is asked about a call that cannot work.
 */
export function argumentsFor(name: string, schema: Schema, given: unknown): Record<string, unknown> {
  const input = (typeof given === 'string' ? (parseJson(given) ?? given) : given) ?? {};
  if (!isObject(input)) throw new GreenroomError('invalid', `The arguments of ${name} must be a JSON object.`);
  const properties = propertiesOf(schema);
  const args = Object.fromEntries(
    Object.entries(input).flatMap(([key, value]): [string, unknown][] => {
      const property = properties[key];
      const type = isObject(property) && typeof property.type === 'string' ? property.type : undefined;
      if (type === undefined || type === 'null') return [[key, value]];
      if (value === null) return [];
      return [[key, typeof value === 'string' && type !== 'string' ? (parseJson(value) ?? value) : value]];
    }),
  );
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  const missing = required.map(String).filter((key) => !Object.hasOwn(args, key));
  if (missing.length === 0) return args;
  const all = JSON.stringify(declaredSchema(schema));
  throw new GreenroomError('invalid', `The call of ${name} lacks ${missing.join(', ')}. Its arguments are: ${all}`);
}

function propertiesOf({ properties }: Schema): Schema {
  return isObject(properties) ? properties : {};
}

/** Tells whether a JSON value is an object. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
