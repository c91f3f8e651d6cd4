import type { MonitorView, SessionStatus } from '../../extension/modules/chat/backend/workspace/views';
import type { HostMessage } from '../../extension/modules/chat/ui/tasks/protocol';
import { counted } from '../../shared/wording';
import { element, icon, setText } from '../dom';
import { stagedSummary, statusNotice } from '../session-summary';
import { redraw, requestButton, Section } from './controls';
import { GateList } from './gates';
import { post, save, saved } from './host';
import { lockItems, phaseItems, taskTable } from './lists';
import { statusNames, totals } from './summaries';
import { Timeline } from './timeline';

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

/** All that the page shows of one session. */
class Overview {
  readonly element: HTMLElement;
  readonly gates = new GateList();
  private readonly header = element('header');
  private readonly timeline = new Timeline();
  private readonly phaseList = element('ol', { class: 'phases' });
  private readonly taskTable = element('table', { class: 'tasks' });
  private readonly lockList = element('ul', { class: 'locks' });
  private readonly phases = new Section('Phases', this.phaseList);
  private readonly tasks = new Section('Tasks', this.taskTable);
  private readonly locks = new Section('Locks', this.lockList);
  private readonly noTasks = emptyState(
    'type-hierarchy-sub',
    'No tasks yet',
    'They appear here when the agent delegates. Ask it to split a large job, or run a workflow.',
  );

  constructor() {
    const sections = [this.gates, this.phases, this.timeline, this.tasks, this.locks].map((each) => each.element);
    this.element = element('main', {}, this.header, ...sections, this.noTasks);
  }

  update(view: MonitorView, trusted: boolean, now: number): void {
    this.element.classList.toggle('untrusted', !trusted);
    this.noTasks.hidden = view.tasks.length > 0;
    this.phases.setCount(view.phases.length);
    this.tasks.setCount(view.tasks.length);
    this.locks.setCount(view.locks.length);
    redraw(this.header, header(view, trusted, now));
    redraw(this.phaseList, phaseItems(view));
    redraw(this.taskTable, taskTable(view, now));
    redraw(this.lockList, lockItems(view, trusted, now));
    this.gates.update(view, now);
    this.timeline.update(view, now);
  }
}

const statusIcons: Record<SessionStatus, string> = {
  idle: 'circle-large-outline',
  running: 'loading',
  waiting: 'shield',
  paused: 'debug-pause',
  interrupted: 'warning',
  completed: 'pass',
  failed: 'error',
  damaged: 'error',
};

/** The session's title, status and totals, and what can be done with the whole of it. */
function header(view: MonitorView, trusted: boolean, now: number): HTMLElement[] {
  const { session, execution } = view;
  const facts = [
    ...(execution ? [`Workflow: ${execution.workflow}`] : []),
    ...totals(view, now),
    ...(session.stagedFiles > 0 ? [stagedSummary(session)] : []),
  ];
  const status = element('li', { class: 'status' }, icon(statusIcons[session.status]), statusNames[session.status]);
  return [
    element('h1', { class: 'label', title: session.title }, session.title),
    element('div', { class: 'actions' }, ...actions(view, trusted)),
    element('ul', { class: 'facts', 'aria-label': 'Totals' }, status, ...facts.map((fact) => element('li', {}, fact))),
    ...notices(view, trusted),
  ];
}

function actions(view: MonitorView, trusted: boolean): HTMLElement[] {
  const { id: session, status, resumable, stagedFiles } = view.session;
  const buttons = [requestButton('secondary', { type: 'open-session', session }, 'Open Chat')];
  if (stagedFiles > 0) buttons.unshift(requestButton('secondary', { type: 'review', session }, 'Review Changes'));
  if (!trusted) return buttons;
  if (status === 'running') buttons.push(requestButton('secondary', { type: 'stop', session }, 'Stop'));
  else if (resumable && !waitsAtGates(view))
    buttons.push(requestButton('primary', { type: 'resume', session }, 'Resume'));
  return buttons;
}

function notices(view: MonitorView, trusted: boolean): HTMLElement[] {
  const halted = waitsAtGates(view) ? undefined : statusNotice(view.session);
  const made = halted ? [notice(halted.tone, halted.detail)] : [];
  if (!trusted) {
    const manage = requestButton('link', { type: 'manage-trust' }, 'Manage Workspace Trust');
    made.push(notice('info', 'In Restricted Mode you can only look. ', manage));
  }
  return made;
}

/** The gates then say all that there is to say, and an answer resumes the session. */
function waitsAtGates({ session, gates }: MonitorView): boolean {
  return session.status === 'waiting' && gates.length > 0;
}

function notice(tone: string, ...content: (Node | string)[]): HTMLElement {
  return element('p', { class: 'notice' }, icon(tone), element('span', { class: 'plain-text' }, ...content));
}

/** Says why there is nothing to show. */
function emptyState(iconName: string, title: string, detail: string): HTMLElement {
  const text = element('p', { class: 'plain-text' }, detail);
  return element('div', { class: 'empty-state' }, icon(iconName), element('h2', {}, title), text);
}
