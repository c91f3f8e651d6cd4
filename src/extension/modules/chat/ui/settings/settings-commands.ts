import * as vscode from 'vscode';
import type { Commands, WindowParts } from '../commands';
import { notify } from '../notifications';
import { chooseAgent, chooseAgentMode } from './choose-agent';
import { chooseModel } from './choose-model';
import { reviewMcpServers } from './mcp-consent';
import { askConsent, askWithdrawal } from './project-settings';

/** Setting up: the walkthrough, the agent, the model and its key, the project's config and the user's consent to it. */
export function settingsCommands({ window }: WindowParts): Commands {
  return {
    gettingStarted: () =>
      vscode.commands.executeCommand('workbench.action.openWalkthrough', `${window.extensionId}#gettingStarted`),

    chooseAgent: ({ session }) => chooseAgent(window, session),

    chooseAgentMode: ({ session }) => chooseAgentMode(window, session),

    chooseModel: () => chooseModel(window.userSettings),

    async forgetKey() {
      const { choice } = window.userSettings;
      if (!choice || !(await window.userSettings.storedKey(choice))) {
        notify('info', 'No key is stored for the chosen model.');
        return;
      }
      await window.userSettings.forgetKey(choice);
      notify('info', `Forgot the key for ${choice.baseUrl ?? choice.provider}.`);
    },

    async initProject() {
      const { project } = await window.trustedWorkspace();
      const { file, created } = await project.init();
      await vscode.window.showTextDocument(vscode.Uri.file(file));
      if (created.length > 0) notify('info', `Created ${created.join(' and ')}.`);
    },

    reviewMcpServers: () => reviewMcpServers(window),

    async reviewProjectSettings() {
      const workspace = await window.trustedWorkspace();
      const { sensitive } = await workspace.project.settings();
      if (!sensitive) {
        notify('info', "This project's config sets nothing that needs your consent.");
      } else if (!sensitive.consented) {
        const allowed = await askConsent(sensitive);
        if (allowed !== undefined) await window.projectSettings.answer(workspace, sensitive.hash, allowed);
      } else if (await askWithdrawal(sensitive)) {
        await window.projectSettings.answer(workspace, sensitive.hash, false);
        notify('info', 'Withdrew your consent. A run that is under way keeps its settings until it ends.');
      }
    },
  };
}
