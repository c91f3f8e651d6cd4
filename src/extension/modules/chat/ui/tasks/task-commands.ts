import * as vscode from 'vscode';
import { age, counted } from '../../../../../shared/wording';
import type { ExecutionView, SessionView, TaskView, WorkflowView, Workspace } from '../../backend';
import type { Commands, WindowParts } from '../commands';
import { confirm, notify } from '../notifications';
import { pick, type PickOptions, type Target } from '../picker';
import { literal, oneLine } from '../row-text';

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
export function taskCommands({ window, runner, picker, walk, monitor, cards }: WindowParts): Commands {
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
      const question = `Release the lock on ${lock.path}?`;
      const detail =
        'Other tasks can then change it too. If they change the same lines, the later merge is a conflict.';
      if (!(await confirm(question, detail, 'Release'))) return;
      const released = await tasks.release(session, lock.path);
      if (released.some(({ waiting }) => waiting.length > 0)) await runner.resumeIfIdle(session);
    },

    async callOffTasks(target) {
      const { sessions, tasks } = await window.trustedWorkspace();
      const session = await topLevel(target, withOpenTasks);
      if (session === undefined) return;
      const question = `Call off the unfinished tasks of "${(await sessions.get(session)).title}"?`;
      const detail = 'Their changes will not be merged. What was merged already stays staged.';
      if (!(await confirm(question, detail, 'Call Off'))) return;
      notify('info', `Called off ${counted(await tasks.callOff(session), 'task')}.`);
    },
  };
}

/** Answering gates. */
export function gateCommands({ window, runner }: WindowParts): Commands {
  /** A list may cut a command short, so only tasks are offered. */
  async function gateOf(target: Target, question: string): Promise<string | undefined> {
    const { gates } = await window.trustedWorkspace();
    if (target.gate !== undefined) return target.gate;
    const picked = await pick(
      await gates.list(),
      { fits: ({ kind }) => kind === 'task', question, none: 'No task is waiting for approval.', alwaysAsk: true },
      ({ subject, createdAt }) => ({ label: subject, description: age(createdAt) }),
    );
    return picked?.id;
  }

  async function answer(gate: string, approved: boolean, comment: string | undefined): Promise<void> {
    const { gates } = await window.trustedWorkspace();
    const { session } = await (approved ? gates.approve(gate, { comment }) : gates.deny(gate, comment));
    await runner.resumeIfIdle(session);
  }

  return {
    async approveGate(target) {
      const gate = await gateOf(target, 'Approve which task?');
      if (gate !== undefined) await answer(gate, true, target.comment);
    },

    async approveWithComment(target) {
      const gate = await gateOf(target, 'Approve which task?');
      if (gate === undefined) return;
      const comment = await askComment('Your comment is stored with the approval.', 'Comment');
      if (comment !== undefined) await answer(gate, true, comment);
    },

    /** Without an answer, it leads to the question's card, which shows all of it. */
    async answerQuestion({ gate, comment }) {
      const { gates } = await window.trustedWorkspace();
      if (gate !== undefined && comment !== undefined) {
        await runner.resumeIfIdle((await gates.answer(gate, comment)).session);
        return;
      }
      const picked = await pick(
        await gates.list(),
        {
          fits: ({ kind }) => kind === 'question',
          question: 'Answer which question?',
          none: 'No question is waiting.',
        },
        ({ subject, createdAt }) => ({ label: oneLine(subject), description: age(createdAt) }),
      );
      if (picked)
        await vscode.commands.executeCommand('greenroom.openChat', { session: picked.task?.worker ?? picked.session });
    },

    async denyGate(target) {
      const gate = await gateOf(target, 'Deny which task?');
      if (gate === undefined) return;
      const comment =
        target.comment ?? (await askComment('The task that corrects it is given your reason.', 'What must change?'));
      if (comment !== undefined) await answer(gate, false, comment);
    },
  };
}

async function askComment(prompt: string, placeHolder: string): Promise<string | undefined> {
  return vscode.window.showInputBox({ prompt, placeHolder, ignoreFocusOut: true });
}

/** Running a workflow, and finding its past runs. */
export function workflowCommands({ window, runner, chat, monitor }: WindowParts): Commands {
  return {
    async runWorkflow() {
      const workspace = await window.trustedWorkspace();
      const picked = await vscode.window.showQuickPick((await workspace.workflows.list()).map(workflowItem), {
        placeHolder: 'Run which workflow?',
        matchOnDescription: true,
        matchOnDetail: true,
      });
      if (!picked) return;
      const { name, problem, path } = picked.workflow;
      if (problem !== undefined) return showProblem(workspace, problem, path);
      const goal = await vscode.window.showInputBox({
        title: literal(name),
        prompt: 'The goal. Workers see no chat, so say all that they need.',
        ignoreFocusOut: true,
        validateInput: (text) => (text.trim() ? undefined : 'Enter a goal.'),
      });
      if (goal === undefined) return;
      const session = await runner.startWorkflow(name, goal.trim());
      if (session === undefined) return;
      await chat.focus();
      monitor.show(session);
    },

    async showWorkflowRuns() {
      const { workflows } = await window.workspace();
      const need = { question: 'Open which run of a workflow?', none: 'No workflow has been run.', alwaysAsk: true };
      const picked = await pick(await workflows.executions(), need, describeExecution);
      if (!picked) return;
      window.select(picked.session);
      monitor.show(picked.session);
    },
  };
}

function workflowItem(workflow: WorkflowView): vscode.QuickPickItem & { workflow: WorkflowView } {
  const { name, phases, path, description, problem } = workflow;
  return {
    workflow,
    label: oneLine(name),
    description: oneLine([phases.join(' → '), path === undefined && 'built in'].filter(Boolean).join(' · ')),
    detail: oneLine(problem ?? description ?? ''),
    iconPath: new vscode.ThemeIcon(problem === undefined ? 'type-hierarchy-sub' : 'error'),
  };
}

async function showProblem(workspace: Workspace, problem: string, path: string | undefined): Promise<void> {
  notify('warning', problem);
  if (path !== undefined)
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(await workspace.fileOf(path)));
}

function describeExecution(execution: ExecutionView): { label: string; description: string } {
  const { workflow, goal, status, phases, completedPhases, startedAt } = execution;
  const progress = `${completedPhases.length} of ${phases.length} phases`;
  return {
    label: oneLine(goal),
    description: [workflow, status.replace('-', ' '), progress, age(startedAt)].join(' · '),
  };
}
