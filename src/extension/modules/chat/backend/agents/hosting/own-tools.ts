/* A hosted agent's use of Greenroom's own tools, and what stands in for them where it cannot call any. */
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { shortened } from '../../../../../../shared/wording';
import type { ToolCall } from '../../events/messages';
import { VirtualFs } from '../../vfs/virtual-fs';
import { requireAllowedByMode } from '../plan-mode';
import type { Run } from '../run';
import { draftCall, failedOutcome, requireTool, type CallOutcome, type Toolset } from '../tools/tool';
import { callFinished } from '../../events/events';
import type { Recorder } from './recorder';

const DELEGATED = 'The tasks start when your turn ends, so end it now. Your next turn begins with their outcome.';
const VERDICT = /^[\W_]*verdict[\W_]*(approve|request[_ ]changes)d?[\W_]*$/gim;

/** Runs one of our tools. The agent reports the call itself, so only what the tool adds to the log is stored. */
export async function callOwnTool(
  recorder: Recorder,
  tools: Toolset,
  { name, input }: { readonly name: string; readonly input: unknown },
): Promise<Pick<CallOutcome, 'output' | 'failed'>> {
  const { run } = recorder;
  const { log, session, staging, signal } = run;
  const state = await log.state(session);
  const outputCharacters = run.window.outputCharacters(1);
  let shown: ToolCall | undefined;
  try {
    const tool = requireTool(tools, name);
    requireAllowedByMode(state.work, name);
    if (state.work.delegation && tool.kind === 'run') throw new GreenroomError('refused', DELEGATED);
    if (tool.kind === 'draft') {
      const vfs = new VirtualFs(await staging.open(state), run.allowSecretFiles);
      const { outcome, events } = await draftCall(tool, input, { session, log, vfs, signal, outputCharacters });
      if (events.length > 0) await log.append(session, ...events);
      return outcome;
    }
    // Tasks outlast any request of the agent's, so they need a call of their own to end with.
    if (name === 'delegate') shown = await recorder.showOwnCall(name, tool.subject(input));
    await tool.run(input, { run, state, call: shown ?? unstoredCall(name) });
    return { output: shown ? DELEGATED : 'Submitted. End your turn now.', failed: false };
  } catch (error) {
    const outcome = failedOutcome(error, outputCharacters);
    if (shown) await log.append(session, callFinished(shown.id, outcome));
    return outcome;
  }
}

/** Hands in a worker's or a reviewer's last message, unless it has submitted its result or has more to do. */
export async function submitLastMessage(run: Run, tools: Toolset, message: string): Promise<void> {
  const state = await run.log.state(run.session);
  const { assignment, work } = state;
  const text = shortened(message.trim(), limits.taskCharacters);
  if (!assignment || text === '' || work.delegation || work.inbox.some(({ from }) => from === 'user')) return;
  if (assignment.duty === 'work') {
    const tool = requireTool(tools, 'submit_report');
    if (!assignment.report && tool.kind === 'run')
      await tool.run({ changes: text }, { run, state, call: unstoredCall(tool.name) });
  } else if (!assignment.review) {
    const said = [...message.matchAll(VERDICT)].at(-1)?.[1]?.toLowerCase();
    const verdict = said === undefined ? 'none' : said === 'approve' ? said : 'request_changes';
    const comments = text.replace(VERDICT, '').trim();
    await run.log.append(run.session, { type: 'review-submitted', review: { verdict, comments } });
  }
}

function unstoredCall(name: string): ToolCall {
  return { type: 'tool-call', id: name, name, input: {} };
}
