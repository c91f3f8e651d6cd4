/* The commands on comments. Each works from its button in a thread, and from the palette on the comment at the cursor. */
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../../shared/errors';
import { counted, linesInWords } from '../../../../../../shared/wording';
import type { CommentView } from '../../../backend';
import type { WindowParts } from '../../commands';
import { confirm, notify, reportError } from '../../notifications';
import { targetOf } from '../../picker';
import { literal, oneLine } from '../../row-text';
import { CommentBoxes, isTypingComment } from './comment-boxes';
import { rowMeant, rowsOfPlace, type Rows } from './comment-rows';
import { RemarkRow, type ShownThread } from './comment-thread';
import { CommentThreads, takesComments } from './comment-threads';
import { hunkAt } from '../review-order';
import { saveDocuments } from '../tabs';
import { stagedPathOf } from '../uris';

type Parts = Pick<WindowParts, 'window' | 'changes' | 'documents' | 'runner'>;

/** A comment of a session. */
interface Chosen {
  readonly session: string;
  readonly comment: CommentView;
}

/** Shows comments in the editor, and registers their commands. The editor gives those its own objects, and no `Target`. */
export function registerComments(parts: Parts): vscode.Disposable {
  const boxes = new CommentBoxes(parts.window, parts.changes);
  const threads = new CommentThreads(parts.window, parts.changes, parts.documents, boxes);
  /** The threads and rows whose boxes are being saved. A box keeps its text until then, so a second key would save it again. */
  const saving = new Set<unknown>();
  const register = (commands: Record<string, (argument: never) => unknown>, isBox: boolean): vscode.Disposable[] =>
    Object.entries(commands).map(([name, command]) =>
      vscode.commands.registerCommand(`greenroom.${name}`, async (argument: never) => {
        const box = isBox ? boxOf(argument) : undefined;
        if (saving.has(box)) throw new vscode.CancellationError();
        if (box) saving.add(box);
        try {
          await command(argument);
        } catch (error) {
          reportError(parts.window.log, error);
          // The editor empties a box unless its command fails. It says nothing of a cancellation.
          if (isBox) throw new vscode.CancellationError();
        } finally {
          saving.delete(box);
        }
      }),
    );
  return vscode.Disposable.from(
    threads,
    boxes,
    ...register(boxCommands(parts, threads, boxes), true),
    ...register(threadCommands(parts, threads, boxes), false),
  );
}

function boxOf(argument: vscode.CommentReply | RemarkRow): vscode.CommentThread | RemarkRow {
  return argument instanceof RemarkRow ? argument : argument.thread;
}

/** The buttons under a box that text is typed in. */
function boxCommands(
  { window }: Parts,
  threads: CommentThreads,
  boxes: CommentBoxes,
): Record<string, (argument: never) => unknown> {
  return {
    async saveComment({ thread, text }: vscode.CommentReply) {
      const { comments } = await window.trustedWorkspace();
      await boxes.saving(text);
      const shown = threads.shownAs(thread);
      if (shown) await comments.reply(shown.session, shown.comment.id, text);
      else {
        const target = threads.targetIn(thread.uri, rowsOf(thread.range ?? new vscode.Range(0, 0, 0, 0)));
        // Lines that were just typed into the staged text can be commented on only once they are staged.
        await saveDocuments((uri) => uri.toString() === thread.uri.toString());
        await comments.add(stagedPathOf(thread.uri)?.session ?? '', target, text);
      }
      boxes.done(text);
      await focusEditor();
      if (!shown) thread.dispose();
      await threads.refresh();
    },

    async saveCommentEdit(row: RemarkRow) {
      const { comments } = await window.trustedWorkspace();
      const { session, comment } = row.owner;
      await boxes.saving(row.body);
      // If it was sent while it was being changed, the new text can only follow it.
      if (row.contextValue === 'draft') await comments.edit(session, comment.id, row.body, row.id);
      else await comments.reply(session, comment.id, row.body);
      boxes.done(row.body);
      await threads.refresh();
      row.owner.stopEditing(row);
      await focusEditor();
    },

    async cancelCommentEdit(row: RemarkRow) {
      boxes.done(row.body);
      row.owner.stopEditing(row);
      await focusEditor();
    },
  };
}

function threadCommands(
  parts: Parts,
  threads: CommentThreads,
  boxes: CommentBoxes,
): Record<string, (argument: unknown) => unknown> {
  const { window, documents, runner } = parts;
  const isOpen = ({ state }: CommentView): boolean => state !== 'resolved';

  function atCursor(fits: (comment: CommentView) => boolean): ShownThread[] {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return [];
    const { line } = editor.selection.active;
    const fitting = threads.in(editor.document.uri).filter(({ comment }) => fits(comment));
    const between = (start: number, end: number): ShownThread[] =>
      fitting.filter(({ thread: { range } }) => range && range.start.line < end && range.end.line >= start);
    // The keys go to a change's first row, and its comment is seldom on that one.
    const review = documents.reviewOf(editor.document);
    const [onLine, hunk] = [between(line, line + 1), review && hunkAt(review, line)];
    return onLine.length === 0 && hunk ? between(hunk.start, hunk.end) : onLine;
  }

  /** The comment of the button that was pressed, else the only one at the cursor, else the user's pick. */
  async function choose(argument: unknown, verb: string, fits = isOpen): Promise<Chosen | undefined> {
    const near = atCursor(fits);
    const given = argument instanceof RemarkRow ? argument.owner : threads.shownAs(argument);
    return given ?? (near.length === 1 ? near[0] : pickComment(parts, window.sessionInFocus, verb, fits));
  }

  async function goTo({ session, comment }: Chosen): Promise<ShownThread | undefined> {
    window.select(session);
    const shown = await documents.open({ session, path: comment.path });
    const file = vscode.Uri.file(await (await window.workspace()).fileOf(comment.path));
    const editor = shown?.editor ?? (await vscode.window.showTextDocument(file).then(undefined, () => undefined));
    if (!editor) {
      notify('info', `${comment.path} is gone. Comment ${comment.id} says: ${oneLine(comment.text)}`);
      return undefined;
    }
    await threads.refresh();
    const row = shown ? rowsOfPlace(shown.review, comment).last : comment.endLine - 1;
    editor.selection = new vscode.Selection(row, 0, row, 0);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.AtTop);
    const thread = threads.in(editor.document.uri).find((each) => each.comment.id === comment.id);
    if (thread) thread.thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return thread;
  }

  /** The editor has no command that opens a thread's own box for a reply. */
  async function reply({ session, comment }: Chosen, value?: string): Promise<void> {
    const prompt = literal(`Reply to comment ${comment.id}: ${oneLine(comment.text)}`);
    const text = await vscode.window.showInputBox({ prompt, value, ignoreFocusOut: true });
    if (!text?.trim()) return;
    try {
      await (await window.trustedWorkspace()).comments.reply(session, comment.id, text);
    } catch (error) {
      reportError(window.log, error);
      await reply({ session, comment }, text);
    }
  }

  return {
    async commentOnLine() {
      await window.trustedWorkspace();
      const shown = await documents.activeWhenCurrent();
      const editor = vscode.window.activeTextEditor;
      const session = stagedPathOf(editor?.document.uri)?.session;
      if (!editor || session === undefined || !takesComments(editor.document.uri))
        throw new GreenroomError('refused', 'Put the cursor on a line of a review, or of a staged file, first.');
      if ((await (await window.workspace()).sessions.get(session)).agent)
        throw new GreenroomError('refused', "A task's changes take no comments. Deny the task, and say why.");
      const row = shown && editor.selection.isEmpty ? rowMeant(shown.review, editor.selection.active.line) : undefined;
      const { first, last } =
        row === undefined ? rowsOf(editor.selection, { wholeLines: true }) : { first: row, last: row };
      // The editor opens no second box below a line: it would only fold the thread that is there.
      const there = threads.in(editor.document.uri).find(({ thread }) => thread.range?.end.line === last);
      if (there) return reply(there);
      editor.selection = new vscode.Selection(first, 0, last, editor.document.lineAt(last).text.length);
      boxes.opening(threads.targetIn(editor.document.uri, { first, last }));
      await vscode.commands.executeCommand('workbench.action.addComment');
    },

    async sendComments(argument) {
      const { comments, sessions } = await window.trustedWorkspace();
      const session = targetOf([argument ?? {}]).session ?? window.sessionInFocus;
      const unsent = session === undefined ? 0 : await comments.unsent(session);
      if (session === undefined || unsent === 0) {
        const advice = isTypingComment() ? 'Save the one in its box first.' : 'Run Comment on This Line in a review.';
        notify('info', `There are no unsent comments. ${advice}`);
        return;
      }
      const question = `Send ${counted(unsent, 'comment')} without the one that you are typing?`;
      if (isTypingComment() && !(await confirm(question, 'Its text stays in its box.', 'Send'))) return;
      window.select(session);
      const wasRunning = (await sessions.get(session)).status === 'running';
      if ((await runner.send(await comments.prompt(session))) && wasRunning)
        notify('info', `The agent is still working, and gets ${counted(unsent, 'comment')} at its next step.`);
    },

    async goToComment(argument) {
      const { session = window.sessionInFocus, comment: id } = targetOf([argument ?? {}]);
      const all = session === undefined ? [] : await (await window.workspace()).comments.list(session);
      const comment = all.find((each) => each.id === id);
      const chosen = session && comment ? { session, comment } : await pickComment(parts, session, 'go to', () => true);
      if (chosen) await goTo(chosen);
    },

    async replyToComment(argument) {
      const chosen = await choose(argument, 'reply to');
      if (chosen) await reply(chosen);
    },

    async editComment(argument) {
      if (argument instanceof RemarkRow) return argument.owner.startEditing(argument);
      const isDraft = ({ remarks }: CommentView): boolean => remarks.at(-1)?.state === 'draft';
      const drafts = atCursor(isDraft);
      const near = drafts.length === 1 ? drafts[0] : undefined;
      const chosen = near ? undefined : await pickComment(parts, window.sessionInFocus, 'edit', isDraft);
      return (near ?? (chosen && (await goTo(chosen))))?.startEditing();
    },

    async deleteComment(argument) {
      const { comments } = await window.trustedWorkspace();
      const chosen = await choose(argument, 'delete', () => true);
      if (!chosen) return;
      const { session, comment } = chosen;
      const remark = argument instanceof RemarkRow ? argument : undefined;
      const what = remark ? `this draft of comment ${comment.id}` : `comment ${comment.id}`;
      if (await confirm(`Delete ${what}?`, oneLine(remark?.body ?? comment.text), 'Delete'))
        await comments.delete(session, comment.id, remark?.id);
    },

    async resolveComment(argument) {
      const { comments } = await window.trustedWorkspace();
      const chosen = await choose(argument, 'resolve');
      if (chosen) await comments.resolve(chosen.session, chosen.comment.id);
    },

    async reopenComment(argument) {
      const { comments } = await window.trustedWorkspace();
      const chosen = await choose(argument, 'reopen', (comment) => !isOpen(comment));
      if (chosen) await comments.reopen(chosen.session, chosen.comment.id);
    },
  };
}

async function pickComment(
  { window }: Parts,
  session: string | undefined,
  verb: string,
  fits: (comment: CommentView) => boolean,
): Promise<Chosen | undefined> {
  const comments = session === undefined ? [] : (await (await window.workspace()).comments.list(session)).filter(fits);
  if (session === undefined || comments.length === 0) {
    notify('info', `There is no comment to ${verb}.`);
    return undefined;
  }
  const items = comments.map((comment) => ({
    label: oneLine(`${comment.id}. ${comment.text}`),
    description: oneLine(`${linesInWords(comment)} · ${comment.state}`),
    detail: comment.remarks.flatMap(({ answer }) => (answer ? oneLine(`Agent: ${answer.text}`) : [])).at(-1),
    comment,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: `Choose the comment to ${verb}`,
    matchOnDescription: true,
  });
  return picked && { session, comment: picked.comment };
}

/** A selection of `wholeLines` ends at the start of the line after them. */
function rowsOf({ start, end }: vscode.Range, { wholeLines = false } = {}): Rows {
  const endsBefore = wholeLines && end.character === 0 && end.line > start.line;
  return { first: start.line, last: end.line - Number(endsBefore) };
}

/** Gives the keys back to the review, so that the next one decides or moves on. */
async function focusEditor(): Promise<void> {
  await vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup');
}
