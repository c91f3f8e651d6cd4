import { GreenroomError, hasCode } from '../model/errors';
import type { SessionEvent } from '../model/events';
import type { ToolCall } from '../model/message';
import type { RunState } from '../model/run-state';
import { VirtualFs } from '../vfs/virtual-fs';
import { clip } from './excerpt';
import type { Ending, Run } from './run';
import { toolNamed, tools } from './tools';
import type { Tool } from './tools/tool';

/** Leaves room for the note that a tool adds to output that it has cut itself. */
const NOTE_CHARACTERS = 300;

/** Runs a call and stores its result; or returns why the run cannot go on yet. */
export async function runCall(run: Run, call: ToolCall, state: RunState): Promise<Ending | undefined> {
  const characters = run.window.outputCharacters(state.work.callCount);
  try {
    const tool = toolNamed(call.name);
    if (!tool)
      throw new GreenroomError(
        'invalid',
        `There is no tool ${call.name}. The tools are ${tools.map(({ name }) => name).join(', ')}.`,
      );
    if (call.problem !== undefined) throw new GreenroomError('invalid', `The call was not run. ${call.problem}`);
    if (tool.kind === 'procedure') return await tool.run(call.input, { run, call, state });
    await runTool(run, call, tool, characters);
  } catch (error) {
    await run.log.append(run.session, failure(call, error, characters));
  }
  return undefined;
}

/** Stores a tool's changes and its result in one transaction, so that it takes effect exactly once. */
async function runTool(run: Run, call: ToolCall, tool: Tool, characters: number): Promise<void> {
  const { staging, session, log, allowSecretFiles, signal } = run;
  await staging.transact(session, async (overlay) => {
    const events: SessionEvent[] = [];
    const vfs = new VirtualFs(overlay, allowSecretFiles);
    const context = {
      session,
      log,
      vfs,
      signal,
      outputCharacters: characters,
      emit: (event: SessionEvent) => void events.push(event),
    };
    try {
      const output = clip(await tool.run(call.input, context), characters + NOTE_CHARACTERS);
      events.push({ type: 'call-finished', callId: call.id, output, failed: false, changed: overlay.changedPaths });
      return { result: undefined, change: overlay.change(events) };
    } catch (error) {
      overlay.discard();
      return { result: undefined, change: overlay.change([failure(call, error, characters)]) };
    }
  });
}

/** What the model got wrong goes back to it. What is wrong with the store or the machine ends the run. */
function failure(call: ToolCall, error: unknown, characters: number): SessionEvent {
  if (!hasCode(error, 'invalid', 'not-found', 'refused')) throw error;
  return {
    type: 'call-finished',
    callId: call.id,
    output: clip(`Error: ${error.message}`, characters + NOTE_CHARACTERS),
    failed: true,
    changed: [],
  };
}
