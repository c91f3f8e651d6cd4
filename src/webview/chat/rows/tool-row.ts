import { traitsOf } from '../../../shared/tools';
import { button, element, icon, patchChildren, setText } from '../../dom';
import { post } from '../host';
import type { ItemOf, Row } from './row';

type ToolItem = ItemOf<'tool'>;

/** A tool call on one line. It opens the diff if it changed a file, and otherwise unfolds its output. */
export function toolRow(): Row<ToolItem> {
  let path: string | undefined;
  const openChange = button('line', () => {
    if (path !== undefined) post({ type: 'open-change', path });
  });
  const summary = element('summary', { class: 'line' });
  const output = element('pre', { class: 'output', tabindex: '0' });
  const fold = element('details', {}, summary, output);
  const row = element('div', { class: 'row tool' }, openChange, fold);
  return {
    element: row,
    fold,
    update(item) {
      // A move changes two paths, and the file is now at the second.
      path = item.changed.at(-1);
      openChange.hidden = path === undefined;
      fold.hidden = path !== undefined;
      row.dataset.state = item.state;
      if (path === undefined) {
        const ended = item.state === 'done' || item.state === 'failed';
        describeCall(summary, item, 'chevron-right');
        setText(output, item.output || (ended ? 'No output.' : 'No result yet.'));
      } else {
        describeCall(openChange, item, 'diff', 'open the diff');
      }
    },
  };
}

function describeCall(line: HTMLElement, item: ToolItem, trailingIcon: string, hint?: string): void {
  const { verb, icon: codicon } = traitsOf(item.name);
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
