/* A Python environment names itself and its editable packages by absolute paths, which would lead to unstaged code. */
import { basename, dirname, join } from 'node:path';
import { statsOf, textOf } from '../folders';
import type { Places } from './places';

const PACKAGE_POINTER = /\.(pth|egg-link)$|^__editable__.*\.py$/;

/** The text that the mirror needs in a file of a Python environment, if that differs from the real one's. */
export function redirectedPythonText(file: string, places: Places): string | undefined {
  const isPointer = basename(dirname(file)) === 'site-packages' && PACKAGE_POINTER.test(basename(file));
  // A script's first line cannot quote its interpreter's path.
  if (!isPointer && !(isScript(file) && places.needsNoQuoting)) return undefined;
  const text = textOf(file);
  const redirected = places.redirectText(text);
  const isBinary = text.includes('\0') || text.includes('\ufffd');
  return isBinary || redirected === text ? undefined : redirected;
}

function isScript(file: string): boolean {
  const folder = dirname(file);
  return basename(folder) === 'bin' && statsOf(join(dirname(folder), 'pyvenv.cfg')) !== undefined;
}
