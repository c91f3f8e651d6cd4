import type { VerificationView } from '../../extension/modules/chat/backend';
import type { Printer } from '../output/printer';

const verificationStates = {
  passed: ['green', 'passed'],
  failed: ['red', 'failed'],
  'out-of-date': ['yellow', 'out of date'],
} as const;

/** Prints how the check of the accepted hunks stands. */
export function printVerification(printer: Printer, { state, command }: VerificationView): void {
  printer.line('Verification ', verificationStates[state], `: ${command}`);
}
