import * as vscode from 'vscode';
import { hasCode } from '../../backend';
import type { Commands } from '../commands/commands';
import type { WindowParts } from '../commands/parts';
import { notify, withProgress } from '../notifications';
import { pickOrigin, type ConversationPlace } from './line-origin';
import { pastUri } from './past-documents';
import { pickHit } from './search-picker';

/** Finding things in the history, and going to them. */
export function lookupCommands({ window, chat }: WindowParts): Commands {
  async function show(spot: ConversationPlace | undefined): Promise<void> {
    if (!spot) return;
    try {
      if (spot.inConversation === false) offerFork(spot);
      else await chat.reveal(spot.session, spot.place, { duringCall: spot.kind === 'decision' });
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      offerFork(spot);
    }
  }

  return {
    async searchHistory() {
      const { history } = await window.workspace();
      await show(await pickHit(history));
    },

    async why() {
      const editor = vscode.window.activeTextEditor;
      const workspace = await window.workspace();
      const uri = editor?.document.uri;
      const path = uri?.scheme === 'file' ? await workspace.pathOf(uri.fsPath) : undefined;
      if (!editor || path === undefined) {
        notify('info', "Put the cursor on a line of one of this workspace's files first.");
        return;
      }
      const line = editor.selection.active.line + 1;
      const origin = await withProgress('Following the line back', () => workspace.history.why(path, line));
      if (origin.author === 'agent') await show(await pickOrigin(origin));
      else notify('info', origin.explanation, { title: 'Search History', command: 'greenroom.searchHistory' });
    },

    async showPlace({ session, place, kind }) {
      if (session !== undefined && place !== undefined) await show({ session, place, kind });
    },

    async showRequest({ place }) {
      if (place === undefined) return;
      await vscode.window.showTextDocument(pastUri(`Request ${place}.txt`, { kind: 'request', place }));
    },
  };
}

function offerFork({ session, place, agent }: ConversationPlace): void {
  if (agent !== undefined) {
    notify('info', `That is no longer in the conversation of ${agent}.`);
    return;
  }
  const fork = { title: 'Fork from There', command: 'greenroom.forkSession', argument: { session, place } };
  const message = 'A restore took that out of its conversation. A fork can bring it back.';
  notify('info', message, ...(vscode.workspace.isTrusted ? [fork] : []));
}
