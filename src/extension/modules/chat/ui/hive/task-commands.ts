import * as vscode from 'vscode';
import type { SessionView, TaskView } from '../../backend';
import type { Commands, Target } from '../commands/commands';
import type { WindowParts } from '../commands/parts';
import { pick, type PickOptions } from '../commands/picker';
import { notify } from '../notifications';
import { counted, literal } from '../wording';

const withTasks: PickOptions<SessionView> = {
  fits: (view) => view.tasks !== undefined || view.agent !== undefined,
  forAgents: true,
  question: "Which session's tasks?",
  none: 'No session has tasks. Run a workflow, or ask the agent to delegate.',
};

const withOpenTasks: PickOptions<SessionView> = {
  ...withTasks,
  fits: (view) => view.tasks === 'open' || view.agent !== undefined,
  none: 'No session has unfinished tasks.',
};

/** Looking at tasks, and stepping in. */
export function taskCommands({ window, picker, walk, monitor, cards }: WindowParts): Commands {
  async function topLevel(target: Target, need: PickOptions<SessionView>): Promise<string | undefined> {
    const session = await picker.session(target, need);
    if (session === undefined) return undefined;
    const { sessions } = await window.workspace();
    return (await sessions.get(session)).agent?.session ?? session;
  }

  async function taskOf(
    target: Target,
    need: PickOptions<TaskView>,
  ): Promise<{ session: string; task: TaskView } | undefined> {
    const session = await topLevel(target, withTasks);
    if (session === undefined) return undefined;
    const all = await (await window.workspace()).tasks.list(session);
    const task =
      all.find(({ id }) => id === target.task) ??
      (await pick(all, { ...need, alwaysAsk: target.task !== undefined }, ({ id, title, owner, detail }) => ({
        label: `${id} ${title}`,
        description: `${owner} · ${detail}`,
      })));
    return task && { session, task };
  }

  return {
    async openMonitor(target) {
      const session = await topLevel(target, withTasks);
      if (session !== undefined) monitor.show(session);
    },

    async openSupervisor(target) {
      const session = await topLevel(target, withTasks);
      if (session !== undefined) window.select(session);
    },

    async openTask(target) {
      const picked = await taskOf(target, { question: 'Open which task?', none: 'This session has no tasks.' });
      if (picked) await cards.show(picked.session, picked.task.id);
    },

    async reviewTask(target) {
      const picked = await taskOf(target, {
        fits: ({ changed }) => changed.length > 0,
        question: "Which task's changes?",
        none: 'No task has changed a file.',
      });
      if (!picked) return;
      const { id, status, worker, changed } = picked.task;
      const path = target.path ?? changed[0];
      // The files have moved on since a task ended, and its card has the changes as they were.
      if (status !== 'in-progress' || worker === undefined) await cards.show(picked.session, id);
      else if (path === undefined || !(await walk.enter({ session: worker, path })))
        notify('info', `Task ${id} has not changed ${path ?? 'any file'}.`);
    },

    async releaseLock(target) {
      const { tasks } = await window.trustedWorkspace();
      const session = await topLevel(target, withOpenTasks);
      if (session === undefined) return;
      const need = { question: 'Release which lock?', none: 'No task holds a lock.', alwaysAsk: true };
      const lock =
        target.path === undefined
          ? await pick(await tasks.locks(session), need, ({ path, owner }) => ({ label: path, description: owner }))
          : { path: target.path };
      if (!lock) return;
      const question = literal(`Release the lock on ${lock.path}?`);
      const detail =
        'Other tasks can then change it too. If they change the same lines, the later merge is a conflict.';
      if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Release'))) return;
      const released = await tasks.release(session, lock.path);
      if (released.some(({ waiting }) => waiting.length > 0)) await window.actOnAnswer(session);
    },

    async callOffTasks(target) {
      const { sessions, tasks } = await window.trustedWorkspace();
      const session = await topLevel(target, withOpenTasks);
      if (session === undefined) return;
      const question = literal(`Call off the unfinished tasks of "${(await sessions.get(session)).title}"?`);
      const detail = 'Their changes will not be merged. What was merged already stays staged.';
      if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Call Off'))) return;
      notify('info', `Called off ${counted(await tasks.callOff(session), 'task')}.`);
    },
  };
}
