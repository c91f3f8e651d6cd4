import * as z from 'zod';
import { defineRunTool } from '../../agents/tools/tool';
import { handIn, prose } from './hand-in';

/** A reviewer's way to give its verdict. */
export const submitReview = defineRunTool({
  name: 'submit_review',
  description: 'Ends your review.',
  input: z.object({
    verdict: z.enum(['approve', 'request_changes']),
    comments: prose.default('').describe('What must change and why, or what the user should know on approving.'),
  }),
  subject: ({ verdict }) => verdict,
  run: (review, context) => handIn(context, { type: 'review-submitted', review }),
});
