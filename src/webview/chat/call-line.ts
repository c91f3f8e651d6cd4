import type { ItemOf } from './transcript';

const places: Partial<Record<string, RegExp>> = {
  read_file: /^\[Lines (\d+)–\d+ of \d+\..*\](?:\n\[.*\])*$(?![^])/m,
  edit_file: /^Edited .* at line (\d+)\.(?:\n|$)/,
};

/** The line of its file at which a call read or edited, if its result names one. */
export function lineOfCall({ name, output }: Pick<ItemOf<'tool'>, 'name' | 'output'>): number | undefined {
  const line = Object.hasOwn(places, name) ? places[name]?.exec(output)?.[1] : undefined;
  return line === undefined ? undefined : Number(line);
}
