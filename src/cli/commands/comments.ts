import type { Command } from 'commander';
import type { CommentTarget, CommentView, Workspace } from '../../extension/modules/chat/backend';
import { counted } from '../../shared/wording';
import { wrongUsage, type Invocation } from '../invocation';
import { pick } from '../json';
import { withRunFlags, type RunFlags } from '../run-options';
import { printComment } from '../views/comments';
import { printSteps, sendSteps, type NextStep } from '../views/next-steps';
import { sendToSession } from './run';

/** Adds `comment` and `comments`. */
export function addCommentCommands(program: Command, cli: Invocation): void {
  program
    .command('comment')
    .description('comment on staged lines; it is a draft until "comments send"')
    .argument('<path:line>', 'such as src/cart.ts:12 or src/cart.ts:12-15, counted in the staged text')
    .argument('<text>', 'the comment, in quotes')
    .option('--removed', 'the lines are removed ones, counted in the text as accepted so far')
    .action(async (place: string, text: string, { removed }: { removed?: boolean }) => {
      const target = await targetOf(cli, place);
      const { workspace, session } = await cli.session();
      const id = await workspace.comments.add(session, { ...target, removed }, text);
      const comments = await workspace.comments.list(session);
      const paths = await cli.paths();
      for (const comment of comments) if (comment.id === id) printComment(cli.out, comment, paths);
      printSteps(cli.out, commentSteps(cli, comments));
      cli.finish({ session, id });
    });

  const comments = program.command('comments').description("list, send and resolve comments, with the agent's answers");

  comments
    .command('list', { isDefault: true })
    .description("list the comments and the agent's answers")
    .action(async () => {
      const found = await cli.sessionIfAny();
      const all = found ? await found.workspace.comments.list(found.session) : [];
      const paths = await cli.paths();
      for (const [index, comment] of all.entries()) {
        if (index > 0) cli.out.line();
        printComment(cli.out, comment, paths);
      }
      if (all.length === 0) cli.out.line(`No comments. Make one with: ${cli.command('comment', 'PATH:LINE', 'TEXT')}`);
      printSteps(cli.out, commentSteps(cli, all));
      cli.finish(all.map(commentJson));
    });

  withRunFlags(comments.command('send'))
    .description('give the unsent comments to the agent, as one message')
    .action(async (flags: RunFlags) => {
      const { workspace, session } = await cli.session();
      await sendToSession(cli, await workspace.comments.prompt(session), flags);
    });

  for (const [name, description, done] of [
    ['reply', 'add a draft to a comment, and reopen it', 'Replied to'],
    ['edit', "replace a comment's last text, if that is unsent", 'Changed'],
  ] as const) {
    comments
      .command(name)
      .description(description)
      .argument('<id>', 'as "comments" lists it')
      .argument('<text>', 'in quotes')
      .action((id: string, text: string) => change(cli, done, [id], (all, session) => all[name](session, id, text)));
  }

  for (const [name, description, done] of [
    ['resolve', 'close comments; a resolved draft is not sent', 'Resolved'],
    ['reopen', 'open resolved comments again', 'Reopened'],
    ['delete', 'delete comments with their replies', 'Deleted'],
  ] as const) {
    comments
      .command(name)
      .description(description)
      .argument('<ids...>', 'as "comments" lists them')
      .action((ids: string[]) => change(cli, done, [...new Set(ids)], (all, session, id) => all[name](session, id)));
  }
}

/** A path may have colons of its own, so only the last one counts. */
async function targetOf(cli: Invocation, place: string): Promise<CommentTarget> {
  const [, typed, line, endLine = line] = /^(.+):(\d+)(?:-(\d+))?$/s.exec(place) ?? [];
  if (typed === undefined) throw wrongUsage(`${place} names no line. Write PATH:LINE, or PATH:FROM-TO.`);
  return { path: await (await cli.paths()).parse(typed), line: Number(line), endLine: Number(endLine) };
}

async function change(
  cli: Invocation,
  done: string,
  ids: readonly string[],
  work: (comments: Workspace['comments'], session: string, id: string) => Promise<void>,
): Promise<void> {
  const { workspace, session } = await cli.session();
  const known = (await workspace.comments.list(session)).map(({ id }) => id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown !== undefined)
    throw wrongUsage(`There is no comment ${unknown}, so nothing was changed. For the ids: ${cli.command('comments')}`);
  for (const id of ids) await work(workspace.comments, session, id);
  cli.out.line(`${done} ${ids.length === 1 ? `comment ${ids.join()}` : counted(ids.length, 'comment')}.`);
  printSteps(cli.out, commentSteps(cli, await workspace.comments.list(session)));
  cli.finish({ session, ids });
}

function commentSteps(cli: Invocation, comments: readonly CommentView[]): NextStep[] {
  const unsent = comments.filter(({ state }) => state === 'draft').length;
  const answered = comments.find(({ state }) => state === 'answered');
  const steps = sendSteps(cli, unsent);
  if (answered) steps.push([cli.command('comments', 'resolve', answered.id), 'close a comment that is settled']);
  return steps;
}

function commentJson(comment: CommentView): object {
  return {
    ...pick(comment, 'id', 'path', 'line', 'endLine', 'removed', 'outdated', 'quote', 'text', 'state'),
    answer: comment.remarks.at(-1)?.answer?.text,
    remarks: comment.remarks.map(({ text, state, answer }) => ({
      text,
      sent: state !== 'draft',
      answer: answer?.text,
      wholeReply: answer?.isWholeReply,
    })),
  };
}
