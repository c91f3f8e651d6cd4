import * as vscode from 'vscode';
import * as z from 'zod';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import { counted } from '../../../../../shared/wording';
import type { Attachment, GateView, SessionView, Workspace } from '../../backend';
import { reportError } from '../notifications';
import type { Runner } from '../sessions/runner';
import { isDeleted, type EditorWindow } from '../window';
import { hasAttachment } from './drafts';
import { attachmentOf } from './editor-context';
import { escaped, Reply } from './participant-reply';

const metadataSchema = z.object({ session: z.string() });

/** Offers `@greenroom` in the editor's own chat. A thread there is one session, which each result names. */
export function registerParticipant(window: EditorWindow, runner: Runner): vscode.ChatParticipant {
  const participant = vscode.chat.createChatParticipant('greenroom.agent', (...request) =>
    answer(window, runner, ...request),
  );
  participant.iconPath = vscode.Uri.joinPath(window.extensionUri, 'media', 'icon.png');
  return participant;
}

async function answer(
  window: EditorWindow,
  runner: Runner,
  ...[request, { history }, stream, token]: Parameters<vscode.ChatRequestHandler>
): Promise<vscode.ChatResult> {
  const reply = new Reply(stream);
  let session = sessionIn(history);
  try {
    const workspace = await window.trustedWorkspace();
    if (request.prompt.trim() === '') throw new GreenroomError('invalid', 'Say what should change.');
    const isGone = session !== undefined && (await isDeleted(workspace.sessions, session));
    const earlier = isGone ? undefined : session;
    const options = await runner.chosenOptions(earlier, request.model);
    if (!options) return { metadata: { session } };

    const prompt = { text: request.prompt, attachments: await attachmentsOf(workspace, request.references, reply) };
    await workspace.runs.check(options, prompt, earlier);
    session = await sessionOfThread(workspace, session, reply);

    const turn = { window, workspace, session, reply, token };
    reply.skip((await workspace.sessions.transcript(session)).items);
    if (await workspace.runs.steer(session, prompt, { allowSecretFiles: options.allowSecretFiles }))
      reply.note('This session is running already. The agent gets your message on its next step.');
    else await relay(turn, runner.runTurn(session, prompt, options, request.model));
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
  if (session === undefined) return sessions.create();
  if (!(await isDeleted(sessions, session))) return session;
  reply.note("This thread's session is gone, so a new one starts here, without the messages above.");
  return sessions.create();
}

/** The workspace's files and lines among a request's references. The reply names any other file or folder. */
async function attachmentsOf(
  workspace: Workspace,
  references: readonly vscode.ChatPromptReference[],
  reply: Reply,
): Promise<Attachment[]> {
  const attachments: Attachment[] = [];
  for (const { value } of references) {
    const { uri, range } = value instanceof vscode.Location ? value : { uri: value, range: undefined };
    if (!(uri instanceof vscode.Uri)) continue;
    const attachment = await attachmentOf(workspace, uri, range);
    if (!attachment || !(await isFile(uri)))
      reply.note(`Left out ${vscode.workspace.asRelativePath(uri)}: only files of the open folder can be attached.`);
    else if (!hasAttachment(attachments, attachment)) attachments.push(attachment);
  }
  return attachments;
}

function isFile(uri: vscode.Uri): Thenable<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    ({ type }) => (type & vscode.FileType.File) !== 0,
    () => false,
  );
}

/** One request to the participant, and the session in which it runs. */
export interface ParticipantTurn {
  readonly window: EditorWindow;
  readonly workspace: Workspace;
  readonly session: string;
  readonly reply: Reply;
  readonly token: vscode.CancellationToken;
}

/**
 * Shows what `run` stores until it ends, and stops it on Stop. It then returns at once, because the editor drops a
 * result that comes a second after Stop, and the thread would lose its session.
 */
async function relay(turn: ParticipantTurn, run: Promise<unknown>): Promise<void> {
  const { window, workspace, session, token } = turn;
  const stopIfAsked = (): void => {
    if (token.isCancellationRequested)
      workspace.runs.stop(session).catch((error: unknown) => reportError(window.log, error));
  };
  // A Stop may come before the run has started, so it is repeated at each change.
  const listeners = vscode.Disposable.from(token.onCancellationRequested(stopIfAsked), onChange(turn, stopIfAsked));
  const ended = run.finally(() => void listeners.dispose());
  await Promise.race([showProgress(turn, ended), new Promise((resolve) => token.onCancellationRequested(resolve))]);
}

async function showProgress(turn: ParticipantTurn, run: Promise<unknown>): Promise<void> {
  const { workspace, session, reply } = turn;
  const showLatest = async (): Promise<void> => reply.show((await workspace.sessions.transcript(session)).items);
  const ended = Promise.allSettled([run]).then(() => 'ended');
  let wake = (): void => undefined;
  const listener = onChange(turn, () => wake());
  try {
    let changed: Promise<void>;
    do {
      changed = new Promise((resolve) => (wake = resolve));
      await showLatest();
    } while ((await Promise.race([ended, changed])) !== 'ended');
    await showLatest();
    await run;
  } finally {
    listener.dispose();
  }
}

function onChange({ window, session }: ParticipantTurn, listener: () => void): vscode.Disposable {
  return window.onDidReceive((event) => event.type === 'changed' && event.sessions.includes(session) && listener());
}

/** Ends a reply with buttons. Each opens one of Greenroom's own views, and none decides anything. */
function offerNextSteps({ id: session, gate, stagedFiles }: SessionView, reply: Reply): void {
  if (gate) reply.note(`Waiting for your ${gate.kind === 'question' ? 'answer' : 'approval'}: ${gate.subject}`);
  if (stagedFiles > 0) reply.button(`Review ${counted(stagedFiles, 'Staged File')}`, 'reviewChanges', { session });
  if (gate) offerGate(gate, reply);
  else reply.button('Open in Greenroom', 'openChat', { session });
}

function offerGate({ id, kind, session, task }: GateView, reply: Reply): void {
  if (kind === 'task') reply.button('Open Task', 'openTask', { session, task: task?.id, gate: id });
  else reply.button('Answer in Greenroom', 'openChat', { session: task?.worker ?? session });
}
