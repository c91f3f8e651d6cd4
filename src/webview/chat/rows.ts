/* The rows of a conversation: one function for each kind of item, which makes the row's elements and updates them. */
import type { TranscriptItem } from '../../extension/modules/chat/backend/workspace/views';
import type { PlaceAction } from '../../extension/modules/chat/ui/chat/protocol';
import { toolTraitsOf } from '../../shared/tools';
import { button, commandLine, element, icon, iconButton, patchChildren, setIcon, setText } from '../dom';
import { attachmentChip } from './attachments';
import { lineOfCall } from './call-line';
import { commandResult } from './command-result';
import { post } from './host';
import { Thumbnails } from './images';
import { linkedOutput, LinkedText } from './linked-text';
import { renderMarkdown, renderPath } from './markdown';
import { checklistItems } from './plan';
import type { ItemOf } from './transcript';

/** The element of one item. An id never changes its kind, so a row is only ever updated with its own kind. */
export interface Row<Item extends TranscriptItem = TranscriptItem> {
  readonly element: HTMLElement;
  /** The part that the user can unfold. The list remembers whether they did. */
  readonly fold?: HTMLDetailsElement;
  update(item: Item): void;
}

/** An empty row of the item's kind. */
export function createRow(item: TranscriptItem): Row {
  switch (item.kind) {
    case 'user':
      return userRow();
    case 'assistant':
      return assistantRow();
    case 'tool':
      if (item.name === 'update_plan') return planRow();
      if (item.name === 'ask_user') return questionRow();
      if (toolTraitsOf(item.name).isMcp) return mcpRow();
      return toolTraitsOf(item.name).isCommand ? commandRow() : toolRow();
    case 'notice':
      return noticeRow();
  }
}

const actionLooks = {
  fork: { codicon: 'repo-forked', label: 'Fork from Here' },
  'show-request': { codicon: 'json', label: 'Show Request' },
} satisfies Partial<Record<PlaceAction, object>>;

/** A response may be nothing but calls, so each call leads to its request too. */
const actionsByKind: Record<TranscriptItem['kind'], readonly (keyof typeof actionLooks)[]> = {
  user: ['fork'],
  assistant: ['fork', 'show-request'],
  tool: ['show-request'],
  notice: [],
};

/** Gives a row its buttons, once its item is stored. They show under the pointer and with the focus. */
export function offerActions(row: HTMLElement, item: TranscriptItem): void {
  const { kind, place } = item;
  // A guest's call answers no request of ours.
  if (item.kind === 'tool' && item.agent !== undefined) return;
  if (place === undefined || actionsByKind[kind].length === 0 || row.querySelector(':scope > .actions')) return;
  const buttons = actionsByKind[kind].map((action) => {
    const made = iconButton(actionLooks[action].codicon, actionLooks[action].label, () =>
      post({ type: 'act-at', action, place }),
    );
    made.dataset.action = action;
    return made;
  });
  if (item.kind === 'user' && item.agent === undefined) {
    const edit = iconButton('edit', 'Edit in a Fork', () => post({ type: 'edit-message', id: item.id }));
    edit.dataset.action = 'edit';
    buttons.unshift(edit);
  }
  row.append(element('div', { class: 'actions' }, ...buttons));
}

/** What the user said, as they typed it, with what they attached; or what one agent told another. */
function userRow(): Row<ItemOf<'user'>> {
  const sender = element('strong', { class: 'sender' });
  const text = element('div', { class: 'plain-text' });
  const images = new Thumbnails();
  const chips = element('div', { class: 'chips' });
  const queued = element('div', { class: 'mark' }, icon('watch'), 'Queued for the next step');
  const planning = element('div', { class: 'mark' }, icon('checklist'), 'Plan mode');
  const row = element('article', { class: 'row user' }, sender, text, images.element, chips, planning, queued);
  return {
    element: row,
    update(item) {
      row.ariaLabel = item.agent ?? 'You';
      setText(sender, item.agent ?? '');
      sender.hidden = item.agent === undefined;
      setText(text, item.text);
      images.update(item.images);
      patchChildren(chips, item.attachments.map(attachmentChip));
      planning.hidden = !item.planning;
      queued.hidden = !item.queued;
      row.classList.toggle('queued', item.queued);
    },
  };
}

/** A response of the model, under its folded reasoning. */
function assistantRow(): Row<ItemOf<'assistant'>> {
  const heading = element('span');
  const reasoning = markdownView();
  const summary = element('summary', { class: 'line' }, icon('lightbulb'), heading, icon('chevron-right'));
  const fold = element('details', { class: 'reasoning' }, summary, reasoning.element);
  const text = markdownView();
  const cut = element('div', { class: 'mark' }, icon('debug-disconnect'), 'This response was cut short');
  const row = element('article', { class: 'row assistant', 'aria-label': 'Agent' }, fold, text.element, cut);
  return {
    element: row,
    fold,
    update(item) {
      setText(heading, item.state === 'streaming' && item.text === '' ? 'Reasoning…' : 'Reasoning');
      reasoning.update(item.reasoning);
      text.update(item.text);
      fold.hidden = item.reasoning === '';
      cut.hidden = item.state !== 'cut';
      row.ariaBusy = String(item.state === 'streaming');
    },
  };
}

function markdownView(): LinkedText {
  return new LinkedText(element('div', { class: 'markdown' }), renderMarkdown);
}

type ToolItem = ItemOf<'tool'>;

/** A tool call on one line. It opens the diff if it changed a file, and otherwise unfolds its output. */
function toolRow(): Row<ToolItem> {
  let path: string | undefined;
  let line: number | undefined;
  const openChange = button('line', () => {
    if (path !== undefined) post({ type: 'open-change', path, line });
  });
  const summary = element('summary', { class: 'line' });
  const output = element('pre', { class: 'output', tabindex: '0' });
  const fold = element('details', {}, summary, output);
  const showOutput = linkedOutput(fold, output);
  const subject = new LinkedText(element('bdi', { dir: 'ltr' }), (text, find) => renderPath(text, line, find));
  const images = new Thumbnails();
  const row = element('div', { class: 'row tool' }, openChange, fold, images.element);
  return {
    element: row,
    fold,
    update(item) {
      // A call that is done stays as it is, and drawing it again would take the focus from its links.
      if (row.dataset.state === 'done') return;
      images.update(item.images);
      // A move changes two paths, and the file is now at the second.
      path = item.changed.at(-1);
      line = lineOfCall(item);
      openChange.hidden = path === undefined;
      fold.hidden = path !== undefined;
      row.dataset.state = item.state;
      if (path === undefined) {
        const namesFile = item.name === 'read_file' && item.state === 'done';
        describeCall(summary, item, 'chevron-right');
        if (namesFile) {
          subject.update(item.subject);
          summary.querySelector('.subject')?.replaceChildren(subject.element);
        }
        showOutput(outputOf(item), !namesFile);
      } else {
        describeCall(openChange, item, 'diff', 'open the diff');
      }
    },
  };
}

/** The frame of a call that unfolds to `inside`, with `below` always shown. `update` fills those in. */
function foldingRow(
  { className, inside, below = [] }: { className: string; inside: HTMLElement[]; below?: HTMLElement[] },
  update: (item: ToolItem) => void,
): Required<Row<ToolItem>> {
  const summary = element('summary', { class: 'line' });
  const fold = element('details', {}, summary, ...inside);
  const row = element('div', { class: className }, fold, ...below);
  return {
    element: row,
    fold,
    update(item) {
      row.dataset.state = item.state;
      describeCall(summary, item, 'chevron-right');
      update(item);
    },
  };
}

/** A call of an MCP server's tool. It unfolds to its arguments and its result, and lists what it staged. */
function mcpRow(): Row<ToolItem> {
  const args = element('pre', { class: 'output', tabindex: '0', 'aria-label': 'Arguments' });
  const output = element('pre', { class: 'output', tabindex: '0', 'aria-label': 'Result' });
  const files = element('div', { class: 'chips', role: 'group', 'aria-label': 'Staged by the tool' });
  const row = foldingRow({ className: 'row tool mcp', inside: [args, output], below: [files] }, (item) => {
    setText(args, item.subject);
    showOutput(outputOf(item), true);
    patchChildren(files, fileChips(item.changed));
  });
  const showOutput = linkedOutput(row.fold, output);
  return row;
}

/** An update of the checklist. It unfolds to the steps as they were then. */
function planRow(): Row<ToolItem> {
  const list = element('ol', { class: 'checklist' });
  const output = element('pre', { class: 'output', tabindex: '0' });
  return foldingRow({ className: 'row tool', inside: [list, output] }, (item) => {
    patchChildren(list, checklistItems(item.steps ?? []));
    setText(output, outputOf(item));
    output.hidden = item.steps !== undefined;
  });
}

/** A question to the user, over their answer. It unfolds to the whole question, and to why it has no answer. */
function questionRow(): Row<ToolItem> {
  const whole = element('pre', { class: 'output', tabindex: '0' });
  const answer = element('div', { class: 'plain-text', role: 'group', 'aria-label': 'You answered' });
  return foldingRow({ className: 'row tool asked-user', inside: [whole], below: [answer] }, (item) => {
    setText(whole, item.answer === undefined ? `${item.subject}\n\n${item.output}`.trim() : item.subject);
    setText(answer, item.answer ?? '');
    answer.hidden = item.answer === undefined;
  });
}

function outputOf({ output, state }: ToolItem): string {
  return output || (state === 'done' || state === 'failed' ? 'No output.' : 'No result yet.');
}

function describeCall(line: HTMLElement, item: ToolItem, trailingIcon: string, hint?: string): void {
  const { verb, icon: codicon } = toolTraitsOf(item.name);
  const state = { pending: 'not finished', running: 'running', failed: 'failed', done: undefined }[item.state];
  line.title = line.ariaLabel = [item.agent, `${verb} ${item.subject}`, state, hint].filter(Boolean).join(', ');
  patchChildren(line, [
    icon({ pending: 'circle-large', running: 'loading', failed: 'error', done: codicon }[item.state]),
    ...(item.agent === undefined ? [] : [element('bdi', { class: 'guest' }, item.agent)]),
    element('span', { class: 'verb' }, verb),
    element('span', { class: 'subject' }, element('bdi', { dir: 'ltr' }, item.subject)),
    icon(trailingIcon),
  ]);
}

const mostFiles = 8;
const endSlackPx = 4;

/** A command: its line, its output while it runs, how it ended and what it staged. It unfolds to the whole output. */
function commandRow(): Row<ItemOf<'tool'>> {
  const mark = icon('terminal');
  const command = element('code');
  const summary = element('summary', {}, mark, command, icon('chevron-right'));
  const output = element('pre', { class: 'output', tabindex: '0' });
  const fold = element('details', {}, summary, output);
  const live = element('pre', { class: 'output live' });
  const outcome = element('div', { class: 'outcome plain-text' });
  const files = element('div', { class: 'chips', role: 'group', 'aria-label': 'Staged by the command' });
  const row = element('div', { class: 'row command', role: 'group', 'aria-label': 'Command' });
  row.append(fold, live, outcome, files);
  const showOutput = linkedOutput(fold, output);
  // A command's last words say the most.
  fold.addEventListener('toggle', () => (output.scrollTop = output.scrollHeight));
  return {
    element: row,
    fold,
    update(item) {
      const result = commandResult(item);
      const running = item.state === 'running';
      const codicon = { pending: 'circle-large', running: 'loading', done: 'terminal', failed: 'error' }[item.state];
      row.ariaBusy = String(running);
      row.classList.toggle('may-have-run', result.mayHaveRun);
      setIcon(mark, result.mayHaveRun ? 'warning' : codicon);
      patchChildren(command, [commandLine(item.subject)]);
      followingEnd(output, () => showOutput(result.printed || 'No output.', !running));
      setText(live, running ? result.printed.trimEnd() : '');
      setText(outcome, result.outcome);
      patchChildren(files, fileChips(item.changed));
    },
  };
}

/** Holds still for a user who has scrolled up. */
function followingEnd(output: HTMLElement, change: () => void): void {
  const atEnd = output.scrollHeight - output.clientHeight - output.scrollTop <= endSlackPx;
  change();
  if (atEnd) output.scrollTop = output.scrollHeight;
}

function fileChips(paths: readonly string[]): HTMLElement[] {
  const chips: HTMLElement[] = paths.slice(0, mostFiles).map(fileChip);
  const more = paths.length - chips.length;
  return more > 0 ? [...chips, element('span', { class: 'mark' }, `and ${more} more`)] : chips;
}

function fileChip(path: string): HTMLElement {
  const name = element('span', { class: 'label' }, path.slice(path.lastIndexOf('/') + 1));
  const chip = button('chip', () => post({ type: 'open-change', path }), icon('diff'), name);
  chip.title = chip.ariaLabel = `Staged ${path}, open the diff`;
  return chip;
}

const topicIcons = { retry: 'history', compaction: 'fold', 'real-files': 'warning', rules: 'book' };

/** Something that happened in the session, such as a flush or an error. */
function noticeRow(): Row<ItemOf<'notice'>> {
  const mark = icon('info');
  const text = element('span', { class: 'plain-text' });
  const row = element('div', { class: 'row notice', role: 'note' }, mark, text);
  return {
    element: row,
    update(item) {
      setIcon(mark, item.topic ? topicIcons[item.topic] : item.level);
      row.dataset.topic = item.topic ?? '';
      setText(text, item.text);
      const { place } = item;
      if (item.topic === 'real-files' && place !== undefined && !row.querySelector('button')) {
        row.append(button('secondary', () => post({ type: 'act-at', action: 'put-back', place }), 'Put Back'));
      }
      row.ariaLabel = item.level === 'error' ? 'Error' : 'Notice';
    },
  };
}
