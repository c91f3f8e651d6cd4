import { taskId } from '../model/assignment';
import type { SessionEvent } from '../model/events';
import type { Gate } from '../model/gate';
import { counted, pathsInWords } from '../model/wording';
import { assignmentNoticeOf } from './transcript-tasks';
import type { Notice } from './views';

/** What a transcript says of an event that is no message, if it says anything. `asked` is the last gate's kind. */
export function noticeOf(event: SessionEvent, asked: Gate['kind']): Notice | undefined {
  switch (event.type) {
    case 'request-retried':
      return {
        level: 'info',
        topic: 'retry',
        text: `${event.reason} Trying again in ${Math.ceil(event.delayMs / 1000)} s.`,
      };
    case 'run-ended':
      return event.reason && event.status !== 'waiting'
        ? { level: event.status === 'failed' ? 'error' : 'info', text: event.reason }
        : undefined;
    case 'checkpoint-restored':
      return { level: 'info', text: `Restored the checkpoint: ${event.label}` };
    case 'session-forked': {
      const { post } = event;
      return {
        level: 'info',
        text: post ? `${post.agent} was started for task ${taskId(post.task)}.` : 'Forked from here.',
      };
    }
    case 'output-dropped':
      return {
        level: 'info',
        topic: 'compaction',
        text: 'Compacted: older tool output is left out of requests from here on.',
      };
    case 'context-summarised':
      return {
        level: 'info',
        topic: 'compaction',
        text: 'Compacted: the model is sent a summary of the earlier steps from here on.',
      };
    case 'gate-answered': {
      // A command's own row says how it went.
      if (asked === 'command') return undefined;
      const answer = `${event.by} ${event.approved ? 'approved' : 'denied'} the task.`;
      return { level: 'info', text: event.comment ? `${answer} “${event.comment}”` : answer };
    }
    case 'flush-committed': {
      const files = counted(event.written.length, 'file');
      return { level: 'info', text: event.undo ? `Undid the flush of ${files}.` : `Flushed ${files}.` };
    }
    case 'real-files-changed': {
      const kept =
        event.lost.length > 0
          ? `Their earlier versions are kept, but not of ${pathsInWords(event.lost)}.`
          : 'Their earlier versions are kept.';
      const paths = pathsInWords([...event.paths, ...event.lost].sort());
      return {
        level: 'error',
        topic: 'real-files',
        text: `Your own files changed while a command ran: ${paths}. ${kept}`,
      };
    }
    case 'item-popped':
      return { level: 'info', text: 'The program took back its last item.' };
    case 'lost':
      return { level: 'error', text: 'An event here was damaged, and a repair could not save it.' };
    default:
      return assignmentNoticeOf(event);
  }
}
