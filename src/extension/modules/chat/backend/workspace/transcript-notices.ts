import { commitInWords, counted, firstFew, pathsInWords } from '../../../../../shared/wording';
import { clip } from '../agents/excerpt';
import type { EventOf } from '../events/events';
import type { Gate } from '../events/gate';
import { taskId, type TaskReport, type TaskReview, type TaskSpec } from '../events/tasks';
import type { EventReadBy } from '../events/traits';
import { taskTitle, workerName } from '../tasks/agent-tree';
import { taskEndInWords } from '../tasks/task-status';
import type { Notice } from './views';

/** An event that a transcript reads. */
export type ShownEvent = EventReadBy<'transcript' | 'transcript-detail'>;

/** A task's card has the whole text. */
const QUOTED_CHARACTERS = 300;
const MOST_NAMES = 12;

const VERDICTS: Record<TaskReview['verdict'], string> = {
  approve: 'The reviewer approved.',
  request_changes: 'The reviewer asked for changes.',
  none: 'The reviewer gave no verdict.',
};

/** Words the events that a transcript shows as one line. It is given them in order, and remembers what later ones refer to. */
export class Notices {
  private readonly specs = new Map<number, TaskSpec>();
  private lastGate: Gate['kind'] = 'command';

  /** `above` are the numbers of the session's own task, if it is a worker. */
  constructor(private readonly above: readonly number[]) {}

  of(event: ShownEvent): Notice | undefined {
    switch (event.type) {
      // `TranscriptItems.add` shows these as messages and calls.
      case 'messages-sent':
      case 'guidance-given':
      case 'response-streamed':
      case 'response-finished':
      case 'call-finished':
      case 'call-started':
      case 'plan-updated':
      case 'command-printed':
      case 'background-started':
      case 'background-printed':
      case 'background-ended':
      case 'run-started':
      case 'item-added':
      case 'thread-list':
        return undefined;
      case 'response-discarded':
        return info(event.reason, 'retry');
      case 'request-retried':
        return info(`${event.reason} Trying again in ${Math.ceil(event.delayMs / 1000)} s.`, 'retry');
      case 'run-ended':
        return event.reason && event.status !== 'waiting'
          ? { level: event.status === 'failed' ? 'error' : 'info', text: event.reason }
          : undefined;
      case 'tools-added':
        return event.reason === undefined ? undefined : { level: 'error', text: event.reason };
      case 'agent-started':
        return event.reason === undefined ? undefined : info(event.reason);
      case 'checkpoint-restored':
        return info(`Restored the checkpoint: ${event.label}`);
      case 'session-forked': {
        const { post } = event;
        return info(post ? `${post.agent} was started for task ${taskId(post.task)}.` : 'Forked from here.');
      }
      case 'output-dropped':
        return info('Compacted: older tool output is left out of requests from here on.', 'compaction');
      case 'context-summarised':
        return info('Compacted: the model is sent a summary of the earlier steps from here on.', 'compaction');
      case 'gate-opened':
        this.lastGate = event.kind;
        return event.kind === 'task' ? info("Asked for a person's approval.") : undefined;
      case 'gate-answered': {
        // A call's own row says how it went.
        if (this.lastGate !== 'task') return undefined;
        const answer = `${event.by} ${event.approved ? 'approved' : 'denied'} the task.`;
        return info(event.comment ? `${answer} “${event.comment}”` : answer);
      }
      case 'flush-committed':
        return info(`${event.undo ? 'Undid the flush of' : 'Flushed'} ${counted(event.written.length, 'file')}.`);
      case 'git-committed': {
        const { commit, branch } = event;
        return commit === undefined ? undefined : info(`Committed ${commitInWords({ commit, branch })}.`);
      }
      case 'real-files-changed':
        return realFilesNotice(event);
      case 'item-popped':
        return info('The program took back its last item.');
      case 'lost':
        return { level: 'error', text: 'An event here was damaged, and a repair could not save it.' };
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
      case 'agent-restarted':
        return info(`Restarting in ${Math.ceil(event.delayMs / 1000)} s.`, 'retry');
      case 'report-submitted':
        return info(`Handed in its report, ${commandsIn(event.report)}: ${short(event.report.changes)}`);
      case 'task-checked': {
        const { passed, command } = event.check;
        return info(`Verify ${passed ? 'passed' : 'failed'}: ${command}`);
      }
      case 'review-submitted':
        return info(`${VERDICTS[event.review.verdict]} ${short(event.review.comments)}`.trimEnd());
      default:
        return event satisfies never;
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

/** Which rules the agent was given and which skills it was offered, and then each file that could not be used. */
export function guidanceNotices({ items }: EventOf<'guidance-given'>): Notice[] {
  const listed = (label: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${label}: ${firstFew(names, MOST_NAMES)}`] : [];
  const lines = [
    ...listed(
      'Rules',
      items.flatMap(({ rules = [] }) => rules),
    ),
    ...listed(
      'Skills available',
      items.flatMap(({ skills = [] }) => skills),
    ),
  ];
  const problems = items.flatMap((item) => item.problems ?? []).map((text): Notice => ({ level: 'error', text }));
  return [...(lines.length > 0 ? [info(lines.join('\n'), 'rules')] : []), ...problems];
}

function realFilesNotice({ paths, lost }: EventOf<'real-files-changed'>): Notice {
  const changed = `Your own files changed while a command ran: ${pathsInWords([...paths, ...lost].sort())}.`;
  const except = lost.length > 0 ? `, but not of ${pathsInWords(lost)}` : '';
  return { level: 'error', topic: 'real-files', text: `${changed} Their earlier versions are kept${except}.` };
}

function commandsIn({ commands: { length } }: TaskReport): string {
  return length === 0 ? 'having run no command' : `having run ${counted(length, 'command')}`;
}

function short(text: string): string {
  return clip(text.trim(), QUOTED_CHARACTERS);
}

function info(text: string, topic?: Notice['topic']): Notice {
  return { level: 'info', ...(topic && { topic }), text };
}
