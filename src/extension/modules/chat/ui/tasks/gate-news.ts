import type { GateView } from '../../backend';

/** The editor shows three notifications at a time. */
const mostAtOnce = 3;

/** What to tell the user: of each of `gates`, or only that there are `many`. */
export type GateNews =
  { readonly kind: 'each'; readonly gates: readonly GateView[] } | { readonly kind: 'many'; readonly latest: GateView };

/**
 * Up to three open gates are announced once each. More are announced together, once. A notification can't be taken
 * back, so a session's own command gets none while its chat, which shows the gate's card, is on screen.
 */
export function gateNews(
  before: readonly GateView[],
  now: readonly GateView[],
  isOnScreen: (session: string) => boolean,
): GateNews {
  const gates = now
    .filter(({ id }) => !before.some((known) => known.id === id))
    .filter(({ task, session }) => task !== undefined || !isOnScreen(session));
  const latest = gates.at(-1);
  if (!latest || now.length <= mostAtOnce) return { kind: 'each', gates };
  return before.length > mostAtOnce ? { kind: 'each', gates: [] } : { kind: 'many', latest };
}
