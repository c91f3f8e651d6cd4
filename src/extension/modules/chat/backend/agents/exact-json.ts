import { GreenroomError } from '../model/errors';

const maxDepth = 1000;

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

  function container(value: object): string {
    if (Array.isArray(value)) return `[${Array.from(value, (item, index) => member(index, item)).join(',')}]`;
    if (!isPlain(value)) refuse(`is an instance of ${value.constructor.name || 'a class'}`);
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
    if (ancestors.size === maxDepth) refuse(`is nested more than ${maxDepth} deep`);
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
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
