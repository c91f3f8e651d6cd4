import { z } from 'zod';
import { GreenroomError } from '../../model/errors';
import type { VirtualFs } from '../../vfs/virtual-fs';
import type { ToolDeclaration } from '../providers/model';

/** What a tool works with. */
export interface ToolContext {
  readonly vfs: VirtualFs;
  readonly signal: AbortSignal;
}

/** Something that the model can call. */
export interface Tool extends ToolDeclaration {
  /** What a call acts on, in a few words; empty if its arguments are wrong. */
  subject(input: unknown): string;
  /** The text for the model. Its changes stay in the draft, which is stored with that text or not at all. */
  run(input: unknown, context: ToolContext): Promise<string>;
}

/** Makes a tool whose arguments are checked against `input` before it sees them. */
export function defineTool<Input>(definition: {
  readonly name: string;
  readonly description: string;
  readonly input: z.ZodType<Input>;
  subject(input: Input): string;
  run(input: Input, context: ToolContext): Promise<string>;
}): Tool {
  const { name, description, input } = definition;
  const parse = (given: unknown): z.ZodSafeParseResult<Input> => input.safeParse(withoutNulls(given));
  return {
    name,
    description,
    inputSchema: z.toJSONSchema(input, { io: 'input', target: 'draft-7' }),
    subject(given) {
      const parsed = parse(given);
      return parsed.success ? definition.subject(parsed.data) : '';
    },
    async run(given, context) {
      const parsed = parse(given);
      if (parsed.success) return definition.run(parsed.data, context);
      throw new GreenroomError('invalid', `The arguments of ${name} are wrong:\n${z.prettifyError(parsed.error)}`);
    },
  };
}

/** The argument that names a file or a folder. */
export const pathArgument = z.string().min(1).describe('Relative to the workspace, with forward slashes.');

/** Many models send `null` for an argument that they mean to leave out. */
function withoutNulls(input: unknown): unknown {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
}
