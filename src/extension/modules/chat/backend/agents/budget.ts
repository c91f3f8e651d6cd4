/** Where a run pauses by itself. Each applies to one run, so Resume starts it afresh. By default there is none. */
export interface Budget {
  /** Requests to the model. */
  readonly steps?: number;
  /** Input and output together. */
  readonly tokens?: number;
  readonly minutes?: number;
}

/** Why a run that has used this much may not take another step, if it may not. */
export function overBudget(
  { steps = Infinity, tokens = Infinity }: Budget,
  used: { readonly steps: number; readonly tokens: number },
): string | undefined {
  if (used.steps >= steps) return budgetReason(steps, 'step');
  return used.tokens >= tokens ? budgetReason(tokens, 'token') : undefined;
}

/** What the user is told when a budget is used up. */
export function budgetReason(amount: number, unit: 'step' | 'token' | 'minute'): string {
  return `The budget of ${amount} ${unit}${amount === 1 ? '' : 's'} is used up. Resume to go on.`;
}
