/*
 * There are two kinds of tool. A `Tool` works on a draft of the overlay, and the draft is stored with its result or not at
 * all. A `RunTool` needs the run, to act outside the store or to end a task, and stores its own progress and result.
 *
 * To add one, define it with `defineTool` or `defineRunTool`. CONTRIBUTING.md has the steps.
 */
import * as z from 'zod';
import { GreenroomError, hasCode } from '../../../../../../shared/errors';
import type { ToolName } from '../../../../../../shared/tools';
import { callFinished, type EventOf, type GuestCaller, type SessionEvent } from '../../events/events';
import type { PreparedImage, ToolCall } from '../../events/messages';
import type { SessionState } from '../../events/session-state';
import type { LogChange, SessionLog } from '../../storage/session-log';
import type { Overlay } from '../../vfs/overlay';
import type { VirtualFs } from '../../vfs/virtual-fs';
import { clip } from '../excerpt';
import type { ToolDeclaration } from '../providers/model';
import type { Run, RunEnding } from '../run';
import { schemaForModel, understood, unknownArguments } from './arguments';

/** Leaves room for the note that a tool adds to output that it has cut itself. */
const NOTE_CHARACTERS = 300;

/** What a `Tool` works with. */
interface ToolContext {
  readonly session: string;
  /** The caller's name, if it is an agent that is not ours. */
  readonly guest?: string;
  readonly log: SessionLog;
  readonly vfs: VirtualFs;
  readonly signal: AbortSignal;
  /** How much text the model has room for. */
  readonly outputCharacters: number;
  /** Adds an event that is stored with the result. */
  emit(event: SessionEvent): void;
  /** Adds an image to the result. */
  show(image: PreparedImage): void;
}

/** What a `RunTool` works with. */
export interface RunToolContext {
  readonly run: Run;
  readonly call: ToolCall;
  readonly state: SessionState;
}

interface Callable<Kind, Context, Result> extends ToolDeclaration {
  readonly kind: Kind;
  /** What a call acts on, in a few words; empty if its arguments are wrong. */
  subject(input: unknown): string;
  run(input: unknown, context: Context): Promise<Result>;
}

/** Works on a draft, and returns the text for the model. */
export type Tool = Callable<'draft', ToolContext, string>;

/** Stores its own result. Returns an ending if the run cannot go on yet. */
export type RunTool = Callable<'run', RunToolContext, RunEnding | undefined>;

/** What an agent can call. */
export type Toolset = readonly (Tool | RunTool)[];

interface Definition<Input, Context, Result> {
  /** A new name needs a row in `toolTraits`, in src/shared/tools.ts. */
  readonly name: ToolName;
  readonly description: string;
  /** Arguments are checked against it before `subject` or `run` sees them. */
  readonly input: z.ZodType<Input>;
  /** What a call acts on, in a few words, for the chat and the CLI. */
  subject(input: Input): string;
  run(input: Input, context: Context): Promise<Result> | Result;
}

/** Defines a tool that reads or stages files, or adds events. */
export function defineTool<Input>(definition: Definition<Input, ToolContext, string>): Tool {
  return define('draft', definition);
}

/** Defines a tool that needs the run. If it acts outside the store, it must do so through `makeOutsideCall`. */
export function defineRunTool<Input>(definition: Definition<Input, RunToolContext, RunEnding | undefined>): RunTool {
  return define('run', definition);
}

/** The argument that names a file or a folder. It is the model's raw text: store only the path that `vfs` returns. */
export const pathArgument = z.string().min(1);

/** The arguments that choose some lines of a text. */
export const lineArguments = {
  offset: z.int().min(0).optional().describe('The first line, counting from 1.'),
  limit: z.int().min(1).optional().describe('How many lines.'),
};

function define<Kind, Input, Context, Result>(
  kind: Kind,
  definition: Definition<Input, Context, Result>,
): Callable<Kind, Context, Result> {
  const { name, description, input } = definition;
  const inputSchema = schemaForModel(input);
  return {
    kind,
    name,
    description,
    inputSchema,
    subject(given) {
      const parsed = input.safeParse(understood(given, inputSchema));
      return parsed.success ? definition.subject(parsed.data) : '';
    },
    async run(given, context) {
      const value = understood(given, inputSchema);
      const parsed = input.safeParse(value);
      const problems = unknownArguments(value, inputSchema);
      if (parsed.success && problems.length === 0) return definition.run(parsed.data, context);
      if (!parsed.success) problems.push(z.prettifyError(parsed.error));
      throw new GreenroomError('invalid', `The arguments of ${name} are wrong:\n${problems.join('\n')}`);
    },
  };
}

/** What came of a call. */
export interface CallOutcome extends Pick<EventOf<'call-finished'>, 'failed' | 'changed'> {
  readonly output: string;
  readonly images?: readonly PreparedImage[];
}

/** A call that ran on a draft, and the events that it added. */
interface DraftedCall {
  readonly outcome: CallOutcome;
  readonly events: SessionEvent[];
}

/** The tool of this name. */
export function requireTool<Each extends { readonly name: string }>(tools: readonly Each[], name: string): Each {
  const tool = tools.find((each) => each.name === name);
  if (tool) return tool;
  const names = tools.map((each) => each.name).join(', ');
  throw new GreenroomError('invalid', `There is no tool ${name}. The tools are ${names}.`);
}

/** Runs a tool on a draft, which the caller then stores with `changeOf`. A call that fails leaves no change in the draft. */
export async function draftCall(
  tool: Pick<Tool, 'run'>,
  input: unknown,
  context: Omit<ToolContext, 'emit' | 'show'>,
): Promise<DraftedCall> {
  const { vfs, outputCharacters } = context;
  const events: SessionEvent[] = [];
  const images: PreparedImage[] = [];
  try {
    const text = await tool.run(input, {
      ...context,
      emit: (event) => void events.push(event),
      show: (image) => void images.push(image),
    });
    const output = clip(text, outputCharacters + NOTE_CHARACTERS);
    return {
      outcome: { output, ...(images.length > 0 && { images }), failed: false, changed: vfs.overlay.changedPaths },
      events,
    };
  } catch (error) {
    vfs.overlay.discard();
    return { outcome: failedOutcome(error, outputCharacters), events: [] };
  }
}

/** All that a call on a draft has to store: its changes, its events, and its result with its images. */
export function changeOf(overlay: Overlay, caller: string | GuestCaller, { outcome, events }: DraftedCall): LogChange {
  const change = overlay.change([...events, callFinished(caller, outcome)]);
  return { ...change, blobs: [...change.blobs, ...(outcome.images ?? [])] };
}

/** The result for a mistake of the model's. Any other error, such as the store's, is thrown again and fails the run. */
export function failedOutcome(error: unknown, characters: number): CallOutcome {
  if (!hasCode(error, 'invalid', 'misconfigured', 'not-found', 'refused')) throw error;
  return { output: clip(`Error: ${error.message}`, characters + NOTE_CHARACTERS), failed: true, changed: [] };
}
