import { GreenroomError } from '../../../../../shared/errors';

const MAX_DEPTH = 1000;

type Key = string | number;

/**
 * JSON text that parses to a value equal to `state`. `JSON.stringify` would quietly turn a Map into `{}` and NaN into
 * null; this throws, naming the place. As in JSON, a property that is undefined is left out.
 */
export function exactJson(state: unknown): string {
  const path: Key[] = [];
  const ancestors = new Set<object>();

  function refuse(problem: string): never {
    const place = path.slice(0, 20).map((key) => `[${JSON.stringify(key)}]`);
    throw new GreenroomError(
      'invalid',
      `Can't save: state${place.join('')} ${problem}. Pass a string or a JSON value.`,
    );
  }

  function member(key: Key, value: unknown): string {
    path.push(key);
    const text = write(value);
    path.pop();
    return text;
  }

  function list(value: readonly unknown[]): string {
    const items = Array.from(value, (item, index) => member(index, item));
    // Indices come first among an array's keys, and a hole was refused above.
    const named = Object.keys(value)[value.length];
    if (named !== undefined) refuse(`is an array with the property ${JSON.stringify(named)}`);
    return `[${items.join(',')}]`;
  }

  function container(value: object): string {
    if (!isPlain(value)) refuse(`is an instance of ${value.constructor.name || 'a class'}`);
    if (Array.isArray(value)) return list(value);
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${member(key, item)}`).join(',')}}`;
  }

  function write(value: unknown): string {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return JSON.stringify(value);
    if (typeof value === 'number') {
      if (!Number.isFinite(value)) refuse(`is ${value}`);
      return Object.is(value, -0) ? '-0' : String(value);
    }
    if (typeof value !== 'object') refuse(value === undefined ? 'is undefined' : `is a ${typeof value}`);
    if (ancestors.has(value)) refuse('contains itself');
    if (ancestors.size === MAX_DEPTH) refuse(`is nested more than ${MAX_DEPTH} deep`);
    ancestors.add(value);
    const text = container(value);
    ancestors.delete(value);
    return text;
  }

  return write(state);
}

/** Also true of a literal from another realm, such as a test runner's sandbox. */
function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === null) return true;
  // `Array.prototype` is itself an array, and a subclass's prototype is not.
  return Array.isArray(value) ? Array.isArray(prototype) : Object.getPrototypeOf(prototype) === null;
}
