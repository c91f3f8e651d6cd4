import assert from 'node:assert/strict';
import * as vscode from 'vscode';

/** Only Greenroom's own rows and buttons run these, so they are not declared, and may change. */
const internal = ['flushUnverified', 'openChat', 'openSupervisor', 'showMore', 'showPlace', 'showRequest'];

describe('the manifest', () => {
  it('declares exactly the commands that are registered, but for the internal ones', async () => {
    const extension = vscode.extensions.getExtension('greenroom.greenroom-agent')!;
    await extension.activate();
    const declared = extension.packageJSON.contributes.commands.map(({ command }: vscode.Command) => command);

    // The editor adds commands of its own for each view, such as greenroom.chat.focus.
    const registered = (await vscode.commands.getCommands()).filter((command) => /^greenroom\.\w+$/.test(command));

    assert.deepEqual(registered.sort(), [...declared, ...internal.map((name) => `greenroom.${name}`)].sort());
  });
});
