import { userInfo } from 'node:os';

/** Who is deciding: the login name of this process's user. */
export function personName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return process.env.USER ?? process.env.USERNAME ?? 'unknown';
  }
}
