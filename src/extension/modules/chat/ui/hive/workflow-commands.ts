import * as vscode from 'vscode';
import type { ExecutionView, Workspace, WorkflowView } from '../../backend';
import type { Commands } from '../commands/commands';
import type { WindowParts } from '../commands/parts';
import { pick } from '../commands/picker';
import { notify } from '../notifications';
import { age, literal, oneLine } from '../wording';

/** Running a workflow, and finding its past runs. */
export function workflowCommands({ window, chat, monitor }: WindowParts): Commands {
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
      const session = await window.runner.startWorkflow(workspace, name, goal.trim());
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
