import type { DecisionView } from '../../backend';

/** How each kind of decision is shown. */
export const decisionLooks = {
  decision: { name: 'Decided', plural: "The agent's decisions", icon: 'law' },
  approval: { name: 'Approved', plural: 'Approvals', icon: 'check' },
  denial: { name: 'Denied', plural: 'Denials', icon: 'circle-slash' },
  rejection: { name: 'Rejected', plural: 'Rejected changes', icon: 'discard' },
} as const satisfies Record<DecisionView['kind'], object>;
