/* Asking whether the MCP servers that came with the project may start. */
import * as vscode from 'vscode';
import { visibleCommand } from '../../../../../shared/visible';
import type { McpConsent, McpServerView, Workspace } from '../../backend';
import { notify } from '../notifications';
import type { EditorWindow } from '../window';
import { askToAllow } from './project-settings';

const refusedKey = 'refusedMcpServers';

/** Asks about the project's servers, unless they have been answered for as they are. False if the user backs out. */
export async function settleMcpConsent(window: EditorWindow, workspace: Workspace): Promise<boolean> {
  const { consent } = await workspace.mcpServers.list(window.userSettings.mcpConfigs);
  if (!consent || consent.consented || window.memory.get(refusedKey) === consent.hash) return true;
  return ask(window, workspace, consent);
}

/** Shows the servers, and lets the user give or withdraw their consent to the project's. */
export async function reviewMcpServers(window: EditorWindow): Promise<void> {
  const workspace = await window.trustedWorkspace();
  const { servers, problems, consent } = await workspace.mcpServers.list(window.userSettings.mcpConfigs);
  if (consent && !consent.consented) {
    await ask(window, workspace, consent);
  } else if (servers.length + problems.length === 0) {
    notify('info', 'There is no MCP server for the agent. Name one in .mcp.json or .vscode/mcp.json.');
  } else {
    const options = { modal: true, detail: [...serversByFile(servers), ...problems].join('\n\n') };
    const actions = consent ? ['Withdraw Consent'] : [];
    const action = await vscode.window.showInformationMessage("The agent's MCP servers", options, ...actions);
    if (consent && action !== undefined) await answer(window, workspace, consent, false);
  }
}

async function ask(window: EditorWindow, workspace: Workspace, consent: McpConsent): Promise<boolean> {
  const meaning =
    'A program runs on your machine, outside the sandbox, and is started at once to list its tools. ' +
    'You approve each call of a tool, and are asked again if these files change.';
  const detail = [...serversByFile(consent.servers), meaning].join('\n\n');
  const allowed = await askToAllow("Allow this project's MCP servers?", detail);
  if (allowed !== undefined) await answer(window, workspace, consent, allowed);
  return allowed !== undefined;
}

async function answer(
  { memory }: EditorWindow,
  { mcpServers }: Workspace,
  { hash }: McpConsent,
  allowed: boolean,
): Promise<void> {
  await (allowed ? mcpServers.consent(hash) : mcpServers.revoke());
  await memory.update(refusedKey, allowed ? undefined : hash);
}

/** A paragraph for each file, with a line for each of its servers. */
function serversByFile(servers: readonly McpServerView[]): string[] {
  return [...new Set(servers.map(({ file }) => file))].map((file) => {
    const lines = servers.filter((each) => each.file === file).map(({ name, command }) => `${name}: ${command}`);
    return [`In ${vscode.workspace.asRelativePath(file)}:`, ...lines].map(visibleCommand).join('\n');
  });
}
