import * as vscode from 'vscode';
import { counted } from '../../../../../../shared/wording';
import type { Flushes, FlushOutcome, VerificationView, Workspace } from '../../../backend';
import type { Commands, WindowParts } from '../../commands';
import { completeStep } from '../../context-keys';
import {
  confirm,
  notify,
  reviewButton,
  showLog,
  withCancellableProgress,
  withProgress,
  type NotificationButton,
} from '../../notifications';
import type { Target } from '../../picker';
import { literal } from '../../row-text';
import type { EditorWindow } from '../../window';
import { bisectButton, BreakingChangeFinder } from './breaking-change';
import { commitFlushed, openCommitMessage } from './commit-flush';
import { mayAcceptMarked } from '../accept-marked';
import { pendingIn } from '../review-order';
import { verificationLooks } from '../review-status';
import { saveStagedEdits } from '../tabs';

/** Verifying the accepted changes, writing them to the user's files, and taking them back. */
export function flushCommands(parts: WindowParts): Commands {
  const { window, changes, picker, messages, checkOutput } = parts;
  const finder = new BreakingChangeFinder(parts);

  /** The session to check and the command to check it with. Undefined if there is none, or the user backs out. */
  async function checkOf(
    target: Target,
  ): Promise<{ workspace: Workspace; session: string; verify: string } | undefined> {
    const workspace = await window.trustedWorkspace();
    const settings = await window.projectSettings.inForce(workspace);
    if (!settings) return undefined;
    const { verify } = settings;
    if (verify === undefined) {
      const setIt = { title: 'Open Settings', command: 'workbench.action.openSettings', argument: 'greenroom.verify' };
      notify('info', 'Set a command to verify with first, such as npm test.', setIt);
      return undefined;
    }
    const session = await picker.stagedSession(target);
    if (session === undefined) return undefined;
    await saveStagedEdits(session);
    return { workspace, session, verify };
  }

  async function write<Outcome extends FlushOutcome & { readonly advice?: string }>(
    title: string,
    work: () => Promise<Outcome>,
  ): Promise<Outcome> {
    const outcome = await withProgress(literal(title), work).finally(() => changes.refresh());
    window.log.info(`${title}: ${outcome.written.length} written, ${outcome.conflicts.length} in conflict`);
    for (const note of outcome.explanations.concat(outcome.advice ?? [])) window.log.warn(note);
    return outcome;
  }

  async function leftIn(session: string): Promise<string> {
    const { pending } = await changes.get(session);
    const unsent = await (await window.workspace()).comments.unsent(session);
    return (
      (pending > 0 ? ` Left staged: ${counted(pending, 'undecided change')}.` : '') +
      (unsent > 0 ? ` Not sent yet: ${counted(unsent, 'comment')}.` : '')
    );
  }

  async function flush(target: Target, { all = false, verified = true } = {}): Promise<void> {
    const workspace = await window.trustedWorkspace();
    const session = await picker.stagedSession(target, { writes: true });
    if (session === undefined) return;
    const [name, argument] = [await window.nameOf(session), { session }];
    const review = reviewButton(session);
    const message = target.commit && (await messages.read(session));
    if (message !== undefined) await workspace.commits.check(message);
    const edited = await saveStagedEdits(session);
    // A saved edit is pending, so this flush would write the very text that the user has just corrected.
    if (edited.length > 0 && !all) {
      const without = {
        title: 'Flush Without It',
        command: 'greenroom.flush',
        argument: { session, commit: target.commit },
      };
      const saved = `Saved your edit of ${namesOf(edited)} in ${name}.`;
      notify('warning', `${saved} It is not accepted yet, so nothing was written.`, review, without);
      return;
    }
    const asked = all && !target.hunks ? await workspace.review.get(session) : undefined;
    if (asked && !(await mayAcceptMarked(session, asked, 'Accept All and Flush'))) return;
    const hunks = all ? pendingIn(await workspace.review.get(session)) : undefined;
    // That question and Flush Anyway are each about certain changes, and must accept no others.
    const offered = new Set(asked ? pendingIn(asked) : (target.hunks ?? hunks));
    if (hunks?.some((id) => !offered.has(id))) {
      notify('warning', `${name} has staged other changes since, so nothing was written.`, review);
      return;
    }
    // Flush Anyway follows a flush that has asked already.
    if (verified && !(await mayFlushHere(workspace, session, name))) return;
    const settings = verified ? await window.projectSettings.inForce(workspace) : {};
    if (!settings) return;
    const { verify } = settings;
    const work = (): ReturnType<Flushes['flush']> =>
      write(`Flushing ${name}`, () => workspace.flushes.flush(session, { all, verify }));
    const outcome = await (verify === undefined ? work() : whileVerifying(window, workspace, session, work));
    if (outcome.unverified) {
      const anyway = {
        title: 'Flush Anyway',
        command: 'greenroom.flushUnverified',
        argument: { session, hunks, commit: target.commit },
      };
      const message = `${verificationLooks[outcome.unverified.state].text} for ${name}. Nothing was written.`;
      notify('warning', message, ...checkButtons(session, outcome.unverified), anyway);
    } else if (outcome.conflicts.length > 0) {
      const resolve = { title: 'Resolve', command: 'greenroom.resolveConflict', argument };
      notify('warning', `${name}: ${explain(outcome)}`, resolve);
    } else if (message !== undefined) {
      if (outcome.written.length > 0) completeStep('flush');
      const flushed =
        outcome.written.length > 0 ? `Flushed ${namesOf(outcome.written)} from ${name}.${await leftIn(session)}` : '';
      await commitFlushed(parts, session, message, flushed);
      if (outcome.advice !== undefined) notify('warning', outcome.advice, showLog);
    } else if (outcome.written.length > 0) {
      completeStep('flush');
      const undo = { title: 'Undo', command: 'greenroom.undoFlush', argument: { session, flush: outcome.flush } };
      notify('info', `Flushed ${namesOf(outcome.written)} from ${name}.${await leftIn(session)}`, undo);
      if (outcome.advice !== undefined) notify('warning', outcome.advice, showLog);
    } else {
      notify('info', `No changes are accepted in ${name}, so nothing was written.`, review);
    }
  }

  return {
    flush: (target) => flush(target),
    flushUnverified: (target) => flush(target, { all: target.hunks !== undefined, verified: false }),
    acceptAllAndFlush: (target) => flush(target, { all: true }),

    /** It opens the message. From the message, it goes ahead. */
    async flushAndCommit(target) {
      const isNamed = target.session !== undefined || target.unknownRow;
      const written = isNamed
        ? undefined
        : messages.sessionOf(target.uri ?? vscode.window.activeTextEditor?.document.uri);
      if (written !== undefined) return flush({ session: written, commit: 'after-flush' });
      const message =
        target.session !== undefined && target.commit === 'alone' && (await messages.read(target.session));
      return message && target.session
        ? commitFlushed(parts, target.session, message, '')
        : openCommitMessage(parts, target);
    },

    async undoCommand(target) {
      const { flushes } = await window.trustedWorkspace();
      const session = await picker.session(target, {
        writes: true,
        question: "Undo which session's command?",
        none: 'There are no sessions.',
      });
      if (session === undefined) return;
      const name = await window.nameOf(session);
      const outcome = await write('Putting back your files', () => flushes.undoCommand(session, target.place));
      if (outcome.conflicts.length > 0) notify('warning', `${name}: ${explain(outcome)}`, showLog);
      else if (outcome.written.length === 0)
        notify('info', `Your files are as they were before that command of ${name}.`);
      else notify('info', `Put back ${namesOf(outcome.written)}. What the command wrote there is staged in ${name}.`);
    },

    async undoFlush(target) {
      const { flushes } = await window.trustedWorkspace();
      const session = await picker.session(target, {
        writes: true,
        fits: (view) => view.undoable,
        question: "Undo which session's last flush?",
        none: 'There is no flush to undo.',
      });
      if (session === undefined) return;
      const name = await window.nameOf(session);
      await saveStagedEdits(session);
      const outcome = await write(`Undoing the flush of ${name}`, () => flushes.undo(session, target.flush));
      if (outcome.conflicts.length > 0) notify('warning', `${name}: ${explain(outcome)}`, showLog);
      else notify('info', `Undid the flush of ${namesOf(outcome.written)}. Its changes are staged again in ${name}.`);
      if (outcome.advice !== undefined) notify('warning', outcome.advice, showLog);
    },

    async verify(target) {
      const check = await checkOf(target);
      if (!check) return;
      const { workspace, session, verify } = check;
      const verification = await whileVerifying(window, workspace, session, () =>
        workspace.flushes.verify(session, verify),
      );
      const { state } = verification;
      const message = `${verificationLooks[state].text} for ${await window.nameOf(session)}.`;
      notify(state === 'passed' ? 'info' : 'warning', message, ...checkButtons(session, verification));
    },

    async findBreakingChange(target) {
      const check = await checkOf(target);
      if (check) await finder.find(check.session, check.verify);
    },

    async showVerification(target) {
      const session = await picker.stagedSession(target);
      if (session === undefined) return;
      const { verification } = await changes.get(session);
      const offer =
        verification?.state === 'failed' ? '\nFind the Breaking Change traces this failure to a change.\n' : '';
      checkOutput.replace(
        verification
          ? `$ ${verification.command}\n${verification.output}\n${offer}`
          : 'These changes have not been verified.',
      );
      checkOutput.show(true);
    },
  };
}

/** Does `work`, which verifies `session`, in a notification that shows the check's last line and can stop it. */
function whileVerifying<Result>(
  window: EditorWindow,
  { flushes }: Workspace,
  session: string,
  work: () => Promise<Result>,
): Promise<Result> {
  return withCancellableProgress(
    {
      title: 'Verifying the accepted changes',
      cancel: () => flushes.stopVerifying(session),
      listen: (progress) =>
        window.onDidReceive((event) => {
          const line = event.type === 'verifying' && event.session === session && event.text.trim().split('\n').at(-1);
          if (line) progress.report({ message: literal(line.slice(0, 200)) });
        }),
    },
    work,
  );
}

/** Asks first if the branch has diverged from the session's. */
async function mayFlushHere({ flushes }: Workspace, session: string, name: string): Promise<boolean> {
  const { divergence, waiting = '' } = await flushes.destination(session);
  if (divergence === undefined) return true;
  return confirm(`Flush ${name} onto another branch?`, `${divergence}\n\n${waiting}`.trim(), 'Flush Here');
}

/** The buttons that show what a session's last check printed, and that trace its failure. */
function checkButtons(session: string, { state }: VerificationView): NotificationButton[] {
  const output = { title: 'Show Output', command: 'greenroom.showVerification', argument: { session } };
  return state === 'failed' ? [bisectButton(session), output] : [output];
}

function namesOf(paths: readonly string[]): string {
  return paths.length === 1 ? paths.join() : counted(paths.length, 'file');
}

function explain({ explanations: [first = 'Nothing was written.', ...others] }: FlushOutcome): string {
  return others.length === 0 ? first : `${first} The log names ${counted(others.length, 'more conflict')}.`;
}
