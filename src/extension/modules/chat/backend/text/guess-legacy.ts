import { analyse } from 'chardet';
import { decode, formatNamed, INVALID } from './encoding';

/** Guesses which legacy encoding a sample is in; undefined if it looks like none. */
export function guessLegacyEncoding(sample: Buffer): string | undefined {
  const names = analyse(sample)
    .filter(({ confidence }) => confidence > 30)
    .map(({ name }) => name.toLowerCase());
  return [...names, 'windows-1252'].find(
    (name) => !name.startsWith('utf') && formatNamed(name) && !decode(sample, name).includes(INVALID),
  );
}
