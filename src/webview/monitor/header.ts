import type { MonitorView, SessionStatus } from '../../extension/modules/chat/backend/workspace/views';
import { stagedSummary, statusNotice } from '../wording';
import { element, icon } from '../dom';
import { requestButton } from './requests';
import { statusNames, totals } from './wording';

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
export function header(view: MonitorView, trusted: boolean, now: number): HTMLElement[] {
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
  const standing = waitsAtGates(view) ? undefined : statusNotice(view.session);
  const made = standing ? [notice(standing.tone, standing.detail)] : [];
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
