import { copyOfMap } from '../../../../../shared/maps';
import { withComments } from './comment-fold';
import type { EventOf, Logged } from './events';
import type { Gate } from './gate';
import { messageText, totalUsage } from './messages';
import { withEntryChanges } from './overlay-changes';
import type { Place } from './place';
import type { SessionKind } from './session-kind';
import { conversationOf, type CommonState, type SessionState } from './session-state';
import { startedOver, type Assignment, type Delegation, type Task, type TaskSpec } from './tasks';
import { traitsOf } from './traits';
import { isUnfinished, type WorkingState } from './working-state';

const KEPT = { reviewSteps: 200, turnFiles: 20, promptCharacters: 200 };

/** An assignment whose work has yet to be checked and reviewed. */
const UNJUDGED = { check: undefined, reviewer: undefined, review: undefined };

/** The state after `event`. Pure: the same events always give the same state. */
export function fold(state: SessionState, event: Logged): SessionState {
  const work = withComments(state.work, withDelegation(foldWork(state.work, event), event), event);
  const outdates =
    work.overlay !== state.work.overlay || work.seen !== state.work.seen || event.type === 'flush-started';
  return {
    ...withKind(state, event),
    ...foldSession(state, event),
    work,
    position: event.position,
    updatedAt: traitsOf(event.type).housekeeping ? state.updatedAt : event.at,
    ...foldReviewSteps(state, event),
    ...foldTurn(state, event),
    ...foldAgentSession(state, event),
    gate: foldGate(state.gate, event),
    checkpointed: event.type === 'checkpoint-made' || (state.checkpointed && work === state.work),
    overlayRevision: outdates ? event.position : state.overlayRevision,
  };
}

/** The state with the kind that a first event gives it, or with an agent's assignment moved on. */
function withKind(state: SessionState, event: Logged): SessionState {
  const common: CommonState = state;
  const ofKind = (kind: SessionKind): SessionState => ({ ...common, ...kind });
  if (event.type === 'session-created' && event.origin) return ofKind({ kind: 'framework', origin: event.origin });
  if (event.type === 'session-forked') {
    const [parent, counts] = [event.from.session, { restarts: 0, failures: 0, objections: 0 }];
    return ofKind(
      event.post ? { kind: 'agent', parent, assignment: { ...event.post, ...counts } } : { kind: 'chat', parent },
    );
  }
  return state.kind === 'agent' ? { ...state, assignment: foldAssignment(state.assignment, event) } : state;
}

/** It names every type of event, so that the compiler asks what a new one does to the state. */
function foldSession(state: SessionState, event: Logged): Partial<CommonState> {
  switch (event.type) {
    case 'session-created':
    case 'session-renamed':
      return { title: event.title };
    case 'session-forked':
      return { title: event.title, model: event.model, ...statusOnReturnTo(event.work) };
    case 'session-pinned':
      return { pinned: event.pinned };
    case 'session-hidden':
      return { hidden: true };
    case 'verified':
      return { verified: event.position };
    case 'background-started':
      return {
        background: [
          ...(state.background ?? []),
          { position: event.position, command: event.command, stopRequested: false },
        ],
      };
    case 'background-stop-requested':
      return {
        background: state.background?.map((each) =>
          each.position === event.of ? { ...each, stopRequested: true } : each,
        ),
      };
    case 'background-ended':
      return { background: state.background?.filter(({ position }) => position !== event.of) };
    case 'run-started':
      return { status: 'running', reason: undefined, stopRequested: false, model: event.model };
    case 'agent-offered': {
      const { agent, modes, mode, commands } = event;
      const chosenMode = state.hosted?.agent === agent ? state.hosted.chosenMode : undefined;
      return { hosted: { agent, modes, mode, commands, chosenMode } };
    }
    case 'agent-mode-chosen': {
      const { agent, mode } = event;
      const hosted = state.hosted?.agent === agent ? state.hosted : { agent, modes: [], commands: [] };
      return mode === '' ? {} : { hosted: { ...hosted, mode, chosenMode: mode } };
    }
    case 'stop-requested':
      return { stopRequested: true };
    case 'run-ended':
      return { status: event.status, reason: event.reason, stopRequested: false };
    case 'response-finished':
    case 'response-discarded':
    case 'context-summarised':
      return { usage: totalUsage([state.usage, event.usage]) };
    case 'checkpoint-restored':
      return statusOnReturnTo(event.work);
    case 'branches-noted':
      return { branches: event.branches };
    case 'flush-started':
      return { openFlush: event.position };
    case 'flush-committed': {
      if (event.imported) return { openFlush: undefined, flushes: [] };
      const { flushes, openFlush } = state;
      return { openFlush: undefined, flushes: event.undo ? flushes.slice(0, -1) : flushes.concat(openFlush ?? []) };
    }
    // The overlay never changes during a flush, so this ends one even if a repair lost the event that did.
    case 'overlay-changed':
    case 'flush-rolled-back':
      return { openFlush: undefined };
    // These change other parts of the state, in the functions below.
    case 'checkpoint-made':
    case 'agent-started':
    case 'message-queued':
    case 'messages-sent':
    case 'guidance-given':
    case 'call-finished':
    case 'plan-updated':
    case 'output-dropped':
    case 'tools-added':
    case 'call-started':
    case 'gate-opened':
    case 'gate-answered':
    case 'files-seen':
    case 'hunks-decided':
    case 'review-step':
    case 'review-step-undone':
    case 'comment-added':
    case 'comment-written':
    case 'comment-deleted':
    case 'comment-resolved':
    case 'comments-sent':
    case 'tasks-delegated':
    case 'task-added':
    case 'task-started':
    case 'paths-locked':
    case 'lock-awaited':
    case 'locks-released':
    case 'task-ended':
    case 'workflow-blocked':
    case 'delegation-ended':
    case 'agent-restarted':
    case 'report-submitted':
    case 'task-checked':
    case 'review-started':
    case 'review-submitted':
      return {};
    // These change nothing.
    case 'lost':
    case 'response-streamed':
    case 'request-retried':
    case 'command-printed':
    case 'command-ended':
    case 'background-printed':
    case 'real-files-changed':
    case 'real-files-restored':
    case 'decision-recorded':
    case 'git-commit-requested':
    case 'git-hook-edited':
    case 'git-committed':
    case 'item-added':
    case 'item-popped':
    case 'thread-text':
    case 'thread-list':
    case 'thread-checkpoint':
    case 'thread-writes':
      return {};
    default:
      return event satisfies never;
  }
}

function foldReviewSteps({ reviewSteps }: SessionState, event: Logged): Partial<CommonState> {
  switch (event.type) {
    case 'review-step': {
      const { position, kind, what } = event;
      return { reviewSteps: [...(reviewSteps ?? []), { position, kind, what }].slice(-KEPT.reviewSteps) };
    }
    case 'review-step-undone':
      return { reviewSteps: reviewSteps?.filter(({ position }) => position !== event.step) };
    // What was accepted is on the disk now, and it is the flush that can be undone. What was rejected can still come back.
    case 'flush-committed':
      return reviewSteps && !event.undo ? { reviewSteps: reviewSteps.filter(({ kind }) => kind !== 'accept') } : {};
    case 'checkpoint-restored':
      return reviewSteps ? { reviewSteps: [] } : {};
    default:
      return {};
  }
}

function foldTurn({ turn }: SessionState, event: Logged): Partial<CommonState> {
  const prompt = event.type === 'messages-sent' ? event.messages.findLast(({ from }) => from === 'user') : undefined;
  if (prompt)
    return {
      turn: {
        prompt: messageText(prompt)
          .trim()
          .slice(0, KEPT.promptCharacters)
          .replace(/\p{Cs}/gu, ''),
        files: [],
      },
    };
  if (!turn || !('changed' in event) || event.changed.length === 0) return {};
  return { turn: { ...turn, files: [...new Set([...turn.files, ...event.changed])].slice(0, KEPT.turnFiles) } };
}

function foldAgentSession({ agentSession }: SessionState, event: Logged): Partial<CommonState> {
  if (event.type === 'agent-started') {
    const { agent, id, folder } = event;
    return { agentSession: id === '' ? undefined : { agent, id, folder, cost: 0 } };
  }
  if (!agentSession) return {};
  switch (event.type) {
    case 'checkpoint-restored':
      return { agentSession: undefined };
    case 'response-finished': {
      const openCall = event.parts.findLast((part) => part.type === 'tool-call')?.id;
      return { agentSession: { ...agentSession, openCall, cost: agentSession.cost + (event.usage.cost ?? 0) } };
    }
    case 'call-finished':
    case 'messages-sent':
      return { agentSession: { ...agentSession, openCall: undefined } };
    default:
      return {};
  }
}

function statusOnReturnTo(work: WorkingState): Partial<CommonState> {
  return isUnfinished(work)
    ? { status: 'paused', reason: 'This is the middle of a run.' }
    : { status: 'idle', reason: undefined };
}

function foldGate(gate: Gate | undefined, event: Logged): Gate | undefined {
  switch (event.type) {
    case 'gate-opened': {
      const { kind, subject, hash, why, options, position, at } = event;
      return { kind, subject, hash, position, at, ...(why === undefined ? {} : { why }), ...(options && { options }) };
    }
    case 'gate-answered': {
      const { approved, comment, by, at, mark } = event;
      return gate?.position === event.gate && gate.hash === event.hash
        ? { ...gate, answer: { approved, comment, by, at, mark } }
        : gate;
    }
    case 'call-started':
    case 'call-finished':
    case 'checkpoint-restored':
    case 'response-finished':
    case 'messages-sent':
    case 'tasks-delegated':
      return undefined;
    // What the person saw of the task, or was about to see, is no longer what would be merged.
    case 'overlay-changed':
      return gate?.kind === 'task' ? undefined : gate;
    default:
      return gate;
  }
}

function foldWork(work: WorkingState, event: Logged): WorkingState {
  const place = { session: event.session, position: event.position };
  switch (event.type) {
    case 'message-queued':
      return { ...work, inbox: [...work.inbox, event.message] };
    case 'messages-sent':
      return { ...withCalls(work, []), ...planAfter(work, event), inbox: [], answerDue: true };
    case 'plan-updated':
      return { ...work, plan: event.steps.length > 0 ? event.steps : undefined };
    case 'response-finished': {
      const calls = event.parts.filter((part) => part.type === 'tool-call');
      const seen = work.shown.size === 0 ? {} : { seen: new Map([...work.seen, ...work.shown]), shown: new Map() };
      const context = event.context && { context: event.context };
      // A hosted agent runs its own calls, so none is ever due here, and its turn goes on until a response without any.
      if (event.model.provider === 'agent') return { ...withCalls(work, []), ...context, answerDue: calls.length > 0 };
      return { ...withCalls(work, calls), ...seen, ...context, callCount: calls.length, answerDue: false };
    }
    case 'call-started':
      return { ...work, callStarted: place, firstCommandAt: work.firstCommandAt ?? event.at };
    case 'background-started':
      return { ...work, firstCommandAt: work.firstCommandAt ?? event.at };
    case 'call-finished': {
      const { caller } = event;
      if (caller.kind === 'guest') {
        // A guest has a shell of its own, through which it may read any file.
        const firstCommandAt = work.firstCommandAt ?? event.at;
        return { ...work, inbox: work.inbox.slice(caller.taken), firstCommandAt };
      }
      // Calls finish in order, so one that was passed over had its result lost, and must not run again.
      const finished = work.calls.findIndex(({ id }) => id === caller.callId);
      return { ...withCalls(work, work.calls.slice(finished + 1)), answerDue: true };
    }
    case 'run-started':
      return work.outset || !event.outset ? work : { ...work, outset: event.outset };
    case 'guidance-given': {
      const given = event.items.map(({ topic, hash }) => [topic, hash] as const);
      return { ...work, guidance: new Map([...(work.guidance ?? []), ...given]) };
    }
    case 'output-dropped':
      return { ...work, outputFrom: event.from, context: undefined };
    case 'context-summarised':
      return { ...work, summary: place, context: undefined };
    case 'overlay-changed':
      return {
        ...work,
        overlay: withEntryChanges(work.overlay, event.entries),
        rejected: work.overlay.size === 0 ? 0 : work.rejected,
      };
    case 'files-seen':
      return { ...work, ...changeSeenFiles(work, event) };
    case 'hunks-decided':
      return event.decision === 'reject' ? { ...work, rejected: work.rejected + event.hunks.length } : work;
    case 'review-step-undone': {
      const inbox = work.inbox.filter((_, index) => index !== event.withdrawn);
      return { ...work, inbox, rejected: Math.max(0, work.rejected - event.rejected) };
    }
    case 'flush-committed':
      return { ...work, rejected: 0 };
    case 'checkpoint-restored':
      return carriedOn(event.work, { session: event.session, position: event.to }, place);
    case 'session-forked':
      return event.post ? event.work : carriedOn(event.work, event.from, place);
    case 'report-submitted':
    case 'review-submitted':
      return { ...work, answerDue: false };
    default:
      return work;
  }
}

function planAfter({ plan }: WorkingState, { messages, planning }: EventOf<'messages-sent'>): Partial<WorkingState> {
  const isOver = plan?.every(({ state }) => state === 'done') && messages.some(({ from }) => from === 'user');
  return { ...(isOver && { plan: undefined }), ...(planning !== undefined && { planning }) };
}

function withDelegation(work: WorkingState, event: Logged): WorkingState {
  const delegation = foldDelegation(work.delegation, event);
  if (delegation === work.delegation) return work;
  return { ...work, delegation, lastTask: delegation?.tasks.at(-1)?.number ?? work.lastTask };
}

function withCalls(work: WorkingState, calls: WorkingState['calls']): WorkingState {
  return { ...work, calls, callStarted: undefined };
}

/** The work as it was at the place `from`, going on with the event at `here`. */
function carriedOn(work: WorkingState, from: Place, here: Place): WorkingState {
  return {
    ...work,
    earlier: conversationOf(from.session, { work, position: from.position }),
    since: here.position - 1,
  };
}

function changeSeenFiles(work: WorkingState, { files }: EventOf<'files-seen'>): Pick<WorkingState, 'seen' | 'shown'> {
  const [seen, shown] = [copyOfMap(work.seen), copyOfMap(work.shown)];
  for (const { path, hash, later } of files) {
    shown.delete(path);
    if (hash === null) seen.delete(path);
    else (later ? shown : seen).set(path, hash);
  }
  return { seen, shown };
}

/** The tasks that are under way after `event`. */
export function foldDelegation(delegation: Delegation | undefined, event: Logged): Delegation | undefined {
  switch (event.type) {
    case 'tasks-delegated':
      return { origin: event.origin, tasks: event.tasks.map((spec) => newTask(spec, event.at)), blocked: false };
    case 'checkpoint-restored':
      return event.work.delegation;
    // The workers stay with the original.
    case 'session-forked': {
      const earlier = event.work.delegation;
      return earlier && { ...earlier, tasks: earlier.tasks.map(startedOver) };
    }
    case 'delegation-ended':
      return undefined;
    default:
      return delegation && foldOpenDelegation(delegation, event);
  }
}

function foldOpenDelegation(delegation: Delegation, event: Logged): Delegation {
  const { at } = event;
  const changing = (number: number, change: (task: Task) => Partial<Task>): Delegation => ({
    ...delegation,
    tasks: withoutEndedWaits(
      delegation.tasks.map((each) => (each.number === number ? { ...each, ...change(each) } : each)),
    ),
  });
  switch (event.type) {
    case 'task-added':
      return { ...delegation, tasks: [...delegation.tasks, newTask(event.spec, at)], blocked: false };
    case 'task-started':
      return changing(event.task, () => ({ worker: event.worker, startedAt: at }));
    case 'paths-locked':
      return changing(event.task, ({ locks }) => ({ locks: [...locks, ...event.paths.map((path) => ({ path, at }))] }));
    case 'lock-awaited':
      return changing(event.task, () => ({ waitsFor: { task: event.holder, path: event.path } }));
    case 'locks-released': {
      const released = new Set(event.paths);
      return changing(event.task, ({ locks }) => ({ locks: locks.filter(({ path }) => !released.has(path)) }));
    }
    case 'task-ended': {
      const { outcome, reason, decision, report, changed } = event;
      return changing(event.task, () => ({
        locks: [],
        waitsFor: undefined,
        end: { outcome, reason, decision, report, changed, at },
      }));
    }
    case 'workflow-blocked':
      return { ...delegation, blocked: true };
    default:
      return delegation;
  }
}

function newTask(spec: TaskSpec, at: number): Task {
  return { ...spec, createdAt: at, locks: [] };
}

function withoutEndedWaits(tasks: Task[]): Task[] {
  const isHeld = (lock: NonNullable<Task['waitsFor']>): boolean =>
    tasks.some(({ number, locks }) => number === lock.task && locks.some(({ path }) => path === lock.path));
  return tasks.map((task) => (task.waitsFor && !isHeld(task.waitsFor) ? { ...task, waitsFor: undefined } : task));
}

function foldAssignment(assignment: Assignment, event: Logged): Assignment {
  switch (event.type) {
    case 'agent-restarted':
      return { ...assignment, restarts: assignment.restarts + 1, failures: assignment.failures + 1 };
    case 'messages-sent':
      return { ...assignment, ...UNJUDGED, report: undefined };
    case 'overlay-changed':
      return { ...assignment, ...UNJUDGED };
    case 'report-submitted':
      return { ...assignment, report: event.report, failures: 0 };
    case 'task-checked':
      return { ...assignment, check: event.check };
    case 'review-started':
      return { ...assignment, reviewer: event.reviewer };
    case 'review-submitted': {
      const { review } = event;
      return {
        ...assignment,
        review,
        objections: assignment.objections + Number(review.verdict === 'request_changes'),
      };
    }
    default:
      return assignment;
  }
}
