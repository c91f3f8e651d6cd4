/* A person's comments on a review: writing them, and putting the unsent ones into one message for the agent. */
import { GreenroomError, unlessUnreadable } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { counted, linesInWords, shortened } from '../../../../../../shared/wording';
import { unsentIn, type Comment, type Remark } from '../../events/comments';
import type { SessionEvent } from '../../events/events';
import type { SessionState } from '../../events/session-state';
import { requireTopLevel } from '../../tasks/agent-tree';
import { checkIsWorkspacePath } from '../../vfs/paths';
import { anchorAt, CommentPlaces, type CommentPlace, type CommentTarget } from './comment-places';
import type { Services } from '../services';
import type { Prompt } from '../views';

export type { CommentPlace, CommentTarget };

/** One text of the person's in a thread, with the agent's answer to it. */
export interface RemarkView {
  readonly id: string;
  readonly text: string;
  /** `waiting` was sent, and the agent's turn for it has not ended. */
  readonly state: 'draft' | 'waiting' | 'sent';
  /** Markdown. With `isWholeReply`, the reply had no part for this comment, and this is all of it. */
  readonly answer?: { readonly text: string; readonly isWholeReply?: true };
}

/** A thread on some lines of a review, at the place where those are now. */
export interface CommentView extends CommentPlace {
  /** A number, by which the agent is told of it too. */
  readonly id: string;
  /** Its first remark. */
  readonly text: string;
  /** A `draft` has a remark that is not sent yet. */
  readonly state: 'draft' | 'sent' | 'answered' | 'resolved';
  /** The start of its lines as they were when it was made. */
  readonly quote: string;
  readonly remarks: readonly RemarkView[];
}

/** The comments of a session. Nothing here starts a run: to send them, give `prompt` to `runs`. */
export class Comments {
  private readonly places = new CommentPlaces();

  constructor(private readonly services: Services) {}

  /** Oldest first. */
  async list(session: string): Promise<CommentView[]> {
    const state = await this.services.log.state(session);
    return this.viewsOf(state.work.comments ?? [], state);
  }

  /** How many comments Send Comments would send. A session that can't be read has none, so that it can still be deleted. */
  async unsent(session: string): Promise<number> {
    const state = await unlessUnreadable(this.services.log.state(session));
    return state?.work.comments?.filter((comment) => unsentIn(comment).length > 0).length ?? 0;
  }

  /** Stores a draft, and returns its id. */
  async add(session: string, target: CommentTarget, text: string): Promise<string> {
    const { log, staging } = this.services;
    checkIsWorkspacePath(target.path);
    const checked = checkedText(text);
    await requireTopLevel(log, session, 'comment');
    const overlay = await staging.open(await log.state(session));
    const anchor = await anchorAt(overlay, target);
    const blobs = overlay.contents.unstored(anchor.lines ? [anchor.lines.hash] : []);
    const { work } = await log.update(session, ({ work: { comments = [], lastComment = 0 } }) => {
      if (comments.filter(({ resolved }) => !resolved).length >= limits.comments.open)
        throw new GreenroomError('invalid', `${limits.comments.open} comments are open. Resolve or delete some first.`);
      return { events: [{ type: 'comment-added', id: lastComment + 1, anchor, text: checked }], blobs };
    });
    return String(work.lastComment);
  }

  /** Adds a draft to a thread, and reopens that. */
  reply(session: string, id: string, text: string): Promise<void> {
    return this.change(session, id, (comment) => ({
      type: 'comment-written',
      id: comment.id,
      remark: (comment.remarks.at(-1)?.id ?? 0) + 1,
      text: checkedText(text),
    }));
  }

  /** Changes an unsent remark: by default the thread's last. */
  edit(session: string, id: string, text: string, remark?: string): Promise<void> {
    return this.change(session, id, (comment) => ({
      type: 'comment-written',
      id: comment.id,
      remark: draftIn(comment, remark).id,
      text: checkedText(text),
    }));
  }

  /** Deletes a thread, or one unsent remark of it. */
  delete(session: string, id: string, remark?: string): Promise<void> {
    return this.change(session, id, (comment) => ({
      type: 'comment-deleted',
      id: comment.id,
      remark: remark === undefined ? undefined : draftIn(comment, remark).id,
    }));
  }

  /** A resolved comment is not sent. */
  resolve(session: string, id: string): Promise<void> {
    return this.change(session, id, (comment) => ({ type: 'comment-resolved', id: comment.id, resolved: true }));
  }

  reopen(session: string, id: string): Promise<void> {
    return this.change(session, id, (comment) => ({ type: 'comment-resolved', id: comment.id, resolved: false }));
  }

  /** The unsent comments as one message. They count as sent once `runs.send`, `start` or `steer` has stored it. */
  async prompt(session: string): Promise<Prompt> {
    const state = await this.services.log.state(session);
    const unsent = (state.work.comments ?? []).filter((comment) => unsentIn(comment).length > 0);
    const views = await this.viewsOf(unsent, state);
    const [first] = views;
    if (!first) {
      const isWaiting = state.work.comments?.some(({ remarks }) =>
        remarks.some((remark) => remarkView(remark).state === 'waiting'),
      );
      const advice = isWaiting
        ? 'Those that were sent already still wait for answers. Resume the session if it has stopped.'
        : 'Comment on a line first.';
      throw new GreenroomError('not-found', `There are no unsent comments. ${advice}`);
    }
    const task =
      views.length === 1
        ? 'Make the change that it asks for, or say why not. Then answer it briefly.'
        : 'Make the changes that they ask for, or say why not. Then answer each one briefly in your last message, ' +
          `in a paragraph that starts with its label, such as "Comment ${first.id}:".`;
    return {
      text: [`I have ${counted(views.length, 'comment')} on your changes.`, ...views.map(worded), task].join('\n\n'),
      comments: views.map((view) => ({
        id: view.id,
        where: linesInWords(view),
        remarks: view.remarks.filter(({ state }) => state === 'draft').map(({ id, text }) => ({ id, text })),
      })),
    };
  }

  private async viewsOf(comments: readonly Comment[], state: SessionState): Promise<CommentView[]> {
    if (comments.length === 0) return [];
    const overlay = await this.services.staging.open(state);
    const views: CommentView[] = [];
    for (const comment of comments) {
      views.push({
        id: String(comment.id),
        ...(await this.places.of(overlay, comment.anchor)),
        text: comment.remarks[0]?.text ?? '',
        state: stateOf(comment),
        quote: comment.anchor.quote,
        remarks: comment.remarks.map(remarkView),
      });
    }
    return views;
  }

  private async change(session: string, id: string, decide: (comment: Comment) => SessionEvent): Promise<void> {
    await this.services.log.update(session, (state) => {
      const comment = commentIn(state, id);
      if (!comment) throw new GreenroomError('not-found', `There is no comment ${id}. It may have been deleted.`);
      return { events: [decide(comment)] };
    });
  }
}

/** What is stored with a prompt's message. It throws if the comments in the prompt are no longer the unsent ones. */
export function sentWith({ comments }: Prompt, state: SessionState): SessionEvent[] {
  if (!comments) return [];
  const sent = comments.map(({ id, where, remarks }) => {
    const comment = commentIn(state, id);
    const drafts = comment ? unsentIn(comment) : [];
    if (!remarks.every((each) => drafts.some((draft) => String(draft.id) === each.id && draft.text === each.text)))
      throw new GreenroomError('stale', `Comment ${id} was changed or sent meanwhile, so nothing was sent. Try again.`);
    return { id: Number(id), where, remarks: remarks.map((each) => Number(each.id)) };
  });
  return [{ type: 'comments-sent', comments: sent }];
}

function commentIn({ work }: SessionState, id: string): Comment | undefined {
  return work.comments?.find((each) => String(each.id) === id);
}

function draftIn({ id, remarks }: Comment, wanted: string | undefined): Remark {
  const remark = wanted === undefined ? remarks.at(-1) : remarks.find((each) => String(each.id) === wanted);
  if (!remark) throw new GreenroomError('not-found', `That part of comment ${id} has been deleted.`);
  if (remark.sent) throw new GreenroomError('refused', `Comment ${id} has been sent. Reply to it instead.`);
  return remark;
}

function checkedText(text: string): string {
  const most = limits.comments.characters;
  if (text.trim() === '') throw new GreenroomError('invalid', 'The comment is empty. Say what should change.');
  if (text.length > most) throw new GreenroomError('invalid', `The comment is over ${most} characters. Shorten it.`);
  return text.trim();
}

function stateOf(comment: Comment): CommentView['state'] {
  if (comment.resolved) return 'resolved';
  if (unsentIn(comment).length > 0) return 'draft';
  const answer = comment.remarks.at(-1)?.answer;
  return answer && !answer.isWholeReply ? 'answered' : 'sent';
}

function remarkView({ id, text, sent, answer }: Remark): RemarkView {
  const state = !sent ? 'draft' : sent.stage === 'done' ? 'sent' : 'waiting';
  return { id: String(id), text, state, ...(answer && { answer }) };
}

/** A comment in the message. A reply repeats what it follows, since a compaction or another agent may have lost that. */
function worded(view: CommentView): string {
  const { id, quote, remarks, removed, outdated } = view;
  const about = removed ? ' (lines that you removed)' : outdated && quote !== '' ? ' (as the lines were then)' : '';
  const earlier = remarks.findLast(({ state }) => state !== 'draft');
  const answered = earlier?.answer && !earlier.answer.isWholeReply ? ` You answered: ${gist(earlier.answer.text)}` : '';
  return [
    `Comment ${id}, on ${linesInWords(view)}${about}`,
    ...(quote === '' ? [] : quote.split('\n').map((line) => `> ${line}`)),
    ...(earlier ? [`(I wrote: ${gist(earlier.text)}${answered})`] : []),
    ...remarks.filter(({ state }) => state === 'draft').map(({ text }) => text),
  ].join('\n');
}

const GIST_CHARACTERS = 300;

function gist(text: string): string {
  return `"${shortened(text.replace(/\s+/g, ' '), GIST_CHARACTERS)}"`;
}
