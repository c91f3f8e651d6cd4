/* The two menus of the message box: `/` offers the project's templates, and `@` its files, folders and problems. */
import type { Mention, SlashCommand } from '../../extension/modules/chat/ui/chat/protocol';
import { element, icon } from '../dom';
import { post } from './host';
import { matching, typedMention, typedName } from './slash-commands';
import { SuggestionList } from './suggestion-list';

/** Offers the templates while the draft is a slash and the start of a name. */
export class SlashMenu {
  readonly element: HTMLElement;
  private readonly list: SuggestionList<SlashCommand>;
  /** Undefined until the extension has answered. */
  private commands: readonly SlashCommand[] | undefined;
  /** Undefined while the menu is closed. */
  private typed: string | undefined;

  constructor(
    private readonly input: HTMLTextAreaElement,
    private readonly onPicked: () => void,
  ) {
    const names = { id: 'slash-menu', label: 'Slash commands' };
    this.list = new SuggestionList(input, names, drawCommand, (command) => this.pick(command));
    this.element = this.list.element;
    input.addEventListener('input', () => this.filter(typedName(input.value)));
    input.addEventListener('blur', () => this.close());
  }

  show(commands: readonly SlashCommand[]): void {
    this.commands = commands;
    // The person may have moved through the earlier list already.
    const { active } = this.list;
    this.draw();
    this.list.highlight(({ name }) => name === active?.name);
  }

  close(): void {
    this.filter(undefined);
  }

  /** True if the key was the menu's. */
  takeKey({ key, shiftKey }: KeyboardEvent): boolean {
    if (!this.list.isOpen || shiftKey) return false;
    const command = this.list.active;
    if (key === 'Escape') this.close();
    else if (command && (key === 'Enter' || key === 'Tab')) this.pick(command);
    else return this.list.move(key);
    return true;
  }

  private filter(typed: string | undefined): void {
    // Templates are files, which may have changed since the menu was last open.
    if (typed !== undefined && this.typed === undefined) post({ type: 'list-commands' });
    this.typed = typed;
    this.draw();
  }

  private draw(): void {
    const { commands, typed } = this;
    const hasNone = typed === '' && commands?.length === 0;
    const note = hasNone ? 'No templates yet. Add Markdown files to .greenroom/prompts/.' : '';
    this.list.show(commands && typed !== undefined ? matching(commands, typed) : [], note);
  }

  private pick({ name }: SlashCommand): void {
    this.input.value = `/${name} `;
    this.close();
    this.onPicked();
  }
}

function drawCommand({ usage, description }: SlashCommand): HTMLElement[] {
  return [element('div', { class: 'usage-line' }, usage), element('div', { class: 'description' }, description)];
}

/** A choice that was made before the extension had answered. It means the first of that answer. */
interface EarlyChoice {
  readonly typed: string;
  readonly key: 'Enter' | 'Tab';
  /** Where `typed` starts in the box. */
  start: number;
}

/** Offers what can be attached while the cursor follows an `@` and the start of a name. */
export class MentionMenu {
  readonly element: HTMLElement;
  private readonly list: SuggestionList<Mention>;
  /** Undefined while the menu is closed. */
  private typed: string | undefined;
  /** What the list is for. The extension's answer may be some letters behind. */
  private answered: string | undefined;
  private early: EarlyChoice[] = [];
  /** Enter was pressed to send, and waits for the early choices. */
  private sendsAfter = false;

  constructor(
    private readonly input: HTMLTextAreaElement,
    private readonly onPicked: () => void,
    private readonly send: () => void,
  ) {
    const names = { id: 'mention-menu', label: 'Files, folders and problems' };
    this.list = new SuggestionList(input, names, drawMention, (mention) => this.choose(mention, 'Enter'));
    this.element = this.list.element;
    input.addEventListener('input', () => this.follow());
    input.addEventListener('blur', () => this.hide());
    document.addEventListener('selectionchange', () => {
      if (this.typed !== undefined && this.typedNow !== this.typed) this.hide();
    });
  }

  show(typed: string, mentions: readonly Mention[], problem?: string): void {
    for (const choice of this.early.filter((each) => each.typed === typed)) this.settle(choice, mentions[0]);
    if (typed === this.typed) {
      this.answered = typed;
      this.list.show(mentions, problem ?? 'No file or folder matches.');
    }
    if (this.sendsAfter && this.early.length === 0) {
      this.sendsAfter = false;
      this.send();
    }
  }

  /** Also forgets the early choices, since the text that they were made in is going. */
  close(): void {
    this.early = [];
    this.sendsAfter = false;
    this.hide();
  }

  /** True if the key was the menu's. */
  takeKey({ key, shiftKey }: KeyboardEvent): boolean {
    const { typed } = this;
    if (shiftKey) return false;
    if (typed === undefined) return key === 'Enter' && (this.sendsAfter = this.early.length > 0);
    if (key === 'Escape') this.hide();
    else if (key !== 'Enter' && key !== 'Tab') return this.list.move(key);
    else if (this.answered !== typed) this.early.push({ typed, key, start: this.endWord(typed) });
    else if (this.list.active) this.choose(this.list.active, key);
    else return false;
    return true;
  }

  private get typedNow(): string | undefined {
    const { value, selectionStart, selectionEnd } = this.input;
    return selectionStart === selectionEnd ? typedMention(value.slice(0, selectionEnd)) : undefined;
  }

  private follow(): void {
    const typed = this.typedNow;
    this.sendsAfter = false;
    if (typed === undefined) this.hide();
    else post({ type: 'list-mentions', typed, fresh: this.typed === undefined });
    this.typed = typed;
  }

  private hide(): void {
    this.typed = this.answered = undefined;
    this.list.show([]);
  }

  private choose(mention: Mention, key: EarlyChoice['key']): void {
    const { typed = '' } = this;
    this.settle({ typed, key, start: this.endWord(typed) }, mention);
  }

  /** Puts a blank after what was typed, so that typing can go on. Returns where the word starts. */
  private endWord(typed: string): number {
    const end = this.input.selectionEnd;
    this.input.setRangeText(' ', end, end, 'end');
    this.hide();
    this.onPicked();
    return end - typed.length;
  }

  /** Writes the whole name in place of what was typed, and attaches it. Tab goes into a folder, as it does in a shell. */
  private settle(choice: EarlyChoice, mention: Mention | undefined): void {
    const { input } = this;
    const { typed, key, start } = choice;
    const end = start + typed.length;
    this.early = this.early.filter((other) => other !== choice);
    if (input.value.slice(start - 1, end + 1) !== `@${typed} `) return;
    const isAtCursor = input.selectionEnd === end + 1;
    if (!mention) {
      this.sendsAfter ||= key === 'Enter' && isAtCursor;
      return;
    }
    const { kind } = mention;
    const path = kind === 'problems' ? '' : mention.path;
    const name = { file: path, folder: `${path}/`, problems: 'problems' }[kind];
    if (key === 'Tab' && kind === 'folder' && isAtCursor && !/\s/.test(name)) {
      input.setRangeText(name, start, end + 1, 'end');
      this.typed = name;
      this.follow();
    } else {
      input.setRangeText(name, start, end, 'preserve');
      post({ type: 'attach', attachment: kind === 'file' ? { path } : { kind, path } });
    }
    for (const other of this.early) if (other.start > start) other.start += name.length - typed.length;
    this.onPicked();
  }
}

function drawMention(mention: Mention): HTMLElement[] {
  const row = (codicon: string, name: string, description: string, ...more: HTMLElement[]): HTMLElement[] => {
    const words = [
      element('span', { class: 'label' }, name),
      ' ',
      element('span', { class: 'description' }, description),
    ];
    return [element('div', { class: 'mention' }, icon(codicon), ...words, ...more)];
  };
  if (mention.kind === 'problems') return row('issues', 'Problems', mention.summary);
  const { kind, path, staged } = mention;
  const start = path.lastIndexOf('/') + 1;
  const marks = staged ? [element('span', { class: 'staged' }, ' staged')] : [];
  return row(kind, path.slice(start) + (kind === 'folder' ? '/' : ''), path.slice(0, Math.max(0, start - 1)), ...marks);
}
