import { counted } from '../model/wording';

/** Where a run pauses by itself. Each applies to one run, so Resume starts it afresh. By default there is none. */
export interface Budget {
  /** Requests to the model. */
  readonly steps?: number;
  /** Input and output together. */
  readonly tokens?: number;
  readonly minutes?: number;
}

/** What a run has used of its budget. Its workers and reviewers count in the same one. */
export class Spending {
  /** A step counts from its start, so that agents side by side cannot all take the last one. */
  steps = 0;
  tokens = 0;

  constructor(readonly budget: Budget) {}

  /** Why no further step may be taken, if none may. */
  get exhausted(): string | undefined {
    const { steps = Infinity, tokens = Infinity } = this.budget;
    if (this.steps >= steps) return budgetReason(steps, 'step');
    return this.tokens >= tokens ? budgetReason(tokens, 'token') : undefined;
  }
}

/** What the user is told when a budget is used up. */
export function budgetReason(amount: number, unit: 'step' | 'token' | 'minute'): string {
  return `The budget of ${counted(amount, unit)} is used up. Resume to go on.`;
}
