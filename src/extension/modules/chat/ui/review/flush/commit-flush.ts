/* The steps of Flush and Commit on either side of the flush: the message before it, and the commit after it. */
import { unlessFails } from '../../../../../../shared/errors';
import { commitInWords, listInWords, shortened } from '../../../../../../shared/wording';
import type { WindowParts } from '../../commands';
import { notify, reviewButton, showLog, withCancellableProgress, type NotificationButton } from '../../notifications';
import type { Target } from '../../picker';
import { literal } from '../../row-text';
import type { EditorWindow } from '../../window';

const QUOTED_CHARACTERS = 300;

/** The button for Flush and Commit; none where a commit is known to fail, as it does without a repository. */
export async function commitButtons(window: EditorWindow, session: string): Promise<NotificationButton[]> {
  const draft = await unlessFails((await window.workspace()).commits.draft(session), 'io');
  if (!draft || draft.obstacle !== undefined) return [];
  return [{ title: 'Flush and Commit', command: 'greenroom.flushAndCommit', argument: { session } }];
}

/** Opens the message for what the session has accepted, or has flushed and not committed. */
export async function openCommitMessage(
  { window, picker, changes, messages }: WindowParts,
  target: Target,
): Promise<void> {
  const { commits } = await window.trustedWorkspace();
  const session = await picker.session(target, {
    writes: true,
    fits: (view) => view.stagedFiles > 0 || (view.undoable && view.id === window.session),
    question: "Flush and commit which session's changes?",
    none: 'There are no staged changes.',
  });
  if (session === undefined) return;
  const [draft, { accepted }] = await Promise.all([commits.draft(session), changes.get(session)]);
  if (accepted === 0 && draft.uncommitted.length === 0) {
    const name = await window.nameOf(session);
    notify('info', `No changes are accepted in ${name}, so there is nothing to commit.`, reviewButton(session));
  } else if (draft.obstacle !== undefined) {
    const only = { title: 'Flush Without a Commit', command: 'greenroom.flush', argument: { session } };
    notify('warning', `Can't commit, so nothing was written. ${draft.obstacle}`, accepted > 0 ? only : showLog);
  } else {
    await messages.open(session, draft.message);
  }
}

/** Commits what the session has flushed, and says how that went after the sentence `flushed`. */
export async function commitFlushed(
  { window, messages }: WindowParts,
  session: string,
  message: string,
  flushed: string,
): Promise<void> {
  const workspace = await window.trustedWorkspace();
  const { commits, notes, failure } = await withCancellableProgress(
    {
      title: 'Committing',
      cancel: () => workspace.commits.stop(session),
      listen: (progress) =>
        window.onDidReceive((event) => {
          const line = event.type === 'committing' && event.session === session && event.text.trim().split('\n').at(-1);
          if (line) progress.report({ message: literal(shortened(line, QUOTED_CHARACTERS)) });
        }),
    },
    () => workspace.commits.commit(session, { message }),
  );
  const made = commits.length > 0 ? `Committed ${listInWords(commits.map(commitInWords))}.` : '';
  if (!failure) {
    await messages.discard(session);
    const said = [made || 'There was nothing to commit.', flushed, ...notes].join(' ').trim();
    notify('info', said, ...(notes.length > 0 ? [showLog] : []));
    for (const note of notes) window.log.info(note);
    return;
  }
  window.log.warn(`${failure.reason}\n${failure.output}`);
  const printed = failure.output && `It printed: ${failure.output.slice(-QUOTED_CHARACTERS).replace(/\s+/g, ' ')}`;
  const said = [flushed, made, 'The flush stands, but it is not committed.', failure.reason, ...notes, printed];
  const again = { title: 'Commit Again', command: 'greenroom.flushAndCommit', argument: { session, commit: 'alone' } };
  notify('warning', said.filter(Boolean).join(' '), again, showLog);
}
