import * as vscode from 'vscode';
import { agentCommands } from '../../../../../shared/agents';
import { messageOf } from '../../../../../shared/errors';
import { carryOutPrompt } from '../../../../../shared/plan';
import {
  agentTitle,
  OWN_AGENT,
  type HostedView,
  type SessionView,
  type Workspace,
  type WorkspaceEvent,
} from '../../backend';
import { keepsNothing } from '../connection';
import { DisposableOwner } from '../disposable-owner';
import { reportError } from '../notifications';
import type { ReviewDocuments } from '../review/review-documents';
import type { Runner } from '../sessions/runner';
import type { EditorWindow } from '../window';
import { ChatPages, type ChatPage } from './chat-pages';
import { Composer, droppedFile, pickFile } from './composer';
import { openImage, serveImages } from './image-tabs';
import { findPaths, mentionsFor, openPath } from './paths';
import {
  type Action,
  type Availability,
  type HostMessage,
  type PageMessage,
  type PlaceAction,
  type SessionMessage,
  type SlashCommand,
  type TaskAction,
} from './protocol';
import { SessionFeed, type RevealOptions } from './session-feed';

/** The command that each button of the page stands for. */
const commands: Record<Action | PlaceAction | TaskAction, string> = {
  resume: 'greenroom.resumeSession',
  stop: 'greenroom.stop',
  review: 'greenroom.reviewChanges',
  'open-monitor': 'greenroom.openMonitor',
  'open-supervisor': 'greenroom.openSupervisor',
  'choose-agent': 'greenroom.chooseAgent',
  'choose-mode': 'greenroom.chooseAgentMode',
  'choose-model': 'greenroom.chooseModel',
  'check-store': 'greenroom.checkStore',
  'choose-store': 'greenroom.chooseStore',
  'try-demo': 'greenroom.tryDemo',
  'getting-started': 'greenroom.gettingStarted',
  'open-folder': 'vscode.openFolder',
  'manage-trust': 'workbench.trust.manage',
  fork: 'greenroom.forkSession',
  'show-request': 'greenroom.showRequest',
  'put-back': 'greenroom.undoCommand',
  'open-task': 'greenroom.openTask',
  'review-task': 'greenroom.reviewTask',
};

/** The window's chat. A page of it is told everything when it says `ready`, and from then on what changes. */
export class ChatView extends DisposableOwner {
  private readonly pages: ChatPages;
  private readonly composer: Composer;
  private isForking = false;
  private toReveal: ({ readonly session: string; readonly place: string } & RevealOptions) | undefined;
  private shown: { workspace?: Workspace; session?: string; feed?: SessionFeed; view?: SessionView } = {};

  /** A worker's gate is shown in its supervisor's chat without changing that session, so gates have their own event. */
  constructor(
    private readonly window: EditorWindow,
    private readonly runner: Runner,
    reviews: ReviewDocuments,
    onDidChangeGates: vscode.Event<void>,
  ) {
    super();
    this.pages = this.own(
      new ChatPages(window, (message, page) => {
        this.answer(message, page).catch((error: unknown) => reportError(window.log, error));
      }),
    );
    this.composer = new Composer(window, runner, reviews, this.pages);
    this.own(serveImages((hash) => this.composer.images.bytes(hash)));
    this.own(window.onDidChange(() => this.followWindow()));
    this.own(window.onDidReceive((event) => this.followWorkspace(event)));
    this.own(onDidChangeGates(() => this.refresh()));
    this.own(vscode.window.onDidChangeActiveTextEditor(() => this.followEditor()));
    this.own(vscode.window.onDidChangeTextEditorSelection(() => this.followEditor()));
    this.own({ dispose: () => this.shown.feed?.close() });
  }

  /** Tells whether the conversation of `session` is on screen. */
  shows(session: string): boolean {
    return this.pages.isReady && this.shown.session === session;
  }

  /** Reveals the chat and puts the cursor in its message box. */
  focus(): Promise<void> {
    return this.pages.focus();
  }

  /** Shows the chat in an editor tab too. */
  openInEditor(): Promise<void> {
    return this.pages.openTab();
  }

  /** Shows `session` with the item at `place` in view and highlighted. */
  async reveal(session: string, place: string, options: RevealOptions = {}): Promise<void> {
    this.window.select(session);
    await this.focus();
    this.toReveal = { session, place, ...options };
    await this.revealIfReady();
  }

  /** Adds a file, or its selected lines, to the shown session's draft. */
  async attach(uri: vscode.Uri, selection?: vscode.Selection): Promise<void> {
    await this.composer.attach(uri, selection);
    await this.focus();
  }

  private get workspace(): Workspace | undefined {
    const { state } = this.window;
    return state.kind === 'open' ? state.workspace : undefined;
  }

  /** The hosted agent that takes the next message. It has offered nothing until it has run in this session. */
  private get hosted(): HostedView | undefined {
    const { view } = this.shown;
    const name = this.window.agentFor(view);
    if (name === OWN_AGENT) return undefined;
    return view?.hosted?.name === name ? view.hosted : { name, title: agentTitle(name), modes: [], commands: [] };
  }

  private greet(page: ChatPage): void {
    this.followWindow();
    this.composer.greet(page);
    this.followEditor();
    this.refresh();
  }

  private async revealIfReady(): Promise<void> {
    const { toReveal, shown } = this;
    if (!this.pages.isReady || !toReveal) return;
    this.toReveal = undefined;
    if (toReveal.session === shown.session) await shown.feed?.reveal(toReveal.place, toReveal);
  }

  private followWindow(): void {
    this.showWindow();
    if (this.shown.workspace !== this.workspace || this.shown.session !== this.window.session) this.showSession();
    this.showAgent();
  }

  private followWorkspace(event: WorkspaceEvent): void {
    const { workspace, session, feed } = this.shown;
    switch (event.type) {
      case 'changed':
        if (event.sessions.some((changed) => changed === session)) this.refresh();
        if (workspace) void this.composer.forgetDeleted(workspace, event.sessions);
        return;
      case 'streamed':
        if (event.session === session) feed?.stream(event.item);
        return;
      case 'store-changed':
      case 'verifying':
      case 'committing':
      case 'progress':
        return;
    }
  }

  private followEditor(): void {
    if (!this.pages.isReady) return;
    // Nobody asked for the offer, so its failure is not worth a notification at every move of the cursor.
    this.composer.updateOffer().catch((error: unknown) => this.window.log.warn(messageOf(error)));
  }

  private showWindow(): void {
    this.post({ type: 'window', availability: availabilityOf(this.window), modelLabel: this.window.modelLabel });
  }

  private showAgent(): void {
    this.post({ type: 'agent', hosted: this.hosted });
  }

  private followFeed(message: SessionMessage): void {
    this.post(message);
    if (message.type !== 'latest') return;
    this.shown.view = message.view;
    this.showAgent();
  }

  private showSession(): void {
    const { workspace } = this;
    const { session } = this.window;
    this.shown.feed?.close();
    this.shown = { workspace, session };
    if (workspace && session !== undefined) {
      this.shown.feed = new SessionFeed(workspace.sessions, session, (message) => this.followFeed(message));
    }
    this.composer.show(session);
    this.followEditor();
    this.refresh();
  }

  private refresh(): void {
    if (this.pages.isReady) void this.shown.feed?.refresh();
  }

  private async answer(message: PageMessage, page: ChatPage): Promise<void> {
    const { session, feed } = this.shown;
    // The window moved to another session while this message was on its way. Only a draft is still of use.
    if ('session' in message && message.session !== (session ?? null) && message.type !== 'typed') return;
    switch (message.type) {
      case 'ready':
        this.greet(page);
        await this.revealIfReady();
        break;
      case 'focused':
        break;
      case 'typed':
        this.composer.type(message.session ?? undefined, message.text, page);
        break;
      case 'send':
        await this.send(message.text, page, message.plan);
        break;
      case 'choose-mode':
        this.composer.chooseMode(message.plan);
        break;
      case 'carry-out-plan':
        await this.runner.send({ text: carryOutPrompt });
        break;
      case 'load-earlier':
        await feed?.loadEarlier(message.before);
        break;
      case 'load-around':
        await feed?.loadAround(message.place);
        break;
      case 'list-commands':
        if (this.workspace) this.post({ type: 'commands', commands: await slashCommands(this.workspace, this.hosted) });
        break;
      case 'list-mentions':
        await this.listMentions(message, page);
        break;
      case 'attach':
        this.composer.add(message.attachment);
        break;
      case 'attach-offer':
        this.composer.attachOffer();
        break;
      case 'pick-file':
        await pickFile().then((file) => file && this.attach(file));
        break;
      case 'detach':
        this.composer.detach(message.index);
        break;
      case 'add-image':
        await this.composer.addImage(message);
        break;
      case 'drop-files':
        for (const uri of message.uris) await this.attach(await droppedFile(await this.window.workspace(), uri));
        break;
      case 'remove-image':
        this.composer.removeImage(message.hash);
        break;
      case 'load-image': {
        const bytes = await this.composer.images.bytes(message.hash).catch(() => undefined);
        page.post({ type: 'image', hash: message.hash, base64: bytes && Buffer.from(bytes).toString('base64') });
        break;
      }
      case 'open-image':
        await openImage(message);
        break;
      case 'act':
        await execute(commands[message.action], { session });
        if (['choose-agent', 'choose-mode', 'choose-model'].includes(message.action)) await this.focus();
        break;
      case 'act-at':
        await execute(commands[message.action], { session, place: message.place });
        break;
      case 'act-on-task':
        await execute(commands[message.action], { session, task: message.task });
        break;
      case 'answer-gate':
        await this.answerGate(message);
        break;
      case 'stop-command':
        await this.workspace?.runs.stopCommand(message.id);
        break;
      case 'edit-message':
        await this.editMessage(message.id);
        break;
      case 'find-paths': {
        const paths = await findPaths(await this.window.workspace(), message.session, message.paths);
        if (this.shown.session === session) page.post({ type: 'paths-found', paths });
        break;
      }
      case 'open-path':
        await openPath(await this.window.workspace(), session, message);
        break;
      case 'open-change':
        await execute('greenroom.openChange', { session, path: message.path, line: message.line });
        break;
      case 'open-link':
        await vscode.env.openExternal(vscode.Uri.parse(message.url, true));
        break;
    }
  }

  /** With no model, sending asks for one. The editor does not give the focus back to a page after that, so this does. */
  private async send(text: string, page: ChatPage, plan?: boolean): Promise<void> {
    const asks = !this.hosted && this.window.modelLabel === undefined;
    await this.composer.send(text, page, plan).finally(() => asks && this.focus());
  }

  /** The menu holds back an Enter until it is answered, so a failure is an answer too. */
  private async listMentions(question: PageMessage & { type: 'list-mentions' }, page: ChatPage): Promise<void> {
    const answer = await mentionsFor(this.window, question).then(
      (mentions) => ({ mentions }),
      (error: unknown) => ({ mentions: [], problem: messageOf(error) }),
    );
    page.post({ type: 'mentions', typed: question.typed, ...answer });
  }

  /** Goes to a fork from just before one of the user's messages, with that message in the box. */
  private async editMessage(id: string): Promise<void> {
    if (this.isForking) return;
    this.isForking = true;
    try {
      const { history } = await this.window.trustedWorkspace();
      const { session, prompt } = await history.forkBefore(id);
      const filled = this.composer.fill(session, prompt);
      this.window.select(session);
      await Promise.all([filled, this.focus()]);
    } finally {
      this.isForking = false;
    }
  }

  private async answerGate({ gate, answer, comment }: PageMessage & { type: 'answer-gate' }): Promise<void> {
    const gates = this.workspace?.gates;
    const stored =
      answer === 'deny'
        ? gates?.deny(gate, comment)
        : answer === 'answer'
          ? gates?.answer(gate, comment)
          : gates?.approve(gate, { comment, always: answer === 'prefix' ? answer : answer === 'always' });
    const answered = await stored?.catch((error: unknown) => {
      this.post({ type: 'answer-failed' });
      throw error;
    });
    if (answered) await this.runner.resumeIfIdle(answered.session);
  }

  private post(message: HostMessage): void {
    this.pages.post(message);
  }
}

/** Only Greenroom's commands take a target. The editor's own would read it as something else. */
function execute(command: string, target: object): Thenable<unknown> {
  return vscode.commands.executeCommand(command, ...(command.startsWith('greenroom.') ? [target] : []));
}

function availabilityOf({ state }: EditorWindow): Availability {
  switch (state.kind) {
    case 'opening':
      return state;
    case 'unavailable':
      return vscode.workspace.workspaceFolders?.length ? state : { kind: 'no-folder' };
    case 'open':
      return state.trusted ? { kind: 'ready', keepsNothing: keepsNothing(state) } : { kind: 'untrusted' };
  }
}

/** The project's templates, and then the agent's commands that no template hides. One that can't be used says why. */
async function slashCommands({ project }: Workspace, hosted: HostedView | undefined): Promise<SlashCommand[]> {
  const templates = (await project.templates()).map(({ name, usage, description, problem }) => ({
    name,
    usage,
    description: problem ?? description ?? '',
  }));
  return [...templates, ...agentCommands(hosted, templates)];
}
