import type * as vscode from 'vscode';
import { stepLine } from '../../../../../shared/plan';
import type { TranscriptItem } from '../../backend';

const mostCharactersInLine = 500;

/** Writes a growing conversation to the editor's chat, which can only append. None of its Markdown is trusted. */
export class Reply {
  /** What has been written of each item. */
  private readonly written = new Map<string, string>();
  private readonly skipped = new Set<string>();

  constructor(private readonly stream: Pick<vscode.ChatResponseStream, 'markdown' | 'progress' | 'button'>) {}

  /** Leaves out the items of earlier turns. */
  skip(items: readonly TranscriptItem[]): void {
    for (const { id } of items) this.skipped.add(id);
  }

  /** Writes what is new in `items`. */
  show(items: readonly TranscriptItem[]): void {
    for (const item of items) if (!this.skipped.has(item.id)) this.showItem(item);
  }

  /** A line of Greenroom's own, set apart from the model's words. */
  note(text: string): void {
    this.stream.markdown(`\n\n> ${escaped(text)}`);
  }

  /** A button that runs one of Greenroom's commands on `target`. */
  button(title: string, command: string, target: object): void {
    this.stream.button({ title, command: `greenroom.${command}`, arguments: [target] });
  }

  private showItem(item: TranscriptItem): void {
    switch (item.kind) {
      case 'user':
        break;
      case 'assistant':
        this.showText(item.id, item.text);
        break;
      case 'tool':
        this.showCall(item);
        break;
      case 'notice':
        this.skipped.add(item.id);
        this.note(item.text);
        break;
      default:
        item satisfies never;
    }
  }

  /** A response that was retried starts again, below what was written of it. */
  private showText(id: string, text: string): void {
    const written = this.written.get(id) ?? '';
    if (text === written) return;
    this.written.set(id, text);
    this.stream.markdown(written !== '' && text.startsWith(written) ? text.slice(written.length) : `\n\n${text}`);
  }

  private showCall({ id, name, subject, state, changed, steps = [] }: TranscriptItem & { kind: 'tool' }): void {
    if (state === 'pending' || this.written.get(id) === state) return;
    this.written.set(id, state);
    const call = `${name} ${subject}`.slice(0, mostCharactersInLine).trim();
    if (state === 'running') this.stream.progress(escaped(call));
    else if (state === 'failed') this.note(`${call} (failed)`);
    else this.note(changed.length > 0 ? `${call} (staged)` : call);
    if (steps.length > 0) this.stream.markdown(`\n\n${steps.map((step) => `- ${escaped(stepLine(step))}`).join('\n')}`);
  }
}

/** Any text as one line of Markdown that shows just that text. */
export function escaped(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[!-/:-@[-`{-~]/g, '\\$&');
}
