import * as vscode from 'vscode';
import type { HunkSelection } from '../../backend';
import { saveStagedEdits } from '../files/tabs';
import { stagedPathOf, type StagedPath } from '../files/uris';
import { notify } from '../notifications';
import { Queue } from '../queue';
import { DoublePressGuard } from '../review/pace';
import { needsReview, reopenedBy } from '../review/review-order';
import { completeStep } from '../walkthrough';
import { counted } from '../wording';
import type { Commands, Target } from './commands';
import type { WindowParts } from './parts';

type Verdict = 'accept' | 'reject' | 'reject with a reason';

/** Accepting and rejecting a hunk, a file or everything, and taking a step back. */
export function decisionCommands(parts: WindowParts): Commands {
  const pace = new DoublePressGuard();
  const undos = new Queue();
  const decideHunk = (verdict: Verdict, { session, path, hunks }: Target): Promise<void> =>
    session !== undefined && hunks !== undefined
      ? decideNamed(parts, verdict, { session, path, hunks })
      : pace.run(() => decideAtCursor(parts, verdict));
  return {
    acceptChange: (target) => decideHunk('accept', target),
    rejectChange: (target) => decideHunk('reject', target),
    rejectWithReason: (target) => decideHunk('reject with a reason', target),
    acceptFile: (target) => decideFile(parts, 'accept', target),
    rejectFile: (target) => decideFile(parts, 'reject', target),
    acceptAll: (target) => decideAll(parts, 'accept', target),
    rejectAll: (target) => decideAll(parts, 'reject', target),
    undoReviewStep: (target) => undos.add(() => undoStep(parts, target)),
  };
}

/** A click leaves the page where it is, so that a second click can't land on another hunk's lens. */
async function decideNamed(
  parts: WindowParts,
  verdict: Verdict,
  { session, path, hunks }: { session: string; path?: string; hunks: string[] },
): Promise<void> {
  const watching = path !== undefined && isActive(parts, { session, path });
  await decide(parts, verdict, session, { hunks });
  if (watching) await leaveIfDone(parts, { session, path });
}

async function decideAtCursor(parts: WindowParts, verdict: Verdict): Promise<void> {
  const shown = parts.documents.active;
  if (!shown) {
    // A press on text that is about to be replaced decides nothing, and moves nowhere.
    if (!(await parts.documents.activeWhenCurrent())) await vscode.commands.executeCommand('greenroom.reviewChanges');
    return;
  }
  const hunk = await parts.walk.hunkToDecide(shown);
  if (hunk && (await decide(parts, verdict, shown.session, { hunks: [hunk.id] })) > 0) {
    await parts.walk.continueAfter(shown, hunk.start);
  }
}

async function decideFile(parts: WindowParts, verdict: Verdict, target: Target): Promise<void> {
  const picked = await parts.picker.file(target, {
    fits: (file) => file.conflict === undefined,
    forAgents: verdict !== 'accept',
    question: 'Which file?',
    none: 'There is nothing to decide here. A file in conflict must be resolved first.',
  });
  if (!picked) return;
  const { session } = picked;
  const place = { session, path: picked.file.path };
  // Saving changes the file's hunks.
  if ((await saveStagedEdits(session)).length > 0) parts.changes.refresh();
  const file = (await parts.changes.get(session)).files.find(({ path }) => path === place.path);
  if (!file) return;
  const watching = isActive(parts, place);
  // Rejecting a file that is wholly accepted takes it back.
  const hunks = needsReview(file) ? file.hunks.filter((hunk) => hunk.state === 'pending') : file.hunks;
  await decide(parts, verdict, session, { hunks: hunks.map((hunk) => hunk.id) });
  const staying = file.hunks.filter((hunk) => !hunks.includes(hunk)).map((hunk) => hunk.id);
  if (verdict === 'reject' && staying.length > 0) {
    const name = await parts.window.nameOf(session);
    const stay = `${counted(staying.length, 'accepted change')} ${staying.length === 1 ? 'stays' : 'stay'}`;
    notify('info', `Rejected ${counted(hunks.length, 'change')} in ${file.path}. ${stay} staged in ${name}.`, {
      title: 'Reject Accepted Too',
      command: 'greenroom.rejectChange',
      argument: { session, hunks: staying },
    });
  }
  if (watching) await leaveIfDone(parts, place);
}

async function decideAll(parts: WindowParts, verdict: Verdict, target: Target): Promise<void> {
  const session = await parts.picker.stagedSession(target, { forAgents: verdict !== 'accept' });
  if (session === undefined) return;
  const name = await parts.window.nameOf(session);
  const decided = await decide(parts, verdict, session, { all: true });
  if (decided === 0) notify('info', `No changes are waiting for a decision in ${name}.`);
  else if (verdict === 'reject')
    notify('info', `Rejected ${counted(decided, 'change')} in ${name}. Undo Last Review Step takes that back.`);
}

async function undoStep({ window, changes, picker, walk }: WindowParts, target: Target): Promise<void> {
  const { review } = await window.trustedWorkspace();
  const inEditor = stagedPathOf(vscode.window.activeTextEditor?.document.uri)?.session;
  const session = await picker.session(
    { ...target, session: target.session ?? inEditor },
    { forAgents: true, question: "Undo which session's last review step?", none: 'There are no sessions.' },
  );
  if (session === undefined) return;
  const [name, before] = [await window.nameOf(session), await review.get(session)];
  if (before.lastStep === undefined) {
    notify('info', `There is no review step to undo in ${name}.`);
    return;
  }
  const step = await review.undo(session).finally(() => changes.refresh());
  notify('info', `Undid ${step}, in ${name}.`);
  const reopened = reopenedBy(before.files, (await changes.get(session)).files);
  if (reopened) await walk.enter({ session, path: reopened.path }, { hunk: reopened.hunk });
}

/** Returns how many hunks were decided. */
async function decide(
  parts: WindowParts,
  verdict: Verdict,
  session: string,
  selection: HunkSelection,
): Promise<number> {
  const { review } = await parts.window.trustedWorkspace();
  const reason = verdict === 'reject with a reason' ? await askReason() : '';
  if (reason === undefined) return 0;
  await saveStagedEdits(session);
  const decided = await (
    verdict === 'accept' ? review.accept(session, selection) : review.reject(session, selection, reason || undefined)
  ).finally(() => parts.changes.refresh());
  if (decided === 0) return 0;
  completeStep('review');
  await offerFlush(parts, session);
  return decided;
}

async function askReason(): Promise<string | undefined> {
  const reason = await vscode.window.showInputBox({
    prompt: 'The agent reads this with your next message.',
    placeHolder: 'Why reject this change?',
    ignoreFocusOut: true,
  });
  return reason?.trim();
}

async function offerFlush({ window, changes }: WindowParts, session: string): Promise<void> {
  const { files, accepted } = await changes.get(session);
  if (accepted === 0 || files.some(needsReview)) return;
  if ((await (await window.workspace()).sessions.get(session)).agent) return;
  const name = await window.nameOf(session);
  notify('info', `The review is done. Write ${counted(accepted, 'accepted change')} of ${name} to your files?`, {
    title: 'Flush',
    command: 'greenroom.flush',
    argument: { session },
  });
}

function isActive({ documents: { active } }: WindowParts, place: StagedPath): boolean {
  return active?.session === place.session && active.path === place.path;
}

async function leaveIfDone({ changes, walk }: WindowParts, place: StagedPath): Promise<void> {
  const { files } = await changes.get(place.session);
  if (!files.some((file) => file.path === place.path && needsReview(file))) await walk.leave(place, 'next');
}
