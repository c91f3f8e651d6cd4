/*
 * A line is followed back from the user's file through every flush of that file, newest first, to the one that has it
 * after and not before. Then it is followed through that session's overlay, to the call that staged it; and if a
 * task's merge did, through that worker's overlay in the same way.
 */
import { unlessUnreadable, EventOrigins } from '../../agents/recall/visibility';
import { GreenroomError } from '../../model/errors';
import { placeId, type Place } from '../../model/place';
import { conversationOf, initialState } from '../../model/run-state';
import type { SessionLog } from '../../storage/session-log';
import { textLinesOf, type FileScope } from '../../vfs/hunks';
import { checkIsWorkspacePath } from '../../vfs/path-guards';
import type { Services } from '../services';
import { artifactId } from './artifacts';
import { decisionsIn, inOrder } from './decisions-in';
import { allFlushes, type ShownFlush } from './flush-records';
import { followLine, type FileLine } from './follow-line';
import type { LineOrigin } from './history';
import { inSession } from './points';
import { stagingOf, type LineStaging } from './staged-by';
import { turnAround } from './turns';

const NOT_FLUSHED = 'No agent wrote this line, unless it was changed since or its session was deleted.';
const BY_HAND = 'No agent wrote this line: a person put it into the staged file before it was flushed.';

interface LineSource extends LineStaging {
  readonly flush: ShownFlush;
  readonly step: number;
}

/** Where a line of the user's present file came from. */
export async function why({ log, staging }: Services, path: string, line: number): Promise<LineOrigin> {
  checkIsWorkspacePath(path);
  const overlay = await staging.open(initialState);
  const content = await overlay.requireUserContent(path);
  if (content === null) throw new GreenroomError('not-found', `There is no file ${path}. Check its path.`);
  const scope = await overlay.scopeOf(path);
  const lines = await textLinesOf(content, scope);
  if (!lines) throw new GreenroomError('invalid', `${path} is not a text file, so it has no lines.`);
  const text = lines[line - 1];
  if (text === undefined) {
    // Editors show one more line after a final newline.
    if (line === lines.length + 1) return { path, line, text: '', author: 'none', explanation: 'The file ends here.' };
    throw new GreenroomError('invalid', `${path} has no line ${line}: it has ${lines.length}.`);
  }

  const source = await sourceOf(log, { lines, index: line - 1 }, scope);
  if (typeof source === 'string') return { path, line, text, author: 'none', explanation: source };
  const { flush, step, arrival, call, task, guest } = source;
  const visibility = new EventOrigins(log);
  const found = await visibility.originOf(arrival);
  const owner = found ? inSession(found) : flush.owner;
  const { prompt, turn, earlier } = await turnAround(log, arrival);
  const decisions = await decisionsIn(log, turn, owner);
  const worker = call.session === arrival.session ? undefined : await visibility.originOf(call);
  const writer = worker ? inSession(worker) : owner;
  if (worker) {
    const conversation = conversationOf(call.session, await log.state(call.session));
    decisions.push(...(await decisionsIn(log, conversation, writer)));
  }
  return {
    path,
    line,
    text,
    author: 'agent',
    ...writer,
    ...(task && { agent: task.agent, task: task.label }),
    ...(guest !== undefined && { agent: guest }),
    place: placeId(worker ? call : arrival),
    inConversation: (worker ?? found)?.inConversation ?? false,
    // What a guest was asked is out of sight.
    prompt: guest === undefined ? ((task && (await workflowGoalAt(log, arrival))) ?? prompt) : '',
    decisions: inOrder(decisions),
    earlierDecisions: await decisionsIn(log, earlier, owner),
    artifact: artifactId(flush, step),
    flushedAt: new Date(flush.at).toISOString(),
  };
}

async function workflowGoalAt(log: SessionLog, { session, position }: Place): Promise<string | undefined> {
  const origin = (await log.stateAt(session, position)).work.delegation?.origin;
  return origin?.kind === 'workflow' ? origin.goal : undefined;
}

/** The agent's call behind a line, or a sentence on why there is none. */
async function sourceOf(log: SessionLog, present: FileLine, file: FileScope): Promise<LineSource | string> {
  let [line, scope] = [present, file];
  // What a person staged may be an agent's earlier version, even one that was undone or deleted.
  let byHand = false;
  for (const flush of (await allFlushes(log)).reverse()) {
    const index = flush.steps.findIndex(({ path }) => path === scope.path);
    const step = flush.steps[index];
    if (!step || (flush.kind === 'undone' && !byHand)) continue;
    if (step.after === null && !byHand) break;
    const written = followLine(line, await unlessUnreadable(textLinesOf(step.after, scope)));
    if (!written) continue;

    const original = flush.steps.find(({ path }) => path === step.movedFrom) ?? step;
    const kept = followLine(written, await textLinesOf(original.before, scope));
    const started = { session: flush.session, position: flush.started };
    const staging = kept ? undefined : await stagingOf(log, started, { line: written, scope });
    if (staging) return { ...staging, flush, step: index };
    byHand ||= !kept;
    [line, scope] = [kept ?? written, { ...scope, path: original.path }];
  }
  return byHand ? BY_HAND : NOT_FLUSHED;
}
