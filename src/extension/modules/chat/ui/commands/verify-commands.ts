import { saveStagedEdits } from '../files/tabs';
import { notify } from '../notifications';
import { showVerification, verificationLooks, whileVerifying } from '../review/verification';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

/** Checking the accepted changes with the user's own command. */
export function verifyCommands({ window, changes, picker, checkOutput }: WindowParts): Commands {
  return {
    async verify(target) {
      const workspace = await window.trustedWorkspace();
      const settings = await window.projectSettings.inForce(workspace);
      if (!settings) return;
      const { verify } = settings;
      if (verify === undefined) {
        const setIt = {
          title: 'Open Settings',
          command: 'workbench.action.openSettings',
          argument: 'greenroom.verify',
        };
        notify('info', 'Set a command to verify with first, such as npm test.', setIt);
        return;
      }
      const session = await picker.stagedSession(target);
      if (session === undefined) return;
      await saveStagedEdits(session);
      const { state } = await whileVerifying(window, workspace, session, () =>
        workspace.flushes.verify(session, verify),
      );
      const message = `${verificationLooks[state].text} for ${await window.nameOf(session)}.`;
      notify(state === 'passed' ? 'info' : 'warning', message, showVerification(session));
    },

    async showVerification(target) {
      const session = await picker.stagedSession(target);
      if (session === undefined) return;
      const { verification } = await changes.get(session);
      checkOutput.replace(
        verification ? `$ ${verification.command}\n${verification.output}\n` : 'These changes have not been verified.',
      );
      checkOutput.show(true);
    },
  };
}
