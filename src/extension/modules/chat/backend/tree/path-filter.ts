/** Rewrites a stream of text, holding back only what may be the start of a name that it replaces. */
export interface PathFilter {
  push(text: string): string;
  end(): string;
}

/** A filter that replaces each key of `names` by its value. */
export function pathFilter(names: ReadonlyMap<string, string>): PathFilter {
  const keys = [...names.keys()];
  const pattern = new RegExp(anyOf(keys), 'g');
  const longest = Math.max(0, ...keys.map((key) => key.length));
  let held = '';
  return {
    push(chunk) {
      const text = held + chunk;
      const last = [...text.matchAll(pattern)].at(-1);
      let cut = Math.max(last ? last.index + last[0].length : 0, text.length - longest);
      while (cut < text.length && !keys.some((key) => key.startsWith(text.slice(cut)))) cut++;
      held = text.slice(cut);
      return text.slice(0, cut).replace(pattern, (name) => names.get(name) ?? name);
    },
    end() {
      const rest = held;
      held = '';
      return rest;
    },
  };
}

/** Replaces each key of `names` in `text` where it is a whole path, or the folders that a path starts with. */
export function replacePaths(text: string, names: ReadonlyMap<string, string>): string {
  const namePart = String.raw`[\p{L}\p{N}_.~@+-]`;
  const pattern = new RegExp(`(?<!${namePart})(?:${anyOf([...names.keys()])})(?!${namePart})`, 'gu');
  return text.replace(pattern, (name) => names.get(name) ?? name);
}

function anyOf(texts: readonly string[]): string {
  const longestFirst = texts.toSorted((a, b) => b.length - a.length);
  return longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|') || '(?!)';
}
