import { counted, pathsInWords } from '../../../../../shared/wording';
import { clip } from '../agents/excerpt';
import type { EventOf, SessionEvent } from '../events/events';
import type { Gate } from '../events/gate';
import { taskId, type TaskReport, type TaskReview, type TaskSpec } from '../events/tasks';
import { taskTitle, workerName } from '../tasks/agent-tree';
import { taskEndInWords } from '../tasks/task-status';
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

/** A task's card has the whole text. */
const QUOTED_CHARACTERS = 300;

const VERDICTS: Record<TaskReview['verdict'], string> = {
  approve: 'The reviewer approved.',
  request_changes: 'The reviewer asked for changes.',
  none: 'The reviewer gave no verdict.',
};

/** Words the events of a session's tasks. It is given them in order, and remembers what later ones name by number. */
export class TaskNotices {
  private readonly specs = new Map<number, TaskSpec>();

  /** `above` are the numbers of the session's own task, if it is a worker. */
  constructor(private readonly above: readonly number[]) {}

  of(event: SessionEvent): Notice | undefined {
    switch (event.type) {
      case 'tasks-delegated': {
        const { origin, tasks } = event;
        for (const spec of tasks) this.specs.set(spec.number, spec);
        return origin.kind === 'workflow' ? info(`Started the workflow ${origin.name}: ${origin.goal}`) : undefined;
      }
      case 'task-added': {
        const { number, corrects } = event.spec;
        this.specs.set(number, event.spec);
        return corrects && info(`Task ${this.idOf(number)} will correct task ${this.idOf(corrects.task)}.`);
      }
      case 'task-started': {
        const [spec, id] = [this.specs.get(event.task), this.idOf(event.task)];
        return info(
          spec ? `${workerName(spec, this.above)} started task ${id}: ${taskTitle(spec)}` : `Task ${id} started.`,
        );
      }
      case 'locks-released':
        return info(`${event.by} released the lock of task ${this.idOf(event.task)} on ${event.paths.join(', ')}.`);
      case 'task-ended':
        return this.ending(event);
      default:
        return undefined;
    }
  }

  private ending(event: EventOf<'task-ended'>): Notice {
    const { task, outcome, decision, reason } = event;
    const isDecided = outcome === 'merged' || outcome === 'denied';
    const why = isDecided ? decision?.comment : reason;
    const sentence = `Task ${this.idOf(task)} was ${taskEndInWords(event)}.`;
    return {
      level: outcome === 'failed' ? 'error' : 'info',
      text:
        why && outcome !== 'called-off' && outcome !== 'skipped'
          ? `${sentence} ${isDecided ? `“${short(why)}”` : short(why)}`
          : sentence,
    };
  }

  private idOf(number: number): string {
    return taskId([...this.above, number]);
  }
}

/** What the transcript of a worker or a reviewer says of its way to approval. */
function assignmentNoticeOf(event: SessionEvent): Notice | undefined {
  switch (event.type) {
    case 'agent-restarted':
      return { level: 'info', topic: 'retry', text: `Restarting in ${Math.ceil(event.delayMs / 1000)} s.` };
    case 'report-submitted':
      return info(`Handed in its report, ${commandsIn(event.report)}: ${short(event.report.changes)}`);
    case 'task-checked': {
      const { passed, command } = event.check;
      return info(`Verify ${passed ? 'passed' : 'failed'}: ${command}`);
    }
    case 'review-submitted':
      return info(`${VERDICTS[event.review.verdict]} ${short(event.review.comments)}`.trimEnd());
    case 'gate-opened':
      return event.kind === 'task' ? info("Asked for a person's approval.") : undefined;
    default:
      return undefined;
  }
}

function commandsIn({ commands: { length } }: TaskReport): string {
  return length === 0 ? 'having run no command' : `having run ${counted(length, 'command')}`;
}

function short(text: string): string {
  return clip(text.trim(), QUOTED_CHARACTERS);
}

function info(text: string): Notice {
  return { level: 'info', text };
}
