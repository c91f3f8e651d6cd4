import {
  BatchTimer,
  Queue,
  type TaskView,
  type TranscriptItem,
  type Workspace,
  type WorkspaceEvent,
} from '../../extension/modules/chat/backend';
import type { Printer } from '../printer';
import { isCommand, printItem, readTranscript, type ToolItem } from './session';
import { detailOf, markOf } from './tasks';

const working = 'Working… Ctrl+C pauses.';

type Reply = Extract<TranscriptItem, { kind: 'assistant' }>;

/** How much of what was printed is looked for in the next view of the output. */
const ANCHOR_CHARACTERS = 200;
/** Changes seldom add more items than this, and a read has to reach one that is known. */
const LATEST_ITEMS = 4;
/** Changes come in bursts, and each read of them holds up the run's own use of the store. */
const CATCH_UP_EVERY_MS = 50;

/** Prints what a run adds to a conversation and its tasks, once and in order, from streamed and stored items alike. */
export class LiveTranscript {
  /** The last notice that was printed. */
  lastNotice: string | undefined;
  private readonly finished = new Set<string>();
  private reply = { id: '', printed: '' };
  private readonly startedCommands = new Set<string>();
  private command = { id: '', printed: '' };
  /** The outputs of earlier failures. An interrupted command gets its real result only from the next run. */
  private readonly earlierFailures = new Map<string, string>();
  /** An item that is not among the latest may still change, as a background command's does. */
  private hasOpenItems = true;
  private readonly tasks: LiveTasks;
  private readonly queue = new Queue();
  private readonly changes = new BatchTimer(CATCH_UP_EVERY_MS, () =>
    this.showStatusAfter(this.queue.share('catch-up', () => this.catchUp())),
  );

  constructor(
    private readonly workspace: Workspace,
    private readonly session: string,
    private readonly printer: Printer,
    private readonly errors: Printer,
  ) {
    this.tasks = new LiveTasks(workspace, session, printer);
  }

  /** Skips what the conversation holds already. */
  async start(): Promise<void> {
    await this.tasks.start();
    for (const item of await readTranscript(this.workspace, this.session, () => true)) {
      if (item.kind !== 'tool' || item.state !== 'pending') this.finished.add(item.id);
      if (item.kind === 'tool' && item.state === 'failed') this.earlierFailures.set(item.id, item.output);
    }
    this.printer.status(working);
  }

  onEvent(event: WorkspaceEvent): void {
    if (event.type === 'streamed' && event.session === this.session) {
      this.showStatusAfter(
        this.queue.add(async () => {
          // The rows of the step before may be stored but not yet announced.
          if (event.item.id !== this.reply.id && !this.finished.has(event.item.id)) await this.catchUp();
          this.print(event.item);
        }),
      );
    } else if (event.type === 'changed') {
      // The changed session is not checked, since it may be that of one of this session's agents.
      this.changes.touch();
    }
  }

  /** Prints whatever is left. */
  async end(): Promise<void> {
    await this.changes.end(false);
    await this.queue.idle();
    await this.catchUp();
    this.printer.endLine();
  }

  /** A failure is ignored here, because `end` reads everything again and reports one that lasts. */
  private showStatusAfter(step: Promise<void>): void {
    step.then(
      () => this.printer.status(working),
      () => undefined,
    );
  }

  private async catchUp(): Promise<void> {
    const isFinished = ({ id }: TranscriptItem): boolean => this.finished.has(id);
    const looksBack = this.hasOpenItems || this.earlierFailures.size > 0;
    const items = await readTranscript(this.workspace, this.session, isFinished, looksBack ? undefined : LATEST_ITEMS);
    for (const item of items) this.print(item);
    this.hasOpenItems = !items.slice(0, items.findLastIndex(isFinished) + 1).every(isFinished);
    await this.tasks.catchUp();
  }

  private print(item: TranscriptItem): void {
    if (item.kind === 'tool') {
      this.printCall(item);
      return;
    }
    if (this.finished.has(item.id)) return;
    switch (item.kind) {
      case 'user':
        // They have just typed it.
        break;
      case 'assistant':
        this.printMore(item);
        break;
      case 'notice':
        this.printer.endLine();
        printItem(item.level === 'error' ? this.errors : this.printer, item);
        this.lastNotice = item.text;
        break;
      default:
        item satisfies never;
    }
    if (item.kind !== 'assistant' || item.state === 'complete') this.finished.add(item.id);
  }

  private printCall(item: ToolItem): void {
    const { id, state, output } = item;
    if (state === 'failed' && (this.earlierFailures.get(id) ?? output) !== output) {
      this.earlierFailures.delete(id);
      this.finished.delete(id);
    }
    if (this.finished.has(id) || state === 'pending') return;
    if (state !== 'running') this.finished.add(id);
    if (!isCommand(item)) {
      // A delegation is printed as it starts. The notices that follow tell how its tasks end.
      this.finished.add(id);
      printItem(this.printer, item);
      return;
    }
    // A hosted agent's commands may overlap, and have no output until they end.
    if (state === 'running' && output === '' && this.startedCommands.has(id)) return;
    this.startedCommands.add(id);
    if (id !== this.command.id) {
      this.printer.line('  ', ['cyan', '$'], ` ${item.subject}`);
      this.command = { id, printed: '' };
    }
    // The result leaves out the blank end of the output.
    const ready = output.trimEnd();
    this.printer.text(outputAfter(this.command.printed, ready), 'dim');
    this.command.printed = ready;
    if (state !== 'running') this.printer.endLine();
  }

  private printMore({ id, text, state }: Reply): void {
    // Half of a line ending or of a surrogate pair waits for its other half.
    const ready = state === 'streaming' ? text.replace(/[\r\ud800-\udbff]$/, '') : text;
    if (id === this.reply.id && this.reply.printed.startsWith(ready)) return;
    if (id !== this.reply.id) this.finished.add(this.reply.id);
    // A request that was retried starts its text again.
    const continues = id === this.reply.id && ready.startsWith(this.reply.printed);
    if (!continues) this.printer.endLine();
    this.printer.text(continues ? ready.slice(this.reply.printed.length) : ready);
    this.reply = { id, printed: ready };
  }
}

/**
 * What to print of a command's `output` after `printed`, an earlier view of it. A view holds only the end of a long
 * output, so a command that prints quickly leaves a gap.
 */
export function outputAfter(printed: string, output: string): string {
  if (output.startsWith(printed)) return output.slice(printed.length);
  const anchor = printed.slice(-ANCHOR_CHARACTERS);
  const found = output.lastIndexOf(anchor);
  return found < 0 ? `\n[…]\n${output}` : output.slice(found + anchor.length);
}

/**
 * Prints a line whenever a task moves on. The conversation has notices of how the session's own tasks start and end,
 * and what agents say stays in their own sessions.
 */
class LiveTasks {
  private readonly known = new Map<string, TaskView>();

  constructor(
    private readonly workspace: Workspace,
    private readonly session: string,
    private readonly printer: Printer,
  ) {}

  /** Notes where the tasks are now, so that only later moves are printed. */
  async start(): Promise<void> {
    for (const task of await this.tasks()) this.known.set(task.id, task);
  }

  async catchUp(): Promise<void> {
    for (const task of await this.tasks()) {
      this.print(task, this.known.get(task.id));
      this.known.set(task.id, task);
    }
  }

  private async tasks(): Promise<TaskView[]> {
    return (await this.workspace.tasks.list(this.session)).filter(isWorthALine);
  }

  private print(task: TaskView, before: TaskView | undefined): void {
    const name = ['  ', markOf(task), ' ', ['cyan', `task ${task.id}`], ` (${task.owner}) `] as const;
    if (!before && task.parent !== undefined) this.printer.line(...name, task.title);
    if (task.restarts > (before?.restarts ?? 0)) this.printer.line(...name, ['yellow', 'failed, and is restarted']);
    const isNews = before ? task.detail !== before.detail || task.gate !== before.gate : task.stage !== 'working';
    if (isNews) this.printer.line(...name, detailOf(task), task.gate === undefined ? '' : ` (gate ${task.gate})`);
  }
}

/** Leaves out what a notice says, and the stages that a task passes through between two others. */
function isWorthALine({ status, stage, gate, parent, endedAt }: TaskView): boolean {
  if (endedAt !== undefined) return parent !== undefined;
  if (stage === 'at-gate') return gate !== undefined;
  return status === 'in-progress' && stage !== 'queued' && stage !== 'halted';
}
