import { GreenroomError, messageOf, systemCode } from '../../../../../shared/errors';
import { isDiskFull } from '../system/files';

/** Says that `what` is wrong with the store `file`. The fault alone is the error's cause. */
export function storeDamaged(file: string, what: string): GreenroomError {
  const advice = 'Run `greenroom doctor`: it keeps the original and salvages what is readable.';
  return new GreenroomError('damaged', `The store ${file} is damaged: ${what}. ${advice}`, { cause: what });
}

/** Explains a failed system call on `file`. Any other error is returned as it is. */
export function explainFileError(file: string, error: unknown): unknown {
  if (systemCode(error) === undefined) return error;
  const message = isDiskFull(error)
    ? `Can't write ${file}: the disk is full. Earlier work is safe. Free some space and try again.`
    : `Can't use ${file}: ${messageOf(error)}. Check the file, its permissions and its disk, then try again.`;
  return new GreenroomError('io', message, { cause: error });
}

/** The error for a call on a store that was closed. */
export function storeClosed(file: string): GreenroomError {
  return new GreenroomError('invalid', `The store ${file} was closed. Open it again to use it.`);
}

/** The error for a call on a store that has gone since it was opened. */
export function storeRemoved(file: string): GreenroomError {
  const advice = 'Bring it back, or start Greenroom again and restore a backup with: greenroom relink FILE';
  return new GreenroomError('io', `The store ${file} was removed while it was in use. ${advice}`);
}

/** The error for a blob that no stream holds. */
export function missingBlob(file: string, hash: string): GreenroomError {
  return new GreenroomError('not-found', `The store ${file} does not hold the content ${hash}.`);
}
