import { element, icon, setText } from '../../dom';
import { MarkdownView } from '../markdown-view';
import type { ItemOf, Row } from './row';

/** A response of the model, under its folded reasoning. */
export function assistantRow(): Row<ItemOf<'assistant'>> {
  const heading = element('span');
  const reasoning = new MarkdownView();
  const summary = element('summary', { class: 'line' }, icon('lightbulb'), heading, icon('chevron-right'));
  const fold = element('details', { class: 'reasoning' }, summary, reasoning.element);
  const text = new MarkdownView();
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
