/* Options that several commands take, and parsers for their values in the form that commander calls. */
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';

/** The options that open likely secrets to an agent. */
export interface SecretOptions {
  readonly allowSecretFiles?: boolean;
  /** Absolute names. */
  readonly allowSecretFile?: readonly string[];
}

/** Gives `command` the `SecretOptions`. */
export function withSecretOptions(command: Command): Command {
  return command
    .option('--allow-secret-files', 'read likely secrets, such as .env and private keys')
    .option('--allow-secret-file <path>', 'read this one likely secret; repeatable', secretFile);
}

/** The file need not exist yet. A folder is refused, because it would allow nothing. */
function secretFile(name: string, earlier?: readonly string[]): string[] {
  const file = resolve(name);
  if (existsSync(file) && statSync(file).isDirectory()) {
    throw new InvalidArgumentError('It is a folder. Name each file, or allow them all with --allow-secret-files.');
  }
  return repeated(file, earlier);
}

/** Gathers the values of an option that may be repeated. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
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
