import { GreenroomError, hasCode } from '../model/errors';
import { limits } from '../model/limits';
import type { ToolCall } from '../model/message';
import { VirtualFs } from '../vfs/virtual-fs';
import { clip } from './excerpt';
import type { Run } from './run';
import { toolNamed, tools } from './tools';
import type { ToolContext } from './tools/tool';

/** Leaves room for the note that a tool adds to output that it has cut itself. */
const OUTPUT_CHARACTERS = limits.outputCharacters + 500;

/** Runs a call, and stores its result with its changes in one transaction, so that it takes effect exactly once. */
export async function runCall({ staging, session, allowSecretFiles, signal }: Run, call: ToolCall): Promise<void> {
  await staging.transact(session, async (overlay) => {
    const { output, failed } = await outcomeOf(call, { vfs: new VirtualFs(overlay, allowSecretFiles), signal });
    if (failed) overlay.discard();
    const result = { callId: call.id, output: clip(output, OUTPUT_CHARACTERS), failed, changed: overlay.changedPaths };
    return { result: undefined, change: overlay.change([{ type: 'call-finished', ...result }]) };
  });
}

/** What the model got wrong goes back to it. What is wrong with the store or the machine ends the run. */
async function outcomeOf(call: ToolCall, context: ToolContext): Promise<{ output: string; failed: boolean }> {
  try {
    const tool = toolNamed(call.name);
    if (!tool)
      throw new GreenroomError(
        'invalid',
        `There is no tool ${call.name}. The tools are ${tools.map(({ name }) => name).join(', ')}.`,
      );
    if (call.problem !== undefined) throw new GreenroomError('invalid', `The call was not run. ${call.problem}`);
    return { output: await tool.run(call.input, context), failed: false };
  } catch (error) {
    if (!hasCode(error, 'invalid', 'not-found', 'refused')) throw error;
    return { output: `Error: ${error.message}`, failed: true };
  }
}
