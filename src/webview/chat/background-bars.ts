import type { SessionView } from '../../extension/modules/chat/backend/workspace/views';
import { commandLine } from '../command-line';
import { button, element, icon } from '../dom';
import { post } from './host';

/** A bar for each of a session's commands that is running in the background, with Stop. */
export class BackgroundBars {
  readonly element = element('div', { class: 'background', hidden: '' });
  private bars = new Map<string, HTMLElement>();

  update(view: SessionView | undefined): void {
    const running = view?.background ?? [];
    this.bars = new Map(running.map(({ id, command }) => [id, this.bars.get(id) ?? barFor(id, command)]));
    this.element.hidden = running.length === 0;
    if (this.element.childElementCount !== this.bars.size || [...this.bars.values()].some((bar) => !bar.isConnected)) {
      this.element.replaceChildren(...this.bars.values());
    }
  }
}

function barFor(id: string, command: string): HTMLElement {
  const label = element('code', { class: 'label', title: command }, commandLine(command));
  const stop = button('secondary', () => post({ type: 'stop-command', id }), 'Stop');
  stop.ariaLabel = `Stop ${command}`;
  return element(
    'section',
    { class: 'bar', 'aria-label': 'Running in the background' },
    icon('server-process'),
    label,
    stop,
  );
}
