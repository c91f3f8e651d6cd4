/* Numbers and lists in words, for the backend's messages and its hosts' alike. */

/** "1 file", "2 files". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** "12 B", "3.4 MB". */
export function sizeInWords(bytes: number): string {
  const units = ['B', 'KB', 'MB', 'GB'];
  const power = units.findLastIndex((_, index) => index === 0 || bytes >= 1024 ** index);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power] ?? ''}`;
}

const MOST_NAMED = 20;

/** The paths; or, if they are many, the folders that hold them: "src/gen/ (240 files), package.json". */
export function pathsInWords(paths: readonly string[]): string {
  let names = [...paths];
  const deepest = paths.reduce((most, path) => Math.max(most, path.split('/').length), 0);
  for (let depth = deepest - 1; depth >= 1 && names.length > MOST_NAMED; depth--) {
    const groups = new Map<string, { first: string; count: number }>();
    for (const path of paths) {
      const folder = path.split('/').slice(0, depth).join('/');
      groups.set(folder, { first: path, count: (groups.get(folder)?.count ?? 0) + 1 });
    }
    names = [...groups].map(([folder, { first, count }]) => (count > 1 ? `${folder}/ (${count} files)` : first));
  }
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}
