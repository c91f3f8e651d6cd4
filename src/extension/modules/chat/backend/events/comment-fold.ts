/*
 * What each event does to a person's comments on a review.
 *
 * 1. A comment names lines of one stored version of a file. Where they are now is derived (`workspace/comments/`).
 * 2. Only a person's delete removes what they wrote. A restore takes back that it was sent, and what was answered.
 * 3. A comment's number is never used again in its session, so the agent can be asked to answer by number.
 */
import { limits } from '../../../../../shared/limits';
import { answersIn, clippedAnswer } from './comment-answers';
import { pathsOfAnchor, type Comment, type Remark } from './comments';
import type { EventOf, Logged } from './events';
import { responseText } from './messages';
import type { WorkingState } from './working-state';

/** `after`, which is the work after `event` in all else, with its comments moved on from those of `before`. */
export function withComments(before: WorkingState, after: WorkingState, event: Logged): WorkingState {
  if (event.type === 'comment-added') {
    const { id, anchor, text } = event;
    const comments = [...withoutOldResolved(before.comments ?? []), { id, anchor, remarks: [{ id: 1, text }] }];
    return { ...after, comments, lastComment: id };
  }
  const { comments, lastComment } = before;
  if (!comments) return after;
  if (event.type === 'checkpoint-restored')
    return { ...after, comments: comments.map((each) => restored(each, after.comments)), lastComment };
  const changed = foldComments(comments, event, before);
  const isSame = changed.length === comments.length && changed.every((each, index) => each === comments[index]);
  return isSame ? after : { ...after, comments: changed };
}

function foldComments(comments: Comment[], event: Logged, { answerDue }: WorkingState): Comment[] {
  const changing = (id: number, change: (comment: Comment) => Partial<Comment>): Comment[] =>
    comments.map((each) => (each.id === id ? { ...each, ...change(each) } : each));
  switch (event.type) {
    case 'comment-written':
      return changing(event.id, ({ remarks }) => ({ remarks: written(remarks, event), resolved: undefined }));
    case 'comment-deleted':
      return changing(event.id, ({ remarks }) => ({
        remarks: remarks.filter(({ id }) => id !== (event.remark ?? id)),
      })).filter(({ remarks }) => remarks.length > 0);
    case 'comment-resolved':
      return changing(event.id, () => ({ resolved: event.resolved || undefined }));
    case 'comments-sent':
      return comments.map((comment) => {
        const told = event.comments.find(({ id }) => id === comment.id);
        if (!told) return comment;
        const sent = { stage: 'queued', where: told.where } as const;
        const remarks = comment.remarks.map((each) => (told.remarks.includes(each.id) ? { ...each, sent } : each));
        return { ...comment, remarks };
      });
    case 'messages-sent': {
      // A message that steers the turn, or that follows a stop or a failure, leaves the answers due.
      const isNewTurn = !answerDue && event.messages.some(({ from }) => from === 'user') && comments.some(isAnswered);
      return advanced(isNewTurn ? comments.map(doneIfAnswered) : comments, 'queued', 'heard');
    }
    case 'response-finished':
      return withAnswers(comments, event);
    case 'run-ended':
      return event.status === 'completed' ? advanced(comments, 'heard', 'done') : comments;
    case 'overlay-changed':
      return comments.map((comment) => followingMoves(comment, event));
    default:
      return comments;
  }
}

function written(remarks: readonly Remark[], { remark: id, text }: EventOf<'comment-written'>): Remark[] {
  return remarks.some((each) => each.id === id)
    ? remarks.map((each) => (each.id === id ? { id, text } : each))
    : [...remarks, { id, text }];
}

type Stage = NonNullable<Remark['sent']>['stage'];

function advanced(comments: readonly Comment[], from: Stage, stage: Stage): Comment[] {
  return comments.map((comment) => {
    if (!comment.remarks.some(({ sent }) => sent?.stage === from)) return comment;
    const remarks = comment.remarks.map((each) =>
      each.sent?.stage === from ? { ...each, sent: { ...each.sent, stage } } : each,
    );
    return { ...comment, remarks };
  });
}

/** The remark under which the agent's next words go. */
function awaiting({ remarks }: Comment): Remark | undefined {
  return remarks.findLast(({ sent }) => sent?.stage === 'heard');
}

function isAnswered(comment: Comment): boolean {
  return awaiting(comment)?.answer !== undefined;
}

function doneIfAnswered(comment: Comment): Comment {
  return (isAnswered(comment) ? advanced([comment], 'heard', 'done')[0] : undefined) ?? comment;
}

function withAnswers(comments: Comment[], { parts }: EventOf<'response-finished'>): Comment[] {
  const asked = comments.flatMap((comment) => {
    const where = awaiting(comment)?.sent?.where;
    return where === undefined ? [] : { id: comment.id, where };
  });
  if (asked.length === 0) return comments;
  const reply = responseText(parts);
  if (reply.trim() === '') return comments;
  const isLast = parts.every(({ type }) => type !== 'tool-call');
  const answers = answersIn(reply, asked, isLast);
  return comments.map((comment) => {
    const [remark, text] = [awaiting(comment), answers.get(comment.id)];
    const hasOwnAnswer = remark?.answer !== undefined && !remark.answer.isWholeReply;
    if (!remark || (text === undefined && (!isLast || hasOwnAnswer))) return comment;
    const answer = text === undefined ? ({ text: clippedAnswer(reply), isWholeReply: true } as const) : { text };
    return { ...comment, remarks: comment.remarks.map((each) => (each === remark ? { ...each, answer } : each)) };
  });
}

/** A flush forgets where a file came from, so each move is noted as it is staged. */
function followingMoves(comment: Comment, { entries }: EventOf<'overlay-changed'>): Comment {
  const known = pathsOfAnchor(comment.anchor);
  const moved = entries.filter(
    ({ path, movedFrom }) => movedFrom !== undefined && known.includes(movedFrom) && !known.includes(path),
  );
  if (moved.length === 0) return comment;
  const otherPaths = [...moved.map(({ path }) => path), ...comment.anchor.otherPaths];
  return { ...comment, anchor: { ...comment.anchor, otherPaths } };
}

/** A comment as it is now, with only those of its remarks sent that the restored conversation holds. */
function restored(comment: Comment, past: readonly Comment[] = []): Comment {
  const then = past.find(({ id }) => id === comment.id)?.remarks ?? [];
  const remarks = comment.remarks.map(
    ({ id, text }) => then.find((each) => each.id === id && each.text === text) ?? { id, text },
  );
  return { ...comment, remarks };
}

/** The state's size must not follow the history's. The log keeps the rest. */
function withoutOldResolved(comments: readonly Comment[]): Comment[] {
  const old = new Set(comments.filter(({ resolved }) => resolved).slice(0, -limits.comments.resolved));
  return comments.filter((each) => !old.has(each));
}
