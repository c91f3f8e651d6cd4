import type { TranscriptItem, Workspace, WorkspaceEvent } from '../../extension/modules/chat/backend';
import type { Printer } from '../output/printer';
import { outputAfter } from './command-output';
import { LiveTasks } from './live-tasks';
import { isCommand, printItem, readTranscript, type ToolItem } from './transcript';

const working = 'Working… Ctrl+C pauses.';

type Reply = Extract<TranscriptItem, { kind: 'assistant' }>;

/** Prints what a run adds to a conversation and its tasks, once and in order, from streamed and stored items alike. */
export class LiveTranscript {
  /** The last notice that was printed. */
  lastNotice: string | undefined;
  private readonly finished = new Set<string>();
  private reply = { id: '', printed: '' };
  private command = { id: '', printed: '' };
  /** The outputs of earlier failures. An interrupted command gets its real result only from the next run. */
  private readonly earlierFailures = new Map<string, string>();
  private readonly tasks: LiveTasks;
  private queue = Promise.resolve();
  private catchUpQueued = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly session: string,
    private readonly printer: Printer,
    private readonly errors: Printer,
  ) {
    this.tasks = new LiveTasks(workspace, session, printer);
  }

  /** Passes over what the conversation holds already. */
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
      this.enqueue(async () => {
        // The rows of the step before may be stored but not yet announced.
        if (event.item.id !== this.reply.id && !this.finished.has(event.item.id)) await this.catchUp();
        this.print(event.item);
      });
    } else if (event.type === 'changed' && !this.catchUpQueued) {
      // Any session may be that of one of its agents.
      this.catchUpQueued = true;
      this.enqueue(() => this.catchUp());
    }
  }

  /** Prints whatever is left. */
  async end(): Promise<void> {
    await this.queue;
    await this.catchUp();
    this.printer.endLine();
  }

  /** A step that fails is made up for by `end`, which reads again and reports a failure that lasts. */
  private enqueue(step: () => Promise<void>): void {
    this.queue = this.queue.then(step).then(
      () => this.printer.status(working),
      () => undefined,
    );
  }

  private async catchUp(): Promise<void> {
    this.catchUpQueued = false;
    for (const item of await readTranscript(this.workspace, this.session, ({ id }) => this.finished.has(id))) {
      this.print(item);
    }
    await this.tasks.catchUp();
  }

  private print(item: TranscriptItem): void {
    if (item.kind === 'tool') {
      this.printCall(item);
      return;
    }
    if (this.finished.has(item.id)) return;
    // The user has just typed the prompt.
    if (item.kind === 'assistant') {
      this.printMore(item);
    } else if (item.kind === 'notice') {
      this.printer.endLine();
      printItem(item.level === 'error' ? this.errors : this.printer, item);
      this.lastNotice = item.text;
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
