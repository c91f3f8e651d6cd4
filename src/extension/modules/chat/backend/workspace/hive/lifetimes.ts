/* When a process was working on a tree of agents. A kill leaves no event, so its time is that of the last sign of life. */
import { conversationOf } from '../../model/run-state';
import { rangeHolds } from '../../model/work';
import type { SessionLog } from '../../storage/session-log';
import { agentsOf, type Milestone, type TaskTree, type TracedAgent } from './task-tree';

/** Nothing but a run stores these. */
const SIGNS_OF_LIFE = [
  'run-started',
  'response-streamed',
  'response-finished',
  'request-retried',
  'command-started',
  'command-printed',
  'task-started',
] as const;

/** Nor these, which a supervisor stores between the runs of a worker. */
const SUPERVISION: Milestone['type'][] = ['agent-restarted', 'task-checked', 'review-started', 'gate-opened'];

/** A stretch of time, in milliseconds since the epoch. `to` is `Infinity` while it lasts. */
export interface Period {
  readonly from: number;
  readonly to: number;
}

/** The runs of the top-level session, oldest first. No agent works outside them. */
export async function lifetimesOf(log: SessionLog, { top, nodes }: TaskTree, live: boolean): Promise<Period[]> {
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

/** Calling tasks off ends a run in one transaction with its delegation, however long ago it was killed. */
function callsOff(ended: Milestone, milestones: readonly Milestone[]): boolean {
  const before = milestones[milestones.indexOf(ended) - 1];
  return before?.type === 'delegation-ended' && before.position === ended.position - 1 && before.at === ended.at;
}

/** The times of the last that was heard of each of an agent's runs, and of what was done for it between them. */
async function lastSignsOf(log: SessionLog, agent: TracedAgent): Promise<number[]> {
  const stretches = conversationOf(agent.session, agent.state);
  const ofRuns = runsOf(agent).map(async ({ start, end, next }) => {
    const stretch = stretches.find((each) => rangeHolds(each, start));
    if (end || !stretch) return (end ?? start).at;
    const through = next && rangeHolds(stretch, next) ? next.position - 1 : stretch.through;
    const range = { after: start.position - 1, through, types: SIGNS_OF_LIFE, newestFirst: true, limit: 1 };
    return ((await log.events(start.session, range))[0] ?? start).at;
  });
  const between = agent.milestones.filter(({ type }) => SUPERVISION.includes(type)).map(({ at }) => at);
  return [...(await Promise.all(ofRuns)), ...between];
}
