/*
 * The monitor's timeline: a lane for each agent, made of spans in which it did one thing.
 *
 * Spans come from the milestones in an agent's log. A kill leaves no event, so a span that it cut off would seem to go on.
 * Each span is therefore cut to the lifetime of its process, which ends at the last sign of life in any agent's log.
 */
import { rangeHolds } from '../events/place';
import { conversationOf } from '../events/session-state';
import { typesReadBy } from '../events/traits';
import type { SessionLog } from '../storage/session-log';
import { ARCHITECT } from './agent-tree';
import { agentsOf, isoTime, type Milestone, type TaskNode, type TaskTree, type TracedAgent } from './task-tree';
import type { LaneView, SpanView } from './views';

/** From one time to another, in milliseconds since the epoch. `to` is `Infinity` while it lasts. */
interface Period {
  readonly from: number;
  readonly to: number;
}

/** A period in which an agent did one thing. */
interface Span extends Period {
  readonly kind: SpanView['kind'];
}

const SIGNS_OF_LIFE = typesReadBy('signs-of-life');
const SUPERVISION: Milestone['type'][] = typesReadBy('supervision');

/** These spans go on while no process runs. */
const WAITS: Span['kind'][] = ['at-gate', 'locked-out'];

/** The top-level session's lane, then those of each task's worker and reviewers. */
export async function lanesOf(log: SessionLog, tree: TaskTree, live: boolean): Promise<LaneView[]> {
  const { top, nodes } = tree;
  const lifetimes = (await lifetimesOf(log, tree, live)).filter((lifetime) => concernsTasks(lifetime, nodes));
  const inLifetime = ({ from }: Span): boolean => lifetimeAt(from, lifetimes) !== undefined;
  const agentLanes = nodes.flatMap((node) =>
    agentsOf(node).map((agent) => {
      const spans = [...spansOf(agent), ...(agent === node.worker ? lockWaitsOf(node) : [])];
      return { ...laneOf(agent, cut(spans, lifetimes, node.task.end?.at)), task: node.id };
    }),
  );
  return [laneOf(top, cut(spansOf(top).filter(inLifetime), lifetimes)), ...agentLanes];
}

/** The turns of a chat before and after its tasks would only stretch the timeline. */
function concernsTasks({ from, to }: Period, nodes: readonly TaskNode[]): boolean {
  return nodes.length === 0 || nodes.some(({ task }) => task.createdAt <= to && from <= (task.end?.at ?? Infinity));
}

function lifetimeAt(at: number, lifetimes: readonly Period[]): Period | undefined {
  return lifetimes.findLast(({ from, to }) => from <= at && at <= to);
}

/** Ends each span with its task at the latest, and work with the process that did it. Drops what took no time. */
function cut(spans: readonly Span[], lifetimes: readonly Period[], taskEnd = Infinity): Span[] {
  return spans
    .map((span) => {
      const limit = WAITS.includes(span.kind) ? Infinity : (lifetimeAt(span.from, lifetimes)?.to ?? span.from);
      return { ...span, to: Math.min(span.to, limit, taskEnd) };
    })
    .filter(({ from, to }) => from < to)
    .sort((one, other) => one.from - other.from);
}

function laneOf({ session, state, milestones }: TracedAgent, spans: readonly Span[]): LaneView {
  return {
    agent: state.assignment?.agent ?? ARCHITECT,
    session,
    spans: spans.map(({ kind, from, to }) => ({
      kind,
      from: isoTime(from),
      to: to === Infinity ? undefined : isoTime(to),
    })),
    restarts: milestones
      .filter((event) => event.type === 'agent-restarted')
      .map(({ at, reason }) => ({ at: isoTime(at), reason })),
    usage: state.usage,
  };
}

/** An agent's spans, other than its waits for locks. Each lasts from one milestone to the next. */
function spansOf(agent: TracedAgent): Span[] {
  const { milestones, state } = agent;
  const turns = milestones.filter(({ type }) => type !== 'lock-awaited' && type !== 'locks-released');
  const busy = state.assignment?.duty === 'review' ? 'reviewing' : 'working';
  const spans: Span[] = [];
  let delegating = false;
  for (const [index, event] of turns.entries()) {
    const next = turns[index + 1];
    const add = (kind: Span['kind'], to = next?.at ?? Infinity): void => void spans.push({ kind, from: event.at, to });
    switch (event.type) {
      case 'tasks-delegated':
      case 'delegation-ended':
        delegating = event.type === 'tasks-delegated';
        add(delegating ? 'delegating' : busy);
        break;
      case 'run-started':
        add(delegating ? 'delegating' : busy);
        break;
      case 'agent-restarted':
        add('backing-off', Math.min(event.at + event.delayMs, next?.at ?? Infinity));
        break;
      case 'review-started':
        add('reviewing');
        break;
      case 'gate-opened':
        add('at-gate', endOfGate(agent, event, turns.slice(index + 1)));
        break;
      case 'run-ended':
        // A check is stored once it has ended. It starts when the run that handed in the report ends.
        if (next ? next.type === 'task-checked' : state.assignment?.report) add('verifying');
        break;
      default:
    }
  }
  return spans;
}

/** The periods in which a task's worker waited for a path that a sibling held. */
function lockWaitsOf({ task, siblings, supervisor, worker }: TaskNode): Span[] {
  return supervisor.milestones.flatMap((wait, index) => {
    if (wait.type !== 'lock-awaited' || wait.task !== task.number || wait.at < (task.startedAt ?? Infinity)) return [];
    const released = supervisor.milestones
      .slice(index)
      .find(
        (event) => event.type === 'locks-released' && event.task === wait.holder && event.paths.includes(wait.path),
      );
    const holder = siblings.find(({ number }) => number === wait.holder);
    const since = worker?.milestones.filter(({ at }) => at >= wait.at) ?? [];
    const stopped = since.find(({ type }) => type === 'run-ended');
    const resumed = stopped && since[since.indexOf(stopped) + 1];
    const ends = [released, holder?.end, resumed].map((event) => event?.at ?? Infinity);
    return stopped ? [{ kind: 'locked-out' as const, from: stopped.at, to: Math.min(...ends) }] : [];
  });
}

/** A gate stays open between runs. It closes with its answer, or when the work that it asks about changes. */
function endOfGate(
  { state: { gate, updatedAt } }: TracedAgent,
  opened: Milestone,
  later: readonly Milestone[],
): number {
  if (gate?.position === opened.position) return gate.answer?.at ?? Infinity;
  return later.find(({ type }) => type !== 'run-ended' && type !== 'run-started')?.at ?? updatedAt;
}

/** The runs of the top-level session, oldest first. No agent works outside them. */
async function lifetimesOf(log: SessionLog, { top, nodes }: TaskTree, live: boolean): Promise<Period[]> {
  const runs = runsOf(top);
  const isCutOff = ({ end }: LoggedRun, index: number): boolean => !end && !(live && index === runs.length - 1);
  const agents = runs.some(isCutOff) ? [top, ...nodes.flatMap(agentsOf)] : [];
  const signs = (await Promise.all(agents.map((agent) => lastSignsOf(log, agent)))).flat();
  return runs.map((run, index) => {
    const from = run.start.at;
    if (!isCutOff(run, index)) return { from, to: run.end?.at ?? Infinity };
    const before = run.next?.at ?? Infinity;
    return { from, to: signs.reduce((last, at) => (at < before ? Math.max(last, at) : last), from) };
  });
}

interface LoggedRun {
  readonly start: Milestone;
  readonly end?: Milestone;
  /** Without an `end`, the first event that a later process stored about a run. */
  readonly next?: Milestone;
}

function runsOf({ milestones }: TracedAgent): LoggedRun[] {
  const edges = milestones.filter(({ type }) => type === 'run-started' || type === 'run-ended');
  return edges.flatMap((start, index) => {
    if (start.type !== 'run-started') return [];
    const following = edges[index + 1];
    const isOwnEnd = following?.type === 'run-ended' && !callsOff(following, milestones);
    return [isOwnEnd ? { start, end: following } : { start, next: following }];
  });
}

/** Calling off stores `run-ended` along with `delegation-ended`. That is not when the run ended, if it was killed. */
function callsOff(ended: Milestone, milestones: readonly Milestone[]): boolean {
  const before = milestones[milestones.indexOf(ended) - 1];
  return before?.type === 'delegation-ended' && before.position === ended.position - 1 && before.at === ended.at;
}

/** When each of an agent's runs was last heard of, and when its supervisor acted for it between them. */
async function lastSignsOf(log: SessionLog, agent: TracedAgent): Promise<number[]> {
  const ranges = conversationOf(agent.session, agent.state);
  const ofRuns = runsOf(agent).map(async ({ start, end, next }) => {
    const own = ranges.find((each) => rangeHolds(each, start));
    if (end || !own) return (end ?? start).at;
    const through = next && rangeHolds(own, next) ? next.position - 1 : own.through;
    const range = { after: start.position - 1, through, types: SIGNS_OF_LIFE, newestFirst: true, limit: 1 };
    return ((await log.events(start.session, range))[0] ?? start).at;
  });
  const between = agent.milestones.filter(({ type }) => SUPERVISION.includes(type)).map(({ at }) => at);
  return [...(await Promise.all(ofRuns)), ...between];
}
