import * as z from 'zod';
import { defineRunTool } from '../../agents/tools/tool';
import { headlineOf } from '../../agents/excerpt';
import { handIn, prose } from './hand-in';

/** A worker's way to end its task. */
export const submitReport = defineRunTool({
  name: 'submit_report',
  description: 'Ends your task. The commands that you ran are attached for you, with their exit codes.',
  input: z.object({
    changes: prose.describe('What you changed or found.'),
    decisions: prose.default('').describe('Your technical decisions, and why.'),
    evidence: prose.default('').describe('How you know that it works.'),
    deviations: prose.default('').describe('Where you departed from the task, and what is left undone.'),
  }),
  subject: ({ changes }) => headlineOf(changes),
  async run(texts, context) {
    const ran = await context.run.log.events(context.run.session, { types: ['command-ended'] });
    const commands = ran.map(({ command, exitCode }) => ({ command, exitCode }));
    return handIn(context, { type: 'report-submitted', report: { ...texts, commands } });
  },
});
