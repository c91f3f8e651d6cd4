import type { EventOf, Logged } from './events';
import { isUnchanged } from './overlay-entry';
import type { RunState } from './run-state';
import { isUnfinished, type Work } from './work';

/** The state after `event`. Pure: the same events always give the same state. */
export function fold(state: RunState, event: Logged): RunState {
  const work = foldWork(state.work, event);
  const outdates =
    work.overlay !== state.work.overlay || work.seen !== state.work.seen || event.type === 'flush-started';
  return {
    ...state,
    ...foldSession(state, event),
    work,
    position: event.position,
    updatedAt: event.type === 'session-renamed' ? state.updatedAt : event.at,
    checkpointed: event.type === 'checkpoint-made' || (state.checkpointed && work === state.work),
    overlayRevision: outdates ? event.position : state.overlayRevision,
  };
}

function foldSession(state: RunState, event: Logged): Partial<RunState> {
  switch (event.type) {
    case 'session-created':
    case 'session-renamed':
      return { title: event.title };
    case 'run-started':
      return { status: 'running', reason: undefined, stopRequested: false, model: event.model };
    case 'stop-requested':
      return { stopRequested: true };
    case 'run-ended':
      return { status: event.status, reason: event.reason, stopRequested: false };
    case 'response-finished':
      return {
        usage: {
          inputTokens: state.usage.inputTokens + event.usage.inputTokens,
          outputTokens: state.usage.outputTokens + event.usage.outputTokens,
        },
      };
    case 'checkpoint-restored':
      return isUnfinished(event.work)
        ? { status: 'paused', reason: 'Restored to the middle of a run.' }
        : { status: 'idle', reason: undefined };
    case 'flush-started':
      return { openFlush: event.position };
    case 'flush-committed': {
      const { flushes, openFlush } = state;
      return { openFlush: undefined, flushes: event.undo ? flushes.slice(0, -1) : flushes.concat(openFlush ?? []) };
    }
    // The overlay never changes during a flush, so this ends one even if a repair lost the event that did.
    case 'overlay-changed':
    case 'flush-rolled-back':
      return { openFlush: undefined };
    default:
      return {};
  }
}

function foldWork(work: Work, event: Logged): Work {
  switch (event.type) {
    case 'message-queued':
      return { ...work, inbox: [...work.inbox, event.message] };
    case 'messages-sent':
      return { ...work, inbox: [], calls: [], answerDue: true };
    case 'response-finished':
      return { ...work, calls: event.parts.filter((part) => part.type === 'tool-call'), answerDue: false };
    case 'call-finished':
      // Calls finish in order, so one that was passed over had its result lost, and must not run again.
      return {
        ...work,
        calls: work.calls.slice(work.calls.findIndex(({ id }) => id === event.callId) + 1),
        answerDue: true,
      };
    case 'overlay-changed':
      return { ...work, overlay: changeOverlay(work, event), rejected: work.overlay.size === 0 ? 0 : work.rejected };
    case 'files-seen':
      return { ...work, seen: changeSeen(work, event) };
    case 'hunks-decided':
      return event.decision === 'reject' ? { ...work, rejected: work.rejected + event.hunks.length } : work;
    case 'flush-committed':
      return { ...work, rejected: 0 };
    case 'checkpoint-restored': {
      const { earlier, since } = event.work;
      return { ...event.work, earlier: [...earlier, { after: since, through: event.to }], since: event.position - 1 };
    }
    default:
      return work;
  }
}

function changeOverlay(work: Work, { entries }: EventOf<'overlay-changed'>): Work['overlay'] {
  const overlay = new Map(work.overlay);
  for (const entry of entries) {
    if (isUnchanged(entry)) overlay.delete(entry.path);
    else overlay.set(entry.path, entry);
  }
  return overlay;
}

function changeSeen(work: Work, { files }: EventOf<'files-seen'>): Work['seen'] {
  const seen = new Map(work.seen);
  for (const { path, hash } of files) {
    if (hash === null) seen.delete(path);
    else seen.set(path, hash);
  }
  return seen;
}
