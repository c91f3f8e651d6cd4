import * as z from 'zod';
import { GreenroomError } from '../../../../../shared/errors';
import { assignmentSchema } from './tasks';

export const originSchema = z.object({
  source: z.enum(['openai-agents', 'langgraph']),
  /** The id under which that program knows the session. */
  key: z.string(),
  /** Random, so that a session is never taken for a deleted one of the same key. */
  epoch: z.string(),
});

/** Marks a session that another program runs, and keeps here through the library. */
export type FrameworkOrigin = z.infer<typeof originSchema>;

/** Each kind names the others' fields as absent, so `state.assignment?.task` needs no test of `kind` first. */
const absent = z.undefined().optional();

export const sessionKindSchema = z.discriminatedUnion('kind', [
  /** The user's own. It has a `parent` if it is a fork. */
  z.object({ kind: z.literal('chat'), parent: z.string().optional(), assignment: absent, origin: absent }),
  /** A worker or a reviewer, which its `parent` supervises. */
  z.object({ kind: z.literal('agent'), parent: z.string(), assignment: assignmentSchema, origin: absent }),
  /** Another program runs it, and Greenroom only shows it. */
  z.object({ kind: z.literal('framework'), parent: absent, assignment: absent, origin: originSchema }),
]);

/** Whose a session is, with what only sessions of that kind have. Its first event settles the kind for good. */
export type SessionKind = z.infer<typeof sessionKindSchema>;

/** What people call each source. */
export const sourceNames = { 'openai-agents': 'OpenAI Agents SDK', langgraph: 'LangGraph' } as const;

/** Says that Greenroom only shows such a session. `verb` completes "Can't … this session". */
export function frameworkRefusal({ source }: FrameworkOrigin, verb: string): GreenroomError {
  const why = `it belongs to another program (${sourceNames[source]})`;
  return new GreenroomError('refused', `Can't ${verb} this session: ${why}. Go on there, or start a new session.`);
}
