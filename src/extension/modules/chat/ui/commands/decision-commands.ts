import * as vscode from 'vscode';
import type { HunkSelection } from '../../backend';
import type { StagedPath } from '../files/uris';
import { notify } from '../notifications';
import { Pace } from '../review/pace';
import { needsReview } from '../review/review-order';
import { completeStep } from '../walkthrough';
import { counted } from '../wording';
import type { Commands, Target } from './commands';
import type { Parts } from './parts';

type Verdict = 'accept' | 'reject' | 'reject with a reason';

/** Accepting and rejecting a hunk, a file or everything. */
export function decisionCommands(parts: Parts): Commands {
  const pace = new Pace();
  const decideHunk = (verdict: Verdict, { session, path, hunk }: Target): Promise<void> =>
    session !== undefined && hunk !== undefined
      ? decideNamed(parts, verdict, { session, path, hunk })
      : pace.run(() => decideAtCursor(parts, verdict));
  return {
    acceptChange: (target) => decideHunk('accept', target),
    rejectChange: (target) => decideHunk('reject', target),
    rejectWithReason: (target) => decideHunk('reject with a reason', target),
    acceptFile: (target) => decideFile(parts, 'accept', target),
    rejectFile: (target) => decideFile(parts, 'reject', target),
    acceptAll: (target) => decideAll(parts, 'accept', target),
    rejectAll: (target) => decideAll(parts, 'reject', target),
  };
}

/** A click leaves the page where it is, so that a second click can't land on another hunk's lens. */
async function decideNamed(
  parts: Parts,
  verdict: Verdict,
  { session, path, hunk }: { session: string; path?: string; hunk: string },
): Promise<void> {
  const watching = path !== undefined && isActive(parts, { session, path });
  await decide(parts, verdict, session, { hunks: [hunk] });
  if (watching) await leaveIfDone(parts, { session, path });
}

async function decideAtCursor(parts: Parts, verdict: Verdict): Promise<void> {
  const shown = parts.documents.active;
  if (!shown) {
    // A press on text that is about to be replaced decides nothing, and moves nowhere.
    if (!(await parts.documents.activeWhenCurrent())) await vscode.commands.executeCommand('greenroom.reviewChanges');
    return;
  }
  const hunk = await parts.walk.aim(shown);
  if (hunk && (await decide(parts, verdict, shown.session, { hunks: [hunk.id] }))) {
    await parts.walk.carryOn(shown, hunk.start);
  }
}

async function decideFile(parts: Parts, verdict: Verdict, target: Target): Promise<void> {
  const picked = await parts.picker.file(target, {
    fits: (file) => file.conflict === undefined,
    forAgents: verdict !== 'accept',
    question: 'Which file?',
    none: 'There is nothing to decide here. A file in conflict must be resolved first.',
  });
  if (!picked) return;
  const { session, file } = picked;
  const place = { session, path: file.path };
  const watching = isActive(parts, place);
  // Rejecting a file that is wholly accepted takes it back.
  const hunks = needsReview(file) ? file.hunks.filter((hunk) => hunk.state === 'pending') : file.hunks;
  await decide(parts, verdict, session, { hunks: hunks.map((hunk) => hunk.id) });
  if (watching) await leaveIfDone(parts, place);
}

async function decideAll(parts: Parts, verdict: Verdict, target: Target): Promise<void> {
  const session = await parts.picker.stagedSession(target, { forAgents: verdict !== 'accept' });
  if (session === undefined) return;
  if (!(await decide(parts, verdict, session, { all: true }))) notify('info', 'No changes are waiting for a decision.');
}

/** False if nothing was decided. */
async function decide(parts: Parts, verdict: Verdict, session: string, selection: HunkSelection): Promise<boolean> {
  const { review } = await parts.window.trustedWorkspace();
  const reason = verdict === 'reject with a reason' ? await askReason() : '';
  if (reason === undefined) return false;
  const decided = await (
    verdict === 'accept' ? review.accept(session, selection) : review.reject(session, selection, reason || undefined)
  ).finally(() => parts.changes.refresh());
  if (decided === 0) return false;
  completeStep('review');
  await offerFlush(parts, session);
  return true;
}

async function askReason(): Promise<string | undefined> {
  const reason = await vscode.window.showInputBox({
    prompt: 'The agent reads this with your next message.',
    placeHolder: 'Why reject this change?',
    ignoreFocusOut: true,
  });
  return reason?.trim();
}

async function offerFlush({ window, changes }: Parts, session: string): Promise<void> {
  const { files, accepted } = await changes.get(session);
  if (accepted === 0 || files.some(needsReview)) return;
  if ((await (await window.workspace()).sessions.get(session)).agent) return;
  notify('info', `The review is done. Write ${counted(accepted, 'accepted change')} to your files?`, {
    title: 'Flush',
    command: 'greenroom.flush',
    argument: { session },
  });
}

function isActive({ documents: { active } }: Parts, place: StagedPath): boolean {
  return active?.session === place.session && active.path === place.path;
}

async function leaveIfDone({ changes, walk }: Parts, place: StagedPath): Promise<void> {
  const { files } = await changes.get(place.session);
  if (!files.some((file) => file.path === place.path && needsReview(file))) await walk.leave(place, 'next');
}
