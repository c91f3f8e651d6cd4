import type { ItemOf } from './transcript';

/** A command's output, apart from what Greenroom says about it. */
export interface CommandResult {
  readonly printed: string;
  /** How it ended, or why it did not run. Empty while it runs. */
  readonly outcome: string;
  /** It was cut off, so nobody knows how much of it happened. */
  readonly mayHaveRun: boolean;
}

/** Greenroom adds this line last, so a command can't print one that passes for it. */
const closingLine = /(?:^|\n)\[((?:Exit code |It was |It timed out |It succeeded\.|It failed\.)[^\n]*)\]$/;
/** Its reason has a row of its own, where the agent is told of it. */
const denial = /^(Error: )?The user denied this command/;

/** The row shows the staged files itself, a notice the real ones, and the tree's path is of use only to the model. */
const notForTheRow =
  / It changed, and so staged: .*| The user's real files changed .*?--command`\.| Commands see the workspace at .*?never use that\./g;
/** Only the model can follow this advice. */
const pagingAdvice = / read_output has what it printed .*/;

/** Reads the result that the model was given, for a person. */
export function commandResult({
  state,
  output,
  background,
}: Pick<ItemOf<'tool'>, 'state' | 'output' | 'background'>): CommandResult {
  if (background)
    return {
      printed: background.printed,
      outcome: background.outcome ?? 'Running in the background.',
      mayHaveRun: false,
    };
  if (state === 'pending') return { printed: '', outcome: 'Not run yet.', mayHaveRun: false };
  if (state === 'running') return { printed: output, outcome: '', mayHaveRun: false };
  const closing = closingLine.exec(output);
  if (!closing && denial.test(output)) return { printed: '', outcome: 'Denied, so it was not run.', mayHaveRun: false };
  const outcome = closing?.[1]?.replace(notForTheRow, '') ?? output.replace(/^Error: /, '').replace(pagingAdvice, '');
  return { printed: output.slice(0, closing?.index ?? 0), outcome, mayHaveRun: outcome.includes('may have run') };
}
