import * as vscode from 'vscode';
import type { Action, PlaceAction, TaskAction } from './protocol';

/** Runs the command that a button of the page stands for. */
export function runAction(action: Action, session: string | undefined): Thenable<unknown> {
  const run = vscode.commands.executeCommand;
  const target = { session };
  switch (action) {
    case 'resume':
      return run('greenroom.resumeSession', target);
    case 'stop':
      return run('greenroom.stop', target);
    case 'review':
      return run('greenroom.reviewChanges', target);
    case 'open-monitor':
      return run('greenroom.openMonitor', target);
    case 'open-supervisor':
      return run('greenroom.openSupervisor', target);
    case 'choose-model':
      return run('greenroom.chooseModel');
    case 'check-store':
      return run('greenroom.checkStore');
    case 'choose-store':
      return run('greenroom.chooseStore');
    case 'try-demo':
      return run('greenroom.tryDemo');
    case 'getting-started':
      return run('greenroom.gettingStarted');
    case 'open-folder':
      return run('vscode.openFolder');
    case 'manage-trust':
      return run('workbench.trust.manage');
  }
}

/** Runs the command that a button of the row at `place` stands for. */
export function runActionAt(action: PlaceAction, session: string | undefined, place: string): Thenable<unknown> {
  const command = {
    fork: 'greenroom.forkSession',
    'show-request': 'greenroom.showRequest',
    'put-back': 'greenroom.undoCommand',
  }[action];
  return vscode.commands.executeCommand(command, { session, place });
}

/** Runs the command that a link to one of the session's tasks stands for. */
export function runActionOnTask(action: TaskAction, session: string | undefined, task: string): Thenable<unknown> {
  const command = { open: 'greenroom.openTask', review: 'greenroom.reviewTask' }[action];
  return vscode.commands.executeCommand(command, { session, task });
}
