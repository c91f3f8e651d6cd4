import { GreenroomError } from '../model/errors';
import type { ToolCall } from '../model/message';
import { VirtualFs } from '../vfs/virtual-fs';
import type { RunEnding, Run } from './run';
import { draftCall, failedOutcome, requireTool } from './tools/draft-call';
import type { RunToolContext, Tool, Toolset } from './tools/tool';

/** Runs a call and stores its result; or returns why the run cannot go on yet. */
export async function runCall({ run, call, state }: RunToolContext, tools: Toolset): Promise<RunEnding | undefined> {
  const characters = run.window.outputCharacters(state.work.callCount);
  try {
    const tool = requireTool(tools, call.name);
    if (call.problem !== undefined) throw new GreenroomError('invalid', `The call was not run. ${call.problem}`);
    if (tool.kind === 'procedure') return await tool.run(call.input, { run, call, state });
    const unlocked = await runTool(run, call, tool, characters);
    // The call then has no result yet, so it is run again, on the files as they are by then.
    if (unlocked) return await run.locks?.acquire(unlocked, { wait: true });
  } catch (error) {
    await run.log.append(run.session, { type: 'call-finished', callId: call.id, ...failedOutcome(error, characters) });
  }
  return undefined;
}

/**
 * Stores a tool's changes and its result in one transaction, so that it takes effect exactly once. If it would write
 * paths that the run has yet to lock, nothing is stored, and they are returned.
 */
async function runTool(run: Run, call: ToolCall, tool: Tool, outputCharacters: number): Promise<string[] | undefined> {
  const { staging, session, log, allowSecretFiles, signal, locks, shell } = run;
  await shell.catchUp();
  return staging.transact(session, async (overlay) => {
    const vfs = new VirtualFs(overlay, allowSecretFiles, shell.files);
    const { outcome, events } = await draftCall(tool, call.input, { session, log, vfs, signal, outputCharacters });
    const { changed } = outcome;
    if (locks && changed.length > 0 && !(await locks.holds(changed)))
      return { result: changed, change: { events: [] } };
    const finished = { type: 'call-finished', callId: call.id, ...outcome } as const;
    return { result: undefined, change: overlay.change([...events, finished]) };
  });
}
