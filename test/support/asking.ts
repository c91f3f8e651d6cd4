import type { Call } from './workspace';

export const ask = (question: string, ...options: string[]): Call => ({
  tool: 'ask_user',
  args: { question, ...(options.length > 0 && { options }) },
});

/** Each step's text, with its state. */
export const plan = (steps: Record<string, string>): Call => ({
  tool: 'update_plan',
  args: { steps: Object.entries(steps).map(([text, state]) => ({ text, state })) },
});
