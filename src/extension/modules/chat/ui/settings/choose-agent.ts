/* Choose Agent and Choose Agent Mode. Greenroom says how to install an agent and how to sign in, and does neither. */
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../shared/errors';
import { visibleCommand } from '../../../../../shared/visible';
import { agentTitle, OWN_AGENT, type AgentListing, type Workspace } from '../../backend';
import { confirm } from '../notifications';
import { heading } from '../picker';
import { literal } from '../row-text';
import { ownSession, type EditorWindow } from '../window';
import { chooseModel } from './choose-model';

interface AgentItem extends vscode.QuickPickItem {
  /** Absent in a heading. */
  readonly agent?: AgentListing | 'other' | 'forget';
}

const dialog = { title: 'Choose Agent', ignoreFocusOut: true };

/** Asks for the agent of the shown session and of new ones. If the user backs out, nothing changes. */
export async function chooseAgent(window: EditorWindow, session = window.session): Promise<void> {
  const workspace = await window.trustedWorkspace();
  const { agents, sessions } = workspace;
  const shown = await ownSession(sessions, session);
  const view = shown === undefined ? undefined : await sessions.get(shown);
  const listed = await agents.list(await agents.defined(window.projectSettings.shown));
  const own = (await agents.defined()).map(({ name }) => name);
  const items = agentItems(listed, window.agentFor(view), window.modelLabel, own.length > 0);
  const picked = (
    await vscode.window.showQuickPick(items, { ...dialog, placeHolder: 'Which agent should do the work?' })
  )?.agent;
  if (picked === undefined) return;
  if (picked === 'forget') return forgetAgent(window, workspace, own);
  if (picked !== 'other' && !picked.installed) return explainInstall(picked);
  const name = picked === 'other' ? await askCommand(workspace) : picked.name;
  if (name === undefined) return;
  if (name === OWN_AGENT && window.modelLabel === undefined && !(await chooseModel(window.userSettings))) return;
  await window.userSettings.chooseAgent(name);
  if (view) await window.handOver(view.agent?.session ?? view.id, name);
}

/** Asks for one of the modes that the session's hosted agent has offered. */
export async function chooseAgentMode(window: EditorWindow, session = window.session): Promise<void> {
  const { agents, sessions } = await window.trustedWorkspace();
  const view = session === undefined ? undefined : await sessions.get(session);
  if (!view?.hosted?.modes.length || window.agentFor(view) !== view.hosted.name) {
    throw new GreenroomError(
      'invalid',
      'There is no mode to choose. A hosted agent names its modes in its first turn.',
    );
  }
  const { title, modes, mode } = view.hosted;
  const items = modes.map(({ id, name, description }) => ({
    id,
    label: literal(name),
    description: id === mode ? 'current' : undefined,
    detail: description && literal(description),
  }));
  const placeHolder = 'In every mode, its edits wait for your review';
  const picked = await vscode.window.showQuickPick(items, { title: `Mode of ${title}`, placeHolder });
  if (picked) await agents.setMode(view.id, picked.id);
}

function agentItems(
  listed: readonly AgentListing[],
  current: string,
  modelLabel: string | undefined,
  mayForget: boolean,
): AgentItem[] {
  const itemOf = (agent: AgentListing): AgentItem => {
    const { name, title, installed, install, advice, command, signIn } = agent;
    const own = `Its own agent, with ${modelLabel ?? 'a model of your choice'}`;
    const use = installed ? ((command && visibleCommand(command.join(' '))) ?? signIn) : (install ?? advice);
    const detail = name === OWN_AGENT ? own : use;
    const description = name === current ? 'current' : undefined;
    return { label: literal(title), description, detail: detail && literal(detail.replaceAll('`', '')), agent };
  };
  const missing = listed.filter(({ installed }) => !installed);
  return [
    ...listed.filter(({ installed }) => installed).map(itemOf),
    { label: 'Another agent…', description: 'any that speaks ACP, by its command', agent: 'other' },
    ...(mayForget ? [{ label: 'Forget a command…', agent: 'forget' } as const] : []),
    ...(missing.length > 0 ? [heading('not installed'), ...missing.map(itemOf)] : []),
  ];
}

async function explainInstall({ title, advice = '', install, signIn }: AgentListing): Promise<void> {
  if (install === undefined) throw new GreenroomError('misconfigured', advice);
  const steps = ['Run this in a terminal, and then choose it again:', install, signIn?.replaceAll('`', '"')];
  if (await confirm(`${title} is not installed.`, steps.filter(Boolean).join('\n\n'), 'Copy Command'))
    await vscode.env.clipboard.writeText(install);
}

/** Gives the name under which the command is kept. Undefined if the user backs out. */
async function askCommand({ agents }: Workspace): Promise<string | undefined> {
  const line = await vscode.window.showInputBox({
    ...dialog,
    prompt: 'The command that starts the agent. It is kept as you type it, so leave keys to the environment.',
    placeHolder: 'PROGRAM ARGUMENTS, such as: goose acp',
    validateInput: (text) => (text.trim() === '' ? 'Enter a command.' : undefined),
  });
  return line === undefined ? undefined : agents.define(line, vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? '');
}

async function forgetAgent(window: EditorWindow, { agents }: Workspace, names: readonly string[]): Promise<void> {
  const items = names.map((name) => ({ label: literal(agentTitle(name)), name }));
  const picked = await vscode.window.showQuickPick(items, { ...dialog, placeHolder: 'Forget whose command?' });
  if (!picked) return;
  await agents.forget(picked.name);
  if (window.projectSettings.shown.agent === picked.name) await window.userSettings.chooseAgent(undefined);
}
