/* The globs of `list_dir`, `search` and workflows. */
import { isAbsolute, sep } from 'node:path';
import picomatch from 'picomatch';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import { ancestorsOf, childOf, nameOf, type Roots } from './paths';

const MAX_GLOB_LENGTH = 500;
/** Each wildcard in a name multiplies the time that a near miss takes to fail. */
const MAX_WILDCARDS_PER_NAME = 5;

/** A glob may start from the `folder` that is looked in, from the top of the workspace, or from a root. */
export interface Glob {
  matches(path: string, folder: string): boolean;
  /** Like `matches`, but a glob that ends in a folder's name stands for all that the folder holds. */
  selects(path: string, folder: string): boolean;
  /** The path that it spells out before any wildcard, if there is one. */
  namedIn(folder: string): string | undefined;
}

/** As in an ignore file, a glob without a slash matches a name at any depth, and `!` turns a glob round. */
export function parseGlob(given: string, roots: Roots): Glob {
  const isNegated = given.startsWith('!');
  const spelled = given.slice(isNegated ? 1 : 0).replaceAll(sep, '/');
  const inWorkspace = isAbsolute(spelled) ? roots.pathOfAnyName(spelled) : undefined;
  const glob = (inWorkspace ?? spelled).replace(/^\.?(\/|$)|\/$/g, '') || '**';
  const isName = !spelled.replace(/\/$/, '').includes('/');
  const test = compile(glob);

  const names = glob.split('/');
  const firstWild = names.findIndex((name) => /[*?{]/.test(name));
  const base = (firstWild === -1 ? names : names.slice(0, firstWild)).join('/');
  const mayNameFolder = spelled.endsWith('/') || !/[*?]/.test(nameOf(glob));
  const fits = (path: string, folder: string): boolean => {
    if (isName) return test(nameOf(path));
    if (inWorkspace !== undefined) return test(path);
    return [path.slice(folder ? folder.length + 1 : 0), path, roots.split(path)?.inner ?? path].some((each) =>
      test(each),
    );
  };
  return {
    matches: (path, folder) => fits(path, folder) !== isNegated,
    selects: (path, folder) =>
      [path, ...(mayNameFolder ? ancestorsOf(path) : [])].some((each) => fits(each, folder)) !== isNegated,
    namedIn: (folder) =>
      isNegated || base === '' || names.some((name) => ['', '.', '..'].includes(name))
        ? undefined
        : childOf(inWorkspace === undefined ? folder : '', base),
  };
}

/** A plain test for workspace paths. A glob without a slash matches a name at any depth. */
export function globMatcher(glob: string): (path: string) => boolean {
  const test = compile(glob);
  return glob.includes('/') ? (path) => test(path) : (path) => test(nameOf(path));
}

function compile(glob: string): (path: string) => boolean {
  const tooWild = glob.split(/[/,]/).some((name) => (name.match(/\*+/g)?.length ?? 0) > MAX_WILDCARDS_PER_NAME);
  if (tooWild) throw new GreenroomError('invalid', `The glob ${glob} has too many wildcards. Use a simpler one.`);
  try {
    // Parentheses are part of a name, as in app/(auth)/page.tsx, unless they hold a choice.
    const escaped = glob.includes('|') ? glob : glob.replace(/(?<!\\)[()]/g, '\\$&');
    return picomatch(escaped, { dot: true, noextglob: true, maxLength: MAX_GLOB_LENGTH });
  } catch (error) {
    throw new GreenroomError('invalid', `Can't use that glob: ${messageOf(error)}.`);
  }
}
