/*
 * A line is followed back from the user's file through every flush of that file, newest first, to the one that has it
 * after and not before. Then it is followed through that session's overlay, to the call that staged it.
 */
import { unlessUnreadable, Visibility } from '../../agents/recall/visibility';
import { GreenroomError } from '../../model/errors';
import { idOf, type Place } from '../../model/place';
import { initialState } from '../../model/run-state';
import type { SessionLog } from '../../storage/session-log';
import { linesOf, type FileScope } from '../../vfs/hunks';
import { checkIsWorkspacePath } from '../../vfs/path-guards';
import type { Services } from '../services';
import { artifactId } from './artifacts';
import { decisionsIn } from './decisions';
import { allFlushes, type OwnedFlush } from './flush-records';
import { followLine, type LineIn } from './follow-line';
import type { LineOrigin } from './history';
import { inSession } from './points';
import { callThatStaged } from './staged-by';
import { turnAround } from './turns';

const NOT_FLUSHED = 'No agent wrote this line, unless it was changed since or its session was deleted.';
const BY_HAND = 'No agent wrote this line: a person put it into the staged file before it was flushed.';

interface Source {
  readonly flush: OwnedFlush;
  readonly step: number;
  readonly call: Place;
}

/** Where a line of the user's present file came from. */
export async function why({ log, staging }: Services, path: string, line: number): Promise<LineOrigin> {
  checkIsWorkspacePath(path);
  const overlay = await staging.open(initialState);
  const content = await overlay.requireUserContent(path);
  if (content === null) throw new GreenroomError('not-found', `There is no file ${path}. Check its path.`);
  const scope = await overlay.scopeOf(path);
  const lines = await linesOf(content, scope);
  if (!lines) throw new GreenroomError('invalid', `${path} is not a text file, so it has no lines.`);
  const text = lines[line - 1];
  if (text === undefined) {
    // Editors show one more line after a final newline.
    if (line === lines.length + 1) return { path, line, text: '', author: 'none', explanation: 'The file ends here.' };
    throw new GreenroomError('invalid', `${path} has no line ${line}: it has ${lines.length}.`);
  }

  const source = await sourceOf(log, { lines, index: line - 1 }, scope);
  if (typeof source === 'string') return { path, line, text, author: 'none', explanation: source };
  const { flush, step, call } = source;
  const found = await new Visibility(log).ownerOf(call);
  const owner = found ? inSession(found) : flush.owner;
  const { prompt, turn, earlier } = await turnAround(log, call);
  return {
    path,
    line,
    text,
    author: 'agent',
    ...owner,
    place: idOf(call),
    inConversation: found?.inConversation ?? false,
    prompt,
    decisions: await decisionsIn(log, turn, owner),
    earlierDecisions: await decisionsIn(log, earlier, owner),
    artifact: artifactId(flush, step),
    flushedAt: new Date(flush.at).toISOString(),
  };
}

/** The agent's call behind a line, or a sentence on why there is none. */
async function sourceOf(log: SessionLog, present: LineIn, file: FileScope): Promise<Source | string> {
  let [line, scope] = [present, file];
  // What a person staged may be an agent's earlier version, even one that was undone or deleted.
  let byHand = false;
  for (const flush of (await allFlushes(log)).reverse()) {
    const index = flush.steps.findIndex(({ path }) => path === scope.path);
    const step = flush.steps[index];
    if (!step || (flush.kind === 'undone' && !byHand)) continue;
    if (step.after === null && !byHand) break;
    const written = followLine(line, await unlessUnreadable(linesOf(step.after, scope)));
    if (!written) continue;

    const original = flush.steps.find(({ path }) => path === step.movedFrom) ?? step;
    const kept = followLine(written, await linesOf(original.before, scope));
    const call = kept ? undefined : await callThatStaged(log, flush, written, scope);
    if (call) return { flush, step: index, call };
    byHand ||= !kept;
    [line, scope] = [kept ?? written, { ...scope, path: original.path }];
  }
  return byHand ? BY_HAND : NOT_FLUSHED;
}
