import type { MonitorView } from '../../extension/modules/chat/backend/workspace/views';
import type { HostMessage } from '../../extension/modules/chat/ui/monitor/protocol';
import { element, setText } from '../dom';
import { counted } from '../wording';
import { emptyState } from './empty-state';
import { post, save, saved } from './host';
import { Overview } from './overview';
import { statusNames } from './wording';

/** After this long without a word from the extension, what the page shows can't be called live. */
const mostSilentSeconds = 15;

/** The monitor's page: one session's overview, kept up to date, or the reason why there is none. */
export class Monitor {
  private readonly content = element('div');
  private readonly announcer = element('div', { class: 'visually-hidden', role: 'status' });
  private shown: { readonly overview: Overview; readonly view: MonitorView } | undefined;
  private trusted = false;
  private silentSeconds = 0;

  constructor(body: HTMLElement) {
    body.append(this.content, this.announcer);
    setInterval(() => this.tick(), 1000);
    window.addEventListener('resize', () => this.draw());
    window.addEventListener('scroll', () => this.shown && save({ scroll: window.scrollY }));
  }

  receive(message: HostMessage): void {
    if (this.silentSeconds >= mostSilentSeconds) post({ type: 'ready' });
    this.silentSeconds = 0;
    switch (message.type) {
      case 'alive':
        return;
      case 'show':
        this.trusted = message.trusted;
        if (message.session === saved().session) return;
        save({ session: message.session, scroll: 0 });
        this.showInstead();
        return;
      case 'view':
        this.showView(message.view);
        return;
      case 'deleted':
        this.showInstead(emptyState('trash', 'This session was deleted', 'Open the monitor of another one.'));
        return;
      case 'unreadable':
        this.showInstead(emptyState('error', "Can't show this session", message.reason));
        return;
      case 'answer-ended':
        this.shown?.overview.gates.answerEnded(message.gate);
        return;
    }
  }

  /** Open spans and durations grow without any news. Seconds are counted, so that a computer's sleep is no silence. */
  private tick(): void {
    this.silentSeconds += 1;
    if (this.silentSeconds === mostSilentSeconds) {
      const advice = 'Your work and unsent comments are saved. Run "Greenroom: Open Monitor" to see them again.';
      this.showInstead(emptyState('debug-disconnect', 'Greenroom is not answering this page', advice));
    }
    this.draw();
  }

  private showView(view: MonitorView): void {
    const isFirst = !this.shown;
    const overview = this.shown?.overview ?? new Overview();
    this.shown = { overview, view };
    if (isFirst) this.content.replaceChildren(overview.element);
    this.draw();
    if (isFirst) window.scrollTo({ top: saved().scroll });
    const gates = view.gates.length > 0 ? ` ${counted(view.gates.length, 'open gate')}.` : '';
    setText(this.announcer, `${statusNames[view.session.status]}.${gates}`);
  }

  private showInstead(...content: HTMLElement[]): void {
    this.shown = undefined;
    this.content.replaceChildren(...content);
    setText(this.announcer, content[0]?.innerText ?? '');
  }

  private draw(): void {
    this.shown?.overview.update(this.shown.view, this.trusted, Date.now());
  }
}
