/* A workspace path is relative, uses `/`, and has no `.` or `..`. The empty path is the top of the workspace. */

/** The path of `name` inside `folder`. */
export function childOf(folder: string, name: string): string {
  return folder && name ? `${folder}/${name}` : folder || name;
}

/** The folder that holds `path`. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** The last part of `path`. */
export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** The folders above `path`, nearest first, without the top. */
export function ancestorsOf(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

/** Tells whether `path` is `folder` or lies inside it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

/** Orders by path, the same way in every locale, with a folder before what it holds. */
export function byPath(a: { readonly path: string }, b: { readonly path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

/** What a file system that ignores case and Unicode form makes of a name. */
export function foldName(name: string): string {
  return name.normalize('NFC').toLowerCase();
}
