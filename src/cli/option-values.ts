/* Parsers for the values of options, in the form that commander calls. */
import { resolve } from 'node:path';
import { InvalidArgumentError } from 'commander';

/** Gathers the values of an option that may be repeated. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** Gathers the files that an option names, each by its absolute name. */
export function repeatedFile(value: string, earlier: readonly string[] = []): string[] {
  return repeated(resolve(value), earlier);
}

/** A whole number above zero. */
export function count(text: string): number {
  if (/^\d+$/.test(text) && Number(text) > 0 && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

/** A number above zero, with or without a fraction. */
export function amount(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0, such as 30 or 0.5.');
}

/** A number of days, such as `30` or `30d`. */
export function days(text: string): number {
  if (/^\d*\.?\d+d?$/.test(text)) return parseFloat(text);
  throw new InvalidArgumentError('It must be a number of days, such as 30.');
}

/** A size. Its unit is required, since 500 taken for bytes would pick every session. */
export function bytes(text: string): number {
  const [, number, unit] = /^(\d*\.?\d+) ?([KMG])B?$/i.exec(text) ?? [];
  if (unit === undefined) throw new InvalidArgumentError('It must be a number with KB, MB or GB, such as 500MB.');
  return Math.round(Number(number) * 1024 ** ('KMG'.indexOf(unit.toUpperCase()) + 1));
}
