import { posix } from 'node:path';
import * as vscode from 'vscode';
import { markedAndPending } from '../../../../../shared/marks';
import { counted } from '../../../../../shared/wording';
import { Queue, type HunkSelection, type SessionView, type StagedFileView } from '../../backend';
import type { Commands, WindowParts } from '../commands';
import { completeStep } from '../context-keys';
import { notify, type NotificationButton } from '../notifications';
import type { Target } from '../picker';
import { commitButtons } from './flush/commit-flush';
import { mayAcceptMarked } from './accept-marked';
import { mergeOf } from './hand-merges';
import { DoublePressGuard, needsReview, pendingIn, reopenedBy, type Direction } from './review-order';
import { decidedBy, largerThan } from './round-review';
import { saveStagedEdits } from './tabs';
import { overlayUri, stagedPathOf, type StagedPath } from './uris';

/** The commands of the review. */
export function reviewCommands(parts: WindowParts): Commands {
  return { ...navigationCommands(parts), ...acceptAndRejectCommands(parts), ...conflictCommands(parts) };
}

/** Looking at staged changes: in the inline review, in the editor's diffs, or as files. */
function navigationCommands({ window, changes, picker, documents, walk }: WindowParts): Commands {
  const [question, none, forAgents] = ['Open which file?', 'There is no staged text to open.', true];

  async function reviewChanges(target: Target): Promise<void> {
    const session = await picker.stagedSession(target, { forAgents });
    if (session === undefined) return;
    window.select(session);
    await walk.start(session);
  }

  async function step(direction: Direction): Promise<void> {
    const shown = await documents.activeWhenCurrent();
    return shown ? walk.step(shown, direction) : reviewChanges({});
  }

  return {
    reviewChanges,
    nextChange: () => step('next'),
    previousChange: () => step('previous'),

    async openChange({ session, path, line }) {
      if (session === undefined || path === undefined) return reviewChanges({ session });
      window.select(session);
      if (await walk.enter({ session, path }, { line })) return;
      const file = await (await window.workspace()).fileOf(path);
      await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file));
    },

    async toggleFold(target) {
      const picked = await picker.file(target, {
        fits: (file) => file.folded !== undefined,
        question,
        none: 'No lockfile or generated file is staged.',
        forAgents,
      });
      if (!picked) return;
      const named = { session: picked.session, path: picked.file.path };
      const stagedPath = activeAt({ documents }, named) ?? named;
      documents.toggleFold(stagedPath);
      await walk.enter(stagedPath);
    },

    async openDiff(target) {
      const picked = await picker.file(target, { fits: (file) => file.kind !== 'folder', question, none, forAgents });
      if (picked) await openDiff(picked.session, picked.file);
    },

    async openAllDiffs(target) {
      const session = await picker.stagedSession(target, { forAgents });
      if (session === undefined) return;
      const { sessions } = await window.workspace();
      await openAllDiffs(await sessions.get(session), (await changes.get(session)).files);
    },

    async openStagedFile(target) {
      const picked = await picker.file(target, {
        fits: (file) => file.kind !== 'folder' && file.change !== 'deleted',
        question,
        none,
        forAgents,
      });
      if (picked) await vscode.window.showTextDocument(overlayUri({ ...picked, path: picked.file.path }, 'staged'));
    },
  };
}

/** Opens the user's file and the staged one in the editor's own diff, where the staged side can be edited. */
async function openDiff(session: string, file: StagedFileView): Promise<void> {
  const empty = overlayUri({ session, path: file.path }, 'empty');
  const [before = empty, after = empty] = sidesOf(session, file);
  await vscode.commands.executeCommand('vscode.diff', before, after, `${posix.basename(file.path)} (Staged)`);
}

/** Opens all of a session's staged files in the editor's multi-file diff. */
async function openAllDiffs(session: SessionView, files: readonly StagedFileView[]): Promise<void> {
  const rows = files
    .filter((file) => file.kind !== 'folder')
    .map((file) => [overlayUri({ session: session.id, path: file.path }, 'staged'), ...sidesOf(session.id, file)]);
  await vscode.commands.executeCommand('vscode.changes', `Staged: ${session.title}`, rows);
}

function sidesOf(
  session: string,
  { path, change, movedFrom = path }: StagedFileView,
): [vscode.Uri | undefined, vscode.Uri | undefined] {
  return [
    change === 'added' ? undefined : overlayUri({ session, path: change === 'moved' ? movedFrom : path }, 'base'),
    change === 'deleted' ? undefined : overlayUri({ session, path }, 'staged'),
  ];
}

type Verdict = 'accept' | 'reject' | 'reject with a reason';

/** Accepting and rejecting a hunk, a file or everything, and taking a step back. */
function acceptAndRejectCommands(parts: WindowParts): Commands {
  const doublePress = new DoublePressGuard();
  const undos = new Queue();
  const decideHunk = (verdict: Verdict, { session, path, hunks }: Target): Promise<void> =>
    session !== undefined && hunks !== undefined
      ? decideNamed(parts, verdict, { session, path, hunks })
      : doublePress.run(() => decideAtCursor(parts, verdict));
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
  const watched = path === undefined ? undefined : activeAt(parts, { session, path });
  await decide(parts, verdict, session, { hunks });
  if (watched) await leaveIfDone(parts, watched);
}

async function decideAtCursor(parts: WindowParts, verdict: Verdict): Promise<void> {
  const shown = parts.documents.active;
  if (!shown) {
    // A press on text that is about to be replaced decides nothing, and moves nowhere.
    if (!(await parts.documents.activeWhenCurrent())) await vscode.commands.executeCommand('greenroom.reviewChanges');
    return;
  }
  const hunk = await parts.walk.hunkToDecide(shown);
  if (!hunk) return;
  const [hunks, larger] = [decidedBy(hunk).map(({ id }) => id), largerThan(hunk)];
  if (hunks.length === 0) {
    if (verdict === 'accept') await parts.walk.step(shown, 'next');
    else
      notify('info', 'The agent took this change back, so there is nothing to reject. To have it again, ask for it.');
    return;
  }
  if ((await decide(parts, verdict, shown.session, { hunks })) === 0) return;
  if (verdict !== 'accept' && larger !== undefined) {
    const whole = `Rejected the whole change of ${larger} in ${shown.path}, not only what was new in it.`;
    notify('info', whole, undoButton(shown.session));
  }
  await parts.walk.continueAfter(shown, hunk.start);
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
  const stagedPath = { session, path: picked.file.path };
  // Saving changes the file's hunks.
  if ((await saveStagedEdits(session)).length > 0) parts.changes.refresh();
  const file = (await parts.changes.get(session)).files.find(({ path }) => path === stagedPath.path);
  if (!file) return;
  const watched = activeAt(parts, stagedPath);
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
  if (watched) await leaveIfDone(parts, watched);
}

async function decideAll(parts: WindowParts, verdict: Verdict, target: Target): Promise<void> {
  const session = await parts.picker.stagedSession(target, { forAgents: verdict !== 'accept' });
  if (session === undefined) return;
  const name = await parts.window.nameOf(session);
  const selection = verdict === 'accept' ? await allToAccept(parts, session) : ({ all: true } as const);
  if (!selection) return;
  const decided = await decide(parts, verdict, session, selection);
  if (decided === 0) notify('info', `No changes are waiting for a decision in ${name}.`);
  else if (verdict === 'reject')
    notify('info', `Rejected ${counted(decided, 'change')} in ${name}. Undo Last Review Step takes that back.`);
}

/** Undefined if the user, told of the marked files, does not go on. What is staged while they are asked stays pending. */
async function allToAccept({ window }: WindowParts, session: string): Promise<HunkSelection | undefined> {
  const workspace = await window.trustedWorkspace();
  await saveStagedEdits(session);
  const review = await workspace.review.get(session);
  if (markedAndPending(review.files).length === 0) return { all: true };
  return (await mayAcceptMarked(session, review, 'Accept All')) ? { hunks: pendingIn(review) } : undefined;
}

async function undoStep({ window, changes, picker, walk }: WindowParts, target: Target): Promise<void> {
  const { review } = await window.trustedWorkspace();
  const inEditor = stagedPathOf(vscode.window.activeTextEditor?.document.uri);
  const session = await picker.session(
    { ...target, session: target.session ?? inEditor?.session },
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
  if (!reopened) return;
  const { path, hunk } = reopened;
  const isInRound = inEditor?.sinceReview && (await walk.enter({ session, path, sinceReview: true }, { hunk }));
  if (!isInRound) await walk.enter({ session, path }, { hunk });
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
  const others = verdict !== 'accept' && 'hunks' in selection ? decided - selection.hunks.length : 0;
  if (others > 0)
    notify('info', `Rejected, with the ${counted(others, 'change')} that can't stay without it.`, undoButton(session));
  completeStep('review');
  await offerFlush(parts, session);
  return decided;
}

function undoButton(session: string): NotificationButton {
  return { title: 'Undo', command: 'greenroom.undoReviewStep', argument: { session } };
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
  const { sessions, comments } = await window.workspace();
  if ((await sessions.get(session)).agent) return;
  const [name, unsent] = [await window.nameOf(session), await comments.unsent(session)];
  const flush = { title: 'Flush', command: 'greenroom.flush', argument: { session } };
  if (unsent > 0) {
    const send = { title: 'Send Comments', command: 'greenroom.sendComments', argument: { session } };
    notify('info', `Every change of ${name} is decided. Not sent yet: ${counted(unsent, 'comment')}.`, send, flush);
    return;
  }
  const question = `The review is done. Write ${counted(accepted, 'accepted change')} of ${name} to your files?`;
  notify('info', question, flush, ...(await commitButtons(window, session)));
}

/** The review in the active editor, if it is of this file. It may be the whole one, or a round's. */
function activeAt(
  { documents: { active } }: Pick<WindowParts, 'documents'>,
  { session, path }: StagedPath,
): StagedPath | undefined {
  return active?.session === session && active.path === path
    ? { session, path, sinceReview: active.sinceReview }
    : undefined;
}

async function leaveIfDone({ changes, walk }: WindowParts, stagedPath: StagedPath): Promise<void> {
  const { session, path, sinceReview } = stagedPath;
  const { files } = await (sinceReview ? changes.round(session) : changes.get(session));
  if (!files.some((file) => file.path === path && needsReview(file))) await walk.leave(stagedPath, 'next');
}

const conflictChoices = [
  { choice: 'mine', label: 'Keep Mine', detail: "Where the two collide, drop the agent's lines." },
  {
    choice: 'agent',
    label: "Keep the Agent's",
    detail: 'Where the two collide, stage its lines over yours for review.',
  },
  {
    choice: 'hand',
    label: 'Merge by Hand',
    detail: 'Edit both versions between conflict markers, then choose Finish Merge.',
  },
] as const;

type ConflictChoice = (typeof conflictChoices)[number]['choice'];

/** Ending a conflict between the user's changes and the staged ones. */
function conflictCommands({ window, changes, picker, walk, merges }: WindowParts): Commands {
  async function resolve(target: Target, given?: ConflictChoice): Promise<void> {
    const { review } = await window.trustedWorkspace();
    const stagedPath = await conflictOf(target);
    const choice = stagedPath && (given ?? (await askConflictChoice(stagedPath)));
    if (!choice) return;
    await saveStagedEdits(stagedPath.session);
    if (choice === 'hand') return merges.open(stagedPath);
    await review.resolve(stagedPath.session, stagedPath.path, { keep: choice });
    await merges.putAside(stagedPath);
    await showResult(stagedPath);
  }

  async function showResult(stagedPath: StagedPath): Promise<void> {
    changes.refresh();
    if (!(await walk.enter(stagedPath))) await walk.leave(stagedPath, 'next');
  }

  async function conflictOf(target: Target): Promise<StagedPath | undefined> {
    const [question, none] = ['Resolve which conflict?', 'There are no conflicts.'];
    const session = await picker.session(target, { fits: (view) => view.conflicts > 0, question, none });
    if (session === undefined) return undefined;
    const picked = await picker.file(
      { ...target, session },
      { fits: (file) => file.conflict !== undefined, question, none },
    );
    return picked && { session, path: picked.file.path };
  }

  return {
    resolveConflict: (target) => resolve(target),
    keepMine: (target) => resolve(target, 'mine'),
    keepAgents: (target) => resolve(target, 'agent'),
    mergeByHand: (target) => resolve(target, 'hand'),

    async finishMerge(target) {
      const stagedPath = mergeIn(target);
      if (!stagedPath) return;
      await merges.finish(stagedPath);
      await showResult(stagedPath);
    },

    async discardMerge(target) {
      const stagedPath = mergeIn(target);
      if (stagedPath && (await merges.discard(stagedPath))) await walk.enter(stagedPath);
    },
  };
}

function mergeIn({ session, path }: Target): StagedPath | undefined {
  if (session !== undefined && path !== undefined) return { session, path };
  const stagedPath = mergeOf(vscode.window.activeTextEditor?.document.uri);
  if (!stagedPath) notify('info', 'No merge is in front. Run Resolve Conflict, and choose Merge by Hand.');
  return stagedPath;
}

async function askConflictChoice({ path }: StagedPath): Promise<ConflictChoice | undefined> {
  const placeHolder = `You and the agent both changed ${path}`;
  return (await vscode.window.showQuickPick(conflictChoices, { placeHolder }))?.choice;
}
