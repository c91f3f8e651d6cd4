import { element, icon, setIcon, setText } from '../../dom';
import type { ItemOf, Row } from './row';

const codicons = { retry: 'history', compaction: 'fold' };

/** Something that happened in the session, such as a flush or an error. */
export function noticeRow(): Row<ItemOf<'notice'>> {
  const mark = icon('info');
  const text = element('span', { class: 'plain-text' });
  const row = element('div', { class: 'row notice', role: 'note' }, mark, text);
  return {
    element: row,
    update(item) {
      setIcon(mark, item.topic ? codicons[item.topic] : item.level);
      row.dataset.topic = item.topic ?? '';
      setText(text, item.text);
      row.ariaLabel = item.level === 'error' ? 'Error' : 'Notice';
    },
  };
}
