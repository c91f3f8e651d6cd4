import { button, element, icon, setIcon, setText } from '../../dom';
import { post } from '../host';
import type { ItemOf, Row } from './row';

const topicIcons = { retry: 'history', compaction: 'fold', 'real-files': 'warning' };

/** Something that happened in the session, such as a flush or an error. */
export function noticeRow(): Row<ItemOf<'notice'>> {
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
