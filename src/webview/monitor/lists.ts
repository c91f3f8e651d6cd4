/* The phases, tasks and locks. A row's own attributes never change, so that a refresh keeps what is inside it. */
import type {
  LockView,
  MonitorView,
  PhaseView,
  TaskStage,
  TaskView,
} from '../../extension/modules/chat/backend/workspace/views';
import { counted, firstFew } from '../../shared/wording';
import { element, icon } from '../dom';
import { usageInFull, usageInShort } from '../session-summary';
import { requestButton, requestIcon } from './controls';
import { dateAndTime, durationOf, progress, taskNames } from './summaries';

const phaseLooks: Record<PhaseView['status'], { readonly icon: string; readonly name: string }> = {
  pending: { icon: 'circle-large-outline', name: 'Pending' },
  'in-progress': { icon: 'play-circle', name: 'In progress' },
  completed: { icon: 'pass', name: 'Completed' },
  failed: { icon: 'error', name: 'Failed' },
};

const stageIcons: Record<TaskStage, string> = {
  depending: 'circle-large-outline',
  queued: 'circle-large-outline',
  working: 'loading',
  'locked-out': 'lock',
  delegating: 'type-hierarchy-sub',
  verifying: 'beaker',
  reviewing: 'eye',
  'at-gate': 'shield',
  halted: 'debug-pause',
  merged: 'pass',
  denied: 'circle-slash',
  conflict: 'warning',
  unmet: 'error',
  failed: 'error',
  skipped: 'debug-step-over',
  'called-off': 'circle-slash',
};

/** One item for each phase, in order. */
export function phaseItems({ phases, tasks }: MonitorView): HTMLElement[] {
  return phases.map((phase) => {
    const look = phaseLooks[phase.status];
    const own = tasks.filter(({ id }) => phase.tasks.includes(id));
    return element(
      'li',
      { 'data-status': phase.status },
      icon(look.icon),
      element('strong', { class: 'label', title: phase.name }, phase.name),
      element('span', { class: 'detail' }, `${look.name}, ${progress(own)}`),
      element('span', { class: 'detail label', title: phase.artifacts.join('\n') }, firstFew(phase.artifacts, 3)),
    );
  });
}

/** The head and the body of the table of tasks. */
export function taskTable({ session, tasks }: MonitorView, now: number): HTMLElement[] {
  const columns = ['Task', 'Agent', 'Phase', 'Time', 'Tokens', 'Restarts'];
  const head = element('tr', {}, ...columns.map((name) => element('th', { scope: 'col' }, name)));
  return [element('thead', {}, head), element('tbody', {}, ...tasks.map((task) => taskRow(session.id, task, now)))];
}

/** One item for each lock. */
export function lockItems({ session, locks }: MonitorView, trusted: boolean, now: number): HTMLElement[] {
  return locks.map((lock) => {
    const { path, task, owner, since } = lock;
    const held = `${owner} has held it for ${durationOf({ from: since }, now)}, for task ${task}`;
    const release = requestIcon('unlock', `Release ${path}`, { type: 'release-lock', session: session.id, path });
    const text = [element('span', { class: 'plain-text' }, path), element('span', { class: 'detail' }, held)];
    return element('li', {}, icon('lock'), element('div', {}, ...text, ...waiters(lock)), trusted ? release : '');
  });
}

function waiters({ waiting }: LockView): HTMLElement[] {
  if (waiting.length === 0) return [];
  const text = `${taskNames(waiting)} ${waiting.length === 1 ? 'waits' : 'wait'}`;
  return [element('span', { class: 'chip' }, icon('watch'), text)];
}

function taskRow(session: string, task: TaskView, now: number): HTMLElement {
  const { owner, worker, startedAt, endedAt, usage, restarts } = task;
  return element(
    'tr',
    {},
    element('th', { scope: 'row' }, taskSummary(session, task)),
    element('td', {}, worker ? requestButton('link', { type: 'open-session', session: worker }, owner) : owner),
    element('td', {}, element('div', { class: 'label' }, task.phase)),
    element('td', {}, startedAt ? durationOf({ from: startedAt, to: endedAt }, now) : ''),
    element('td', { title: usageInFull(usage) }, usageInShort(usage)),
    element('td', {}, restarts > 0 ? counted(restarts, 'restart') : ''),
  );
}

function taskSummary(session: string, task: TaskView): HTMLElement {
  const { id, title, stage, detail, corrects, correctedBy, approval } = task;
  const links = [corrects && `corrects task ${corrects}`, correctedBy && `corrected by task ${correctedBy}`];
  const standing = element('div', { class: 'detail plain-text' }, [detail, ...links].filter(Boolean).join(' · '));
  if (approval) {
    standing.title = `${approval.approved ? 'Approved' : 'Denied'} by ${approval.by}, ${dateAndTime(approval.at)}`;
    if (approval.comment) standing.append(element('q', {}, approval.comment));
  }
  const card = requestButton('link plain-text', { type: 'open-card', session, task: id }, `${id}. ${title}`);
  const hasChanges = task.status === 'in-progress' && task.changed.length > 0;
  return element(
    'div',
    { class: task.parent === undefined ? 'task' : 'task delegated' },
    icon(stageIcons[stage]),
    element('div', {}, card, standing),
    hasChanges ? requestIcon('diff', `See the changes of task ${id}`, { type: 'see-changes', session, task: id }) : '',
  );
}
