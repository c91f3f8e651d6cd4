import { counted } from '../../../../../../shared/wording';
import type { CommentView } from '../../../backend';
import { notify } from '../../notifications';
import type { EditorWindow } from '../../window';
import type { StagedChanges } from '../staged-changes';

/** Says when the agent's turn for some comments has ended, and leads on to the next round. Its answers may all be off screen. */
export class AnswerNotices {
  /** By session, the ids of the comments that were last seen waiting. */
  private readonly waiting = new Map<string, readonly string[]>();

  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
  ) {}

  /** Takes a session's comments as they are now. */
  async notice(session: string, comments: readonly CommentView[]): Promise<void> {
    const before = this.waiting.get(session) ?? [];
    const now = comments.filter(({ remarks }) => remarks.some(({ state }) => state === 'waiting')).map(({ id }) => id);
    this.waiting.set(session, now.length > 0 ? [...new Set([...before, ...now])] : []);
    // A restore makes drafts of them again.
    const ended = comments.filter(({ id, state }) => before.includes(id) && state !== 'draft');
    if (now.length > 0 || ended.length === 0) return;

    const answered = ended.filter(({ state }) => state !== 'sent').length;
    const { files } = await this.changes.round(session);
    const share = `${answered < ended.length ? `${answered} of ` : ''}${counted(ended.length, 'comment')}`;
    const changed = files.length > 0 ? counted(files.length, 'file') : 'nothing';
    const round = { title: 'Show What Is New', command: 'greenroom.reviewNewChanges', argument: { session } };
    notify(
      'info',
      `The agent answered ${share} in ${await this.window.nameOf(session)}, and changed ${changed}.`,
      ...(files.length > 0 ? [round] : []),
      { title: 'Go to Comment', command: 'greenroom.goToComment', argument: { session } },
    );
  }
}
