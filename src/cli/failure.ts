import { CommanderError } from 'commander';
import { GreenroomError, messageOf, type ErrorCode } from '../extension/modules/chat/backend';

/** What the process tells its caller. */
export const exitCodes = { done: 0, failed: 1, wrongUsage: 2, needsPerson: 3 } as const;

/** One of `exitCodes`. */
export type ExitCode = (typeof exitCodes)[keyof typeof exitCodes];

/** Why a command did not do its job. */
export interface Failure {
  readonly code: ErrorCode | 'interrupted' | 'unexpected';
  readonly message: string;
  readonly exitCode: ExitCode;
}

/** An error for a command line that cannot be carried out as it stands. */
export function wrongUsage(message: string): GreenroomError {
  return new GreenroomError('invalid', message);
}

/** What to report of `error`. Undefined for the way in which commander ends after help or the version. */
export function failureOf(error: unknown): Failure | undefined {
  if (error instanceof GreenroomError) {
    const exitCode = error.code === 'invalid' ? exitCodes.wrongUsage : exitCodes.failed;
    return { code: error.code, message: error.message, exitCode };
  }
  if (error instanceof CommanderError && error.exitCode === 0) return undefined;
  const details = error instanceof Error && error.stack ? error.stack : messageOf(error);
  return { code: 'unexpected', message: details, exitCode: exitCodes.failed };
}
