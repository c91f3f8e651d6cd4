import type { FlushOutcome, StagedFileView, VerificationView } from '../../extension/modules/chat/backend';
import { pick } from './pick';

/** A staged file with its hunks. */
export function fileJson(file: StagedFileView): object {
  return {
    ...pick(file, 'path', 'change', 'kind', 'added', 'removed', 'movedFrom', 'conflict'),
    alsoStagedBy: file.alsoStagedBy.map(({ id }) => id),
    hunks: file.hunks.map((hunk) => pick(hunk, 'id', 'state', 'line', 'added', 'removed')),
  };
}

/** How a check went. */
export function verificationJson(verification: VerificationView): object {
  return pick(verification, 'state', 'command', 'output');
}

/** What a flush or an undo did. */
export function flushJson(outcome: FlushOutcome): object {
  return pick(outcome, 'written', 'conflicts');
}
