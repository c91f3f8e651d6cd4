/* What `flush` does around the flush itself: saying where it goes, and committing it. */
import type { CommitOutcome, WorkspaceEvent } from '../extension/modules/chat/backend';
import { GreenroomError } from '../shared/errors';
import { commitInWords } from '../shared/wording';
import { editText } from './input/text-editor';
import { interruptibly } from './interrupt';
import { exitCodes, type Invocation } from './invocation';
import { canAsk, confirm } from './questions';

/** Says so if the branch has diverged from the session's. False if the person at the terminal then backs out. */
export async function mayFlushHere(cli: Invocation, session: string): Promise<boolean> {
  const { divergence, waiting } = await (await cli.workspace()).flushes.destination(session);
  cli.warn([divergence, waiting].filter((sentence) => sentence !== undefined));
  return divergence === undefined || !canAsk(cli) || confirm(cli, 'Flush here all the same?');
}

/** Commits what the session has flushed, and finishes with the flush's `json` and the commit. */
export async function commitFlushed(
  cli: Invocation,
  session: string,
  message: string | undefined,
  json: object,
): Promise<void> {
  const { commits, notes, failure } = await attempt(cli, session, message);
  for (const made of commits)
    cli.out.line(`Committed ${commitInWords(made)}${commits.length > 1 ? `, in ${made.repository}` : ''}.`);
  cli.warn(notes);
  const result = { ...json, commit: commits[0]?.commit ?? null, commits };
  if (!failure) {
    if (commits.length === 0) cli.out.line('There was nothing to commit.');
    cli.finish(result);
    return;
  }
  cli.err.paragraph(`The flush stands, but it is not committed. ${failure.reason}`, 'red');
  cli.err.line(`To try the commit again: ${cli.command('flush', '--commit')}`);
  cli.finish({ ...result, commitError: `${failure.reason}\n${failure.output}`.trim() }, exitCodes.failed);
}

async function attempt(cli: Invocation, session: string, given: string | undefined): Promise<CommitOutcome> {
  const { commits } = await cli.workspace();
  const terminal = canAsk(cli);
  const commit = async (message: string | undefined): Promise<CommitOutcome> => {
    const onEvent = (event: WorkspaceEvent): void => {
      if (event.type === 'committing') cli.err.text(event.text);
    };
    const ifCutOff = `Interrupted. The flush stands. To finish the commit: ${cli.command('flush', '--commit')}`;
    const work = (): Promise<CommitOutcome> =>
      interruptibly(cli, { onEvent, stop: () => commits.stop(session), ifCutOff }, () =>
        commits.commit(session, { message, terminal }),
      );
    // A hook or a signing program may ask at the terminal.
    return (cli.editor ? cli.editor.lend(work) : work()).finally(() => cli.err.endLine());
  };
  try {
    const draft = given === undefined && terminal ? await commits.draft(session) : undefined;
    if (!draft?.uncommitted.length || draft.obstacle !== undefined) return await commit(given);
    return await editText(cli, { name: 'COMMIT_EDITMSG', text: draft.message }, commit);
  } catch (error) {
    // The result must still say what the flush wrote.
    if (error instanceof GreenroomError)
      return { commits: [], notes: [], failure: { reason: error.message, output: '' } };
    throw error;
  }
}
