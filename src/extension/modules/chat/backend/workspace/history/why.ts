/*
 * A line is followed back from the user's file through every flush of that file, newest first, to the one that has it
 * after and not before. Then `stagings.ts` follows it through that session's overlay, to the call that staged it.
 */
import { GreenroomError, unlessUnreadable } from '../../../../../../shared/errors';
import { EventOrigins } from '../../agents/past-sessions';
import { placeId, type Place } from '../../events/place';
import { conversationOf, initialState } from '../../events/session-state';
import type { SessionLog } from '../../storage/session-log';
import { earlierLine, type FileLine } from '../../text/follow-lines';
import { textLinesOf, type FileScope } from '../../vfs/hunks';
import { checkIsWorkspacePath } from '../../vfs/paths';
import type { Services } from '../services';
import { artifactId } from './artifacts';
import { writtenLine } from './clues';
import { decisionsIn, inOrder, turnAround } from './decisions';
import { flushesNewestFirst, type ShownFlush } from './flush-records';
import type { ChangeCause } from './overlay-history';
import { delegationAt } from './past-tasks';
import { inSession } from './points';
import { callBehind, stagingsOf, type StagingStep } from './stagings';
import type { HostedCall, LineOrigin } from './views';

const NOT_FLUSHED = 'No agent wrote this line, unless it was changed since or its session was deleted.';
const BY_HAND = 'No agent wrote this line: a person put it into the staged file before it was flushed.';

interface LineSource extends StagingStep {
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
  const { flush, step, arrival, written: call, task, cause } = source;
  const guest = cause.kind === 'call' && cause.result.caller.kind === 'guest' ? cause.result.caller.guest : undefined;
  const origins = new EventOrigins(log);
  const found = await origins.originOf(arrival);
  const shownIn = found ? inSession(found) : flush.shownIn;
  const { prompt, turn, earlier } = await turnAround(log, arrival);
  const decisions = await decisionsIn(log, turn, shownIn);
  const worker = call.session === arrival.session ? undefined : await origins.originOf(call);
  const writer = worker ? inSession(worker) : shownIn;
  if (worker) {
    const conversation = conversationOf(call.session, await log.state(call.session));
    decisions.push(...(await decisionsIn(log, conversation, writer)));
  }
  const hostedCall = await hostedCallOf(log, cause);
  return {
    path,
    line,
    text,
    author: 'agent',
    ...writer,
    ...(task && { agent: task.agent, task: task.label }),
    ...(guest !== undefined && { agent: guest }),
    ...(hostedCall && { call: hostedCall }),
    place: placeId(worker ? call : arrival),
    inConversation: (worker ?? found)?.inConversation ?? false,
    // Greenroom never sees what a guest was asked.
    prompt: guest === undefined ? ((task && (await workflowGoalAt(log, arrival))) ?? prompt) : '',
    decisions: inOrder(decisions),
    earlierDecisions: await decisionsIn(log, earlier, shownIn),
    artifact: artifactId(flush, step),
    flushedAt: new Date(flush.at).toISOString(),
  };
}

/** The call that made a change, if a hosted agent made it. A session may have gone from one agent to another. */
async function hostedCallOf(log: SessionLog, cause: ChangeCause): Promise<HostedCall | undefined> {
  const behind = cause.kind === 'call' ? await callBehind(log, cause.result) : undefined;
  if (behind?.response.model.provider !== 'agent') return undefined;
  return { agent: behind.response.model.model, name: behind.call.name, subject: behind.call.subject ?? '' };
}

async function workflowGoalAt(log: SessionLog, place: Place): Promise<string | undefined> {
  const origin = (await delegationAt(log, place))?.origin;
  return origin?.kind === 'workflow' ? origin.goal : undefined;
}

/** The agent's call behind a line, or a sentence on why there is none. */
async function sourceOf(log: SessionLog, present: FileLine, file: FileScope): Promise<LineSource | string> {
  let [line, scope] = [present, file];
  // Set once the line turns out to be staged by a person. They may have staged an agent's earlier version again, so the
  // search goes on, and from then on it also looks at flushes that were undone and past the file's deletion.
  let byHand = false;
  for await (const flush of flushesNewestFirst(log, (path) => path === scope.path)) {
    const index = flush.steps.findIndex(({ path }) => path === scope.path);
    const step = flush.steps[index];
    if (!step || (flush.kind === 'undone' && !byHand)) continue;
    if (step.after === null && !byHand) break;
    const written = earlierLine(line, await unlessUnreadable(textLinesOf(step.after, scope)));
    if (!written) continue;

    const original = flush.steps.find(({ path }) => path === step.movedFrom) ?? step;
    const kept = earlierLine(written, await textLinesOf(original.before, scope));
    const started = { session: flush.session, position: flush.started };
    const clues = new Map([[written, writtenLine(written)]]);
    const staging = kept ? undefined : (await stagingsOf(log, started, scope, clues)).get(written);
    if (staging && isAgents(staging)) return { ...staging, flush, step: index };
    byHand ||= !kept;
    [line, scope] = [kept ?? written, { ...scope, path: original.path }];
  }
  return byHand ? BY_HAND : NOT_FLUSHED;
}

/** Tells whether an agent's call made a change, or a task of which no more is known. */
function isAgents({ cause }: StagingStep): boolean {
  return cause.kind === 'call' || cause.kind === 'task';
}
