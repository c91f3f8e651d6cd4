import type { CommentView } from '../../extension/modules/chat/backend';
import { linesInWords, noAnswerNote } from '../../shared/wording';
import type { Printer, Style } from '../printer';
import type { UserPaths } from '../user-paths';

const stateStyles: Record<CommentView['state'], Style> = {
  draft: 'yellow',
  sent: 'cyan',
  answered: 'green',
  resolved: 'dim',
};

/** Prints a comment with its lines and the agent's answers. */
export function printComment(out: Printer, comment: CommentView, paths: UserPaths): void {
  const { id, state, quote, remarks, removed, outdated } = comment;
  const where = linesInWords({ ...comment, path: paths.show(comment.path) });
  const about = removed ? ' (removed lines)' : outdated ? ' (its lines have changed)' : '';
  out.line(['bold', `Comment ${id}`], `  ${where}${about}  `, [stateStyles[state], state]);
  const print = (lead: string, text: string, style?: Style): void => {
    for (const [index, line] of text.split(/\r?\n/).entries())
      out.code(['dim', `  ${(index === 0 ? lead : '').padEnd(7)}`], [style, line]);
  };
  if (state === 'resolved') {
    print('You:', comment.text.split('\n', 1).join(''), 'dim');
    return;
  }
  if (quote !== '') for (const line of quote.split('\n')) out.code(['dim', `  > ${line}`]);
  for (const { text, answer } of remarks) {
    print('You:', text);
    if (answer) print('Agent:', answer.isWholeReply ? `${noAnswerNote}\n${answer.text}` : answer.text);
  }
}
