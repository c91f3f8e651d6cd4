/* The labels above the conversation, and the banners and bars between it and the message box. */
import type { AgentView, SessionView } from '../../extension/modules/chat/backend/workspace/views';
import { button, commandLine, element, icon, iconButton, setIcon, setText } from '../dom';
import { stagedSummary, type StatusNotice } from '../session-summary';
import { act, post, taskLink } from './host';

/** A line at the top of the page that says what is unusual about the conversation below. */
export class TopLabel {
  readonly element = element('div', { class: 'top-label', role: 'note', hidden: '' });
  private readonly text = element('span');

  constructor(codicon: string) {
    this.element.append(icon(codicon), this.text);
  }

  /** Without a text, it is hidden. */
  update(text: string | undefined): void {
    this.element.hidden = text === undefined;
    setText(this.text, text ?? '');
  }
}

/** Says at the top that a conversation is a worker's or a reviewer's, and leads to its task and back. */
export class AgentLabel {
  private readonly text = element('span', { class: 'label' });
  private name: string | undefined;
  readonly element = element(
    'div',
    { class: 'agent-label', role: 'note', hidden: '' },
    iconButton('arrow-left', 'Back to the Main Session', act('open-supervisor')),
    this.text,
  );

  update(agent: AgentView | undefined): void {
    this.element.hidden = !agent;
    if (!agent || agent.name === this.name) return;
    this.name = agent.name;
    const duty = agent.duty === 'work' ? ' works on ' : ' reviews ';
    this.text.replaceChildren(
      element('strong', {}, agent.name),
      duty,
      taskLink('open-task', agent.task, `task ${agent.task}`),
    );
  }
}

/** A notice above the message box, with the one thing to do about it. */
export class Banner {
  readonly element: HTMLElement;
  private readonly mark = icon('info');
  private readonly title = element('strong');
  private readonly detail = element('div', { class: 'detail plain-text' });
  private readonly action: HTMLButtonElement;

  constructor(name: string, action: string, onAction: () => void) {
    this.action = button('primary', onAction, action);
    this.element = element('section', { class: 'banner', 'aria-label': name, hidden: '' });
    this.element.append(this.mark, this.title, this.action, this.detail);
  }

  update(notice: StatusNotice | undefined, canAct: boolean): void {
    this.element.hidden = !notice;
    if (!notice) return;
    this.element.dataset.tone = notice.tone;
    setIcon(this.mark, notice.tone);
    setText(this.title, notice.title);
    setText(this.detail, notice.detail);
    this.action.hidden = !canAct;
  }
}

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

/** The way to the monitor of a session that has tasks. */
export class TasksBar {
  private readonly summary = element('span', { class: 'label' });
  readonly element = element(
    'section',
    { class: 'bar', 'aria-label': 'Tasks', hidden: '' },
    icon('tasklist'),
    this.summary,
    button('secondary', act('open-monitor'), 'Monitor'),
  );

  update(view: SessionView | undefined): void {
    this.element.hidden = view?.tasks === undefined;
    setText(this.summary, view?.tasks === 'open' ? 'Tasks are open' : 'All tasks have ended');
  }
}

/** How many files wait for review, and the way there. */
export class StagedBar {
  private readonly mark = icon('diff-multiple');
  private readonly summary = element('span', { class: 'label' });
  readonly element = element(
    'section',
    { class: 'bar', 'aria-label': 'Staged changes', hidden: '' },
    this.mark,
    this.summary,
    button('primary', act('review'), 'Review'),
  );

  update(view: SessionView | undefined): void {
    this.element.hidden = !view?.stagedFiles || view.agent !== undefined;
    if (!view) return;
    setIcon(this.mark, view.conflicts > 0 ? 'warning' : 'diff-multiple');
    setText(this.summary, stagedSummary(view));
  }
}
