import type { Flushes, FlushOutcome } from '../../backend';
import { notify, showLog, withProgress } from '../notifications';
import { showVerification, verificationLooks, whileVerifying } from '../review/verification';
import { completeStep } from '../walkthrough';
import { counted } from '../wording';
import type { Commands, Target } from './commands';
import type { Parts } from './parts';

/** Writing accepted changes to the user's files, and taking them back. */
export function flushCommands({ window, changes, picker }: Parts): Commands {
  async function write<Outcome extends FlushOutcome>(title: string, work: () => Promise<Outcome>): Promise<Outcome> {
    const outcome = await withProgress(title, work).finally(() => changes.refresh());
    window.log.info(`${title}: ${outcome.written.length} written, ${outcome.conflicts.length} in conflict`);
    for (const explanation of outcome.explanations) window.log.warn(explanation);
    return outcome;
  }

  async function flush(target: Target, { all = false, verified = true } = {}): Promise<void> {
    const workspace = await window.trustedWorkspace();
    const session = await picker.stagedSession(target);
    if (session === undefined) return;
    const settings = verified ? await window.settings.inForce(workspace) : {};
    if (!settings) return;
    const { verify } = settings;
    const work = (): ReturnType<Flushes['flush']> =>
      write('Flushing', () => workspace.flushes.flush(session, { all, verify }));
    const outcome = await (verify === undefined ? work() : whileVerifying(window, workspace, session, work));
    const argument = { session };
    if (outcome.unverified) {
      const anyway = { title: 'Flush Anyway', command: 'greenroom.flushUnverified', argument };
      notify(
        'warning',
        `${verificationLooks[outcome.unverified.state].text}. Nothing was written.`,
        showVerification(session),
        anyway,
      );
    } else if (outcome.conflicts.length > 0) {
      notify('warning', explain(outcome), { title: 'Resolve', command: 'greenroom.resolveConflict', argument });
    } else if (outcome.written.length > 0) {
      completeStep('flush');
      notify('info', `Flushed ${namesOf(outcome)}.`, { title: 'Undo', command: 'greenroom.undoFlush', argument });
      if (outcome.advice !== undefined) notify('warning', outcome.advice);
    } else {
      const review = { title: 'Review', command: 'greenroom.reviewChanges', argument };
      notify('info', 'No changes are accepted, so nothing was written.', review);
    }
  }

  return {
    flush: (target) => flush(target),
    flushUnverified: (target) => flush(target, { verified: false }),
    acceptAllAndFlush: (target) => flush(target, { all: true }),

    async undoCommand(target) {
      const { flushes } = await window.trustedWorkspace();
      const session = await picker.session(target, {
        question: "Undo which session's command?",
        none: 'There are no sessions.',
      });
      if (session === undefined) return;
      const outcome = await write('Putting back your files', () => flushes.undoCommand(session, target.place));
      if (outcome.conflicts.length > 0) notify('warning', explain(outcome), showLog);
      else if (outcome.written.length === 0) notify('info', 'Your files are as they were before that command.');
      else notify('info', `Put back ${namesOf(outcome)}. What the command wrote there is staged for review.`);
    },

    async undoFlush(target) {
      const { flushes } = await window.trustedWorkspace();
      const session = await picker.session(target, {
        fits: (view) => view.undoable,
        question: "Undo which session's last flush?",
        none: 'There is no flush to undo.',
      });
      if (session === undefined) return;
      const outcome = await write('Undoing the flush', () => flushes.undo(session));
      if (outcome.conflicts.length > 0) notify('warning', explain(outcome), showLog);
      else notify('info', `Undid the flush of ${namesOf(outcome)}. Its changes are staged again.`);
    },
  };
}

function namesOf({ written }: FlushOutcome): string {
  return written.length === 1 ? written.join() : counted(written.length, 'file');
}

function explain({ explanations: [first = 'Nothing was written.', ...others] }: FlushOutcome): string {
  return others.length === 0 ? first : `${first} The log names ${counted(others.length, 'more conflict')}.`;
}
