import { counted } from '../../../../../../shared/wording';
import type { CommentView } from '../../../backend';
import { notify } from '../../notifications';
import type { EditorWindow } from '../../window';
import type { StagedChanges } from '../staged-changes';

/** Says when the agent's turn for some comments has ended, and leads on to the next round. Its answers may all be off screen. */
export class AnswerNotices {
  /** By session, the remarks whose turn had not ended. Drafts count, since a quick turn is over between two looks. */
  private readonly open = new Map<string, ReadonlySet<string>>();

  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
  ) {}

  /** Takes a session's comments as they are now. */
  async notice(session: string, comments: readonly CommentView[]): Promise<void> {
    const before = this.open.get(session) ?? new Set<string>();
    const remarks = comments.flatMap((comment) =>
      comment.remarks.map(({ id, state }) => ({ key: `${comment.id} ${id}`, state, comment })),
    );
    const isWaiting = remarks.some(({ state }) => state === 'waiting');
    const open = remarks.filter(({ key, state }) => state !== 'sent' || (isWaiting && before.has(key)));
    this.open.set(session, new Set(open.map(({ key }) => key)));
    const done = remarks.filter(({ key, state }) => state === 'sent' && before.has(key));
    const ended = [...new Set(done.map(({ comment }) => comment))];
    if (isWaiting || ended.length === 0) return;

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
