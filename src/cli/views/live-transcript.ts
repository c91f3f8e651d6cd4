import type { TranscriptItem, Workspace, WorkspaceEvent } from '../../extension/modules/chat/backend';
import type { Printer } from '../output/printer';
import { printItem, readTranscript } from './transcript';

type Reply = Extract<TranscriptItem, { kind: 'assistant' }>;

/** Prints what a run adds to a conversation, once and in order, from streamed and stored items alike. */
export class LiveTranscript {
  /** The last notice that was printed. */
  lastNotice: string | undefined;
  private readonly finished = new Set<string>();
  private reply = { id: '', printed: '' };
  private queue = Promise.resolve();
  private catchUpQueued = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly session: string,
    private readonly printer: Printer,
  ) {}

  /** Passes over what the conversation holds already. */
  async start(): Promise<void> {
    for (const item of await readTranscript(this.workspace, this.session, () => true)) {
      if (item.kind !== 'tool' || item.state !== 'pending') this.finished.add(item.id);
    }
  }

  hear(event: WorkspaceEvent): void {
    if (event.type === 'streamed' && event.session === this.session) {
      this.enqueue(async () => {
        // The rows of the step before may be stored but not yet announced.
        if (event.item.id !== this.reply.id && !this.finished.has(event.item.id)) await this.catchUp();
        this.print(event.item);
      });
    } else if (event.type === 'changed' && event.sessions.includes(this.session) && !this.catchUpQueued) {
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
    this.queue = this.queue.then(step).catch(() => undefined);
  }

  private async catchUp(): Promise<void> {
    this.catchUpQueued = false;
    for (const item of await readTranscript(this.workspace, this.session, ({ id }) => this.finished.has(id))) {
      this.print(item);
    }
  }

  private print(item: TranscriptItem): void {
    if (this.finished.has(item.id) || (item.kind === 'tool' && item.state === 'pending')) return;
    // The user has just typed the prompt, and the reason for a failure comes with the outcome.
    if (item.kind === 'assistant') {
      this.printMore(item);
    } else if (item.kind === 'tool') {
      printItem(this.printer, item);
    } else if (item.kind === 'notice' && item.level === 'info') {
      printItem(this.printer, item);
      this.lastNotice = item.text;
    }
    if (item.kind !== 'assistant' || item.state === 'complete') this.finished.add(item.id);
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
