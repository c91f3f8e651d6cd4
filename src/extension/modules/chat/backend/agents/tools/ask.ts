/* Asking the user. The question is a gate, so the run ends while it waits, and the call is made again once it is answered. */
import * as z from 'zod';
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { hashOf } from '../../events/blob';
import { callFinished, type SessionEvent } from '../../events/events';
import type { Gate } from '../../events/gate';
import type { ToolCall } from '../../events/messages';
import { clip } from '../excerpt';
import { defineRunTool } from './tool';

const NAME = 'ask_user';
const QUOTED_CHARACTERS = 300;

const OVERTAKEN = 'The question was not asked, because the user has just sent a message. Read that first.';
const SKIPPED = 'The user chose not to answer. Decide for yourself, and say what you decided.';
const TOO_EARLY =
  'The call was not run, because you made it before you had the answer. Make it again if it still fits.';

const input = z.object({
  question: z.string().trim().min(1).max(limits.question.characters),
  options: z
    .array(z.string().trim().max(limits.question.optionCharacters))
    .max(limits.question.options)
    .optional()
    .describe('Short answers to pick from. The user can always write another.'),
});

export const askUser = defineRunTool({
  name: NAME,
  description:
    'Asks the user one question, and waits. Only for a choice that is theirs and that you cannot look up; never for leave to edit.',
  input,
  subject: ({ question }) => question,
  async run({ question, options = [] }, { run, state: { gate, work } }) {
    const hash = hashOf(question);
    const asked = gate?.kind === 'question' && gate.hash === hash ? gate : undefined;
    if (asked?.answer) {
      await run.log.append(run.session, ...resultsOf(asked.answer, work.calls));
      return undefined;
    }
    if (!asked && work.inbox.some(({ from }) => from === 'user')) throw new GreenroomError('refused', OVERTAKEN);
    const choices = [...new Set(options.filter(Boolean))];
    const opened = { type: 'gate-opened', kind: 'question', subject: question, hash, options: choices } as const;
    return { status: 'waiting', reason: 'A question is waiting for your answer.', events: asked ? [] : [opened] };
  },
});

/** What the model is told of the user's reply to its question. */
export function answerOutput({ approved, comment }: NonNullable<Gate['answer']>): string {
  if (approved) return `The user answered: ${comment ?? ''}`;
  return comment === undefined ? SKIPPED : `${SKIPPED} They said: ${comment}`;
}

/** The result of the first call. Those between it and the next question were made in ignorance of the answer, and fail. */
function resultsOf(answer: NonNullable<Gate['answer']>, calls: readonly ToolCall[]): SessionEvent[] {
  const output = answerOutput(answer);
  const next = calls.findIndex(({ name }, index) => index > 0 && name === NAME);
  return calls
    .slice(0, next === -1 ? undefined : next)
    .map(({ id }, index) => callFinished(id, index === 0 ? { output } : { output: TOO_EARLY, failed: true }));
}

/** The user's words in the result of a call, with their question, for a compaction to keep. Other tools' results have none. */
export function answerAsInstruction(call: ToolCall, result: { output: string; failed: boolean }): string | undefined {
  const asked = call.name === NAME && !result.failed && input.pick({ question: true }).safeParse(call.input).data;
  return asked ? `You asked: ${clip(asked.question, QUOTED_CHARACTERS)}\n${result.output}` : undefined;
}
