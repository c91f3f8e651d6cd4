import { GreenroomError, hasCode } from '../../model/errors';
import type { EventOf, SessionEvent } from '../../model/events';
import { clip } from '../excerpt';
import type { Tool, ToolContext } from './tool';

/** Leaves room for the note that a tool adds to output that it has cut itself. */
const NOTE_CHARACTERS = 300;

/** What came of a call. */
export type CallOutcome = Pick<EventOf<'call-finished'>, 'output' | 'failed' | 'changed'>;

/** A call that has run on an overlay's draft, and takes effect once that draft is stored with these events. */
export interface DraftedCall {
  readonly outcome: CallOutcome;
  readonly events: readonly SessionEvent[];
}

/** The tool of this name. */
export function requireTool<Each extends { readonly name: string }>(tools: readonly Each[], name: string): Each {
  const tool = tools.find((each) => each.name === name);
  if (tool) return tool;
  const names = tools.map((each) => each.name).join(', ');
  throw new GreenroomError('invalid', `There is no tool ${name}. The tools are ${names}.`);
}

/** Runs a tool on a draft. One that fails leaves no change in it. */
export async function draftCall(
  tool: Pick<Tool, 'run'>,
  input: unknown,
  context: Omit<ToolContext, 'emit'>,
): Promise<DraftedCall> {
  const { vfs, outputCharacters } = context;
  const events: SessionEvent[] = [];
  try {
    const text = await tool.run(input, { ...context, emit: (event) => void events.push(event) });
    const output = clip(text, outputCharacters + NOTE_CHARACTERS);
    return { outcome: { output, failed: false, changed: vfs.overlay.changedPaths }, events };
  } catch (error) {
    vfs.overlay.discard();
    return { outcome: failedOutcome(error, outputCharacters), events: [] };
  }
}

/** What the model got wrong goes back to it. What is wrong with the store or the machine is thrown on. */
export function failedOutcome(error: unknown, characters: number): CallOutcome {
  if (!hasCode(error, 'invalid', 'misconfigured', 'not-found', 'refused')) throw error;
  return { output: clip(`Error: ${error.message}`, characters + NOTE_CHARACTERS), failed: true, changed: [] };
}
