import { GreenroomError } from '../model/errors';
import { limits } from '../model/limits';

/** `.git` as Windows and macOS also read it: any case, a short name, trailing dots or spaces, a stream. */
const GIT_NAME = /^(\.git|git~\d+)[. ]*(:.*)?$/i;
/** Code points that HFS+ leaves out when it compares names. */
const IGNORABLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
const NOT_ON_WINDOWS = /[<>:"|?*\p{Cc}]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;

/** Tells whether `name` reaches a repository's own folder on any system. */
export function isGitName(name: string): boolean {
  return GIT_NAME.test(name.replace(IGNORABLE, ''));
}

/** Refuses a path that the file system could not hold. */
export function checkCanHold(path: string): void {
  const names = path.split('/');
  const refuse = (why: string): GreenroomError =>
    new GreenroomError('invalid', `Can't use the path ${JSON.stringify(path.slice(0, 120))}: ${why}.`);
  if (path.includes('\0') || /\p{Cs}/u.test(path)) throw refuse('it holds a character that no file name can');
  if (Buffer.byteLength(path) > limits.pathBytes) throw refuse(`it is longer than ${limits.pathBytes} bytes`);
  if (names.length > limits.pathDepth) throw refuse(`it is more than ${limits.pathDepth} folders deep`);
  if (names.some((name) => Buffer.byteLength(name) > limits.nameBytes)) {
    throw refuse(`a name in it is longer than ${limits.nameBytes} bytes`);
  }
}

/** Refuses what is not a plain workspace path, and so could name something outside the workspace. */
export function checkIsWorkspacePath(path: string): void {
  checkCanHold(path);
  const names = path.split(process.platform === 'win32' ? /[\\/]/ : '/');
  if (names.some((name) => ['', '.', '..'].includes(name) || isGitName(name))) {
    throw new GreenroomError('invalid', `"${path || '.'}" is not a path in the workspace that can be staged.`);
  }
}

/** Refuses a new path that this system does not allow, though others may. */
export function checkCanCreate(path: string): void {
  const name = process.platform === 'win32' && path.split('/').find((part) => NOT_ON_WINDOWS.test(part));
  if (name) throw new GreenroomError('invalid', `Windows does not allow the name "${name}". Choose another.`);
}
