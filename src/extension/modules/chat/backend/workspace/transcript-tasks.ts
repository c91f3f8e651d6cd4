import { clip } from '../agents/excerpt';
import { taskId, type TaskReport, type TaskReview } from '../model/assignment';
import type { EventOf, SessionEvent } from '../model/events';
import type { TaskSpec } from '../model/task';
import { counted } from '../model/wording';
import { workerName, taskTitle } from '../workflow/task-names';
import { taskEndInWords } from './hive/stages';
import type { Notice } from './views';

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
export function assignmentNoticeOf(event: SessionEvent): Notice | undefined {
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
