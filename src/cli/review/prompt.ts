/*
 * The line in which a review is typed.
 *
 * 1. A choice counts only if it was begun after what it decides had been printed.
 * 2. Nothing that is typed meanwhile goes anywhere else, not even to the agent of a chat. Up brings it back.
 */
import { LineEditor, type LineListener } from '../input/line-editor';
import type { Invocation } from '../invocation';
import { isDumbTerminal } from '../printer';

/** Has the keyboard from its creation until `close`. In a chat it borrows the chat's line. */
export class ReviewPrompt implements LineListener {
  private readonly editor: LineEditor;
  private readonly chat: LineListener | undefined;
  private wasTypedAhead = false;
  private isLeaving = false;

  constructor(private readonly cli: Invocation) {
    this.chat = cli.editor?.listener;
    this.editor = cli.editor ?? new LineEditor(cli.environment.stdin, cli.environment.stdout);
    this.editor.listener = this;
    if (!this.chat) cli.useEditor(this.editor);
    cli.out.offersSteps = false;
  }

  /** Prints with `show`, and gives the line that is typed after that; undefined for Ctrl+C and Ctrl+D. */
  async choose(show: () => void, keys: string): Promise<string | undefined> {
    if ((await this.editor.dropTypedAhead()) !== '') this.wasTypedAhead = true;
    if (this.isLeaving) return undefined;
    if (this.wasTypedAhead) this.cli.warn(['What you typed ahead was not used. Up brings it back.']);
    this.wasTypedAhead = false;
    show();
    if (isDumbTerminal()) this.cli.out.line(keys);
    return this.editor.ask(keys);
  }

  /** Asks for a text that a choice needs; undefined if the person backs out. What they had typed stays in the history. */
  async text(question: string, proposed = ''): Promise<string | undefined> {
    this.cli.out.line(['cyan', question]);
    const asked = this.editor.ask('Alt+Enter starts another line. Ctrl+C goes back.');
    if (!isDumbTerminal()) this.editor.insert(proposed);
    const line = await asked;
    if (line === undefined) this.keepUnsent();
    return line?.trim();
  }

  close(): void {
    this.keepUnsent();
    this.cli.out.offersSteps = true;
    this.editor.listener = this.chat;
    if (this.chat) return;
    this.cli.out.endLine();
    this.editor.close();
    this.cli.useEditor(undefined);
  }

  onLine(): void {
    this.wasTypedAhead = true;
  }

  onInterrupt(): void {
    if (this.cli.onInterrupt) this.cli.onInterrupt();
    else this.isLeaving = true;
  }

  onEnd(): void {
    this.isLeaving = true;
  }

  hint(): string {
    return this.cli.onInterrupt ? 'Working… Ctrl+C stops.' : '';
  }

  isAside(): boolean {
    return false;
  }

  completions(): readonly string[] {
    return [];
  }

  private keepUnsent(): void {
    if (this.editor.text !== '') this.cli.out.paragraph(`Not used: ${this.editor.take()}`, 'dim');
  }
}
