import * as z from 'zod';
import { GreenroomError } from '../../../../../shared/errors';

/**
 * A `chat` is the user's own, and may be a fork. An `agent` is a worker or a reviewer, which its parent supervises. A
 * `framework` session is run by another program, and kept here through the library.
 */
export type SessionKind = 'chat' | 'agent' | 'framework';

export const originSchema = z.object({
  source: z.enum(['openai-agents', 'langgraph']),
  /** The id under which that program knows the session. */
  key: z.string(),
  /** Random, so that a session is never taken for a deleted one of the same key. */
  epoch: z.string(),
});

/** Marks a session that another program runs, and keeps here through the library. */
export type FrameworkOrigin = z.infer<typeof originSchema>;

/** What people call each source. */
export const sourceNames = { 'openai-agents': 'OpenAI Agents SDK', langgraph: 'LangGraph' } as const;

/** Says that Greenroom only shows such a session. `verb` completes "Can't … this session". */
export function frameworkRefusal({ source }: FrameworkOrigin, verb: string): GreenroomError {
  const why = `it belongs to another program (${sourceNames[source]})`;
  return new GreenroomError('refused', `Can't ${verb} this session: ${why}. Go on there, or start a new session.`);
}
