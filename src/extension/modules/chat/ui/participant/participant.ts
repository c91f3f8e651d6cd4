import * as vscode from 'vscode';
import * as z from 'zod';
import { GreenroomError, hasCode, messageOf, type Workspace } from '../../backend';
import type { EditorWindow } from '../window/editor-window';
import { offerNextSteps } from './next-steps';
import { attachmentsOf } from './references';
import { relay } from './relay';
import { escaped, Reply } from './reply';

const metadataSchema = z.object({ session: z.string() });

/** Offers `@greenroom` in the editor's own chat. A thread there is one session, which each result names. */
export function registerParticipant(window: EditorWindow): vscode.ChatParticipant {
  const participant = vscode.chat.createChatParticipant('greenroom.agent', (...request) => answer(window, ...request));
  participant.iconPath = vscode.Uri.joinPath(window.extensionUri, 'media', 'icon.png');
  return participant;
}

async function answer(
  window: EditorWindow,
  ...[request, { history }, stream, token]: Parameters<vscode.ChatRequestHandler>
): Promise<vscode.ChatResult> {
  const reply = new Reply(stream);
  let session = sessionIn(history);
  try {
    const workspace = await window.trustedWorkspace();
    if (request.prompt.trim() === '') throw new GreenroomError('invalid', 'Say what should change.');
    const options = await window.runner.chosenOptions(workspace, request.model);
    if (!options) return { metadata: { session } };
    await workspace.runs.check(options);
    const prompt = { text: request.prompt, attachments: await attachmentsOf(workspace, request.references, reply) };
    session = await sessionOfThread(workspace, session, reply);

    const turn = { window, workspace, session, reply, token };
    reply.skip((await workspace.sessions.transcript(session)).items);
    if (await workspace.runs.steer(session, prompt, { allowSecretFiles: options.allowSecretFiles }))
      reply.note('This session is running already. The agent gets your message on its next step.');
    else await relay(turn, window.runner.runTurn(workspace, session, prompt, options, request.model));
    if (!token.isCancellationRequested) offerNextSteps(await workspace.sessions.get(session), reply);
    return { metadata: { session } };
  } catch (error) {
    window.log.error(error instanceof GreenroomError || !(error instanceof Error) ? messageOf(error) : error);
    return { metadata: { session }, errorDetails: { message: escaped(messageOf(error)) } };
  }
}

function sessionIn(history: vscode.ChatContext['history']): string | undefined {
  return history
    .filter((turn) => turn instanceof vscode.ChatResponseTurn)
    .map(({ result }) => metadataSchema.safeParse(result.metadata).data?.session)
    .findLast((session) => session !== undefined);
}

/** The thread's session, or a new one if it has none or that is gone. */
async function sessionOfThread({ sessions }: Workspace, session: string | undefined, reply: Reply): Promise<string> {
  try {
    if (session !== undefined) return (await sessions.get(session)).id;
  } catch (error) {
    if (!hasCode(error, 'not-found')) throw error;
    reply.note("This thread's session is gone, so a new one starts here, without the messages above.");
  }
  return sessions.create();
}
