import picomatch from 'picomatch';
import { GreenroomError, messageOf } from '../model/errors';
import { nameOf } from './paths';

const MAX_GLOB_LENGTH = 500;
/** Each wildcard in a name multiplies the time that a near miss takes to fail. */
const MAX_WILDCARDS_PER_NAME = 5;

/** A test for relative paths. As in an ignore file, a glob without a slash matches a name at any depth. */
export function globMatcher(glob: string): (path: string) => boolean {
  const tooWild = glob.split(/[/,]/).some((name) => (name.match(/\*+/g)?.length ?? 0) > MAX_WILDCARDS_PER_NAME);
  if (tooWild) throw new GreenroomError('invalid', `The glob ${glob} has too many wildcards. Use a simpler one.`);
  try {
    const matches = picomatch(glob, { dot: true, noextglob: true, maxLength: MAX_GLOB_LENGTH });
    return glob.includes('/') ? (path) => matches(path) : (path) => matches(nameOf(path));
  } catch (error) {
    throw new GreenroomError('invalid', `Can't use that glob: ${messageOf(error)}.`);
  }
}
