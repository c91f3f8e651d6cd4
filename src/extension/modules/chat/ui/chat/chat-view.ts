import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { carryOutPrompt } from '../../../../../shared/plan';
import type { Workspace, WorkspaceEvent } from '../../backend';
import { keepsNothing } from '../connection';
import { DisposableOwner } from '../disposable-owner';
import { reportError } from '../notifications';
import type { Runner } from '../sessions/runner';
import { loadPage } from '../webview-page';
import type { EditorWindow } from '../window';
import { Composer, pickFile } from './composer';
import {
  pageMessageSchema,
  type Action,
  type Availability,
  type HostMessage,
  type PageMessage,
  type PlaceAction,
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

/** The chat in the sidebar. Its page is thrown away while hidden, and told everything again when it says `ready`. */
export class ChatView extends DisposableOwner implements vscode.WebviewViewProvider {
  static readonly id = 'greenroom.chat';

  private readonly composer: Composer;
  private webview: vscode.Webview | undefined;
  /** The page is loaded and listening. Until then there is nobody to tell. */
  private ready = false;
  private focusWhenReady = false;
  private toReveal: ({ readonly session: string; readonly place: string } & RevealOptions) | undefined;
  private shown: { workspace?: Workspace; session?: string; feed?: SessionFeed } = {};

  /** A worker's gate is shown in its supervisor's chat without changing that session, so gates have their own event. */
  constructor(
    private readonly window: EditorWindow,
    private readonly runner: Runner,
    onDidChangeGates: vscode.Event<void>,
  ) {
    super();
    this.composer = new Composer(window, runner, (message) => this.post(message));
    this.own(window.onDidChange(() => this.followWindow()));
    this.own(window.onDidReceive((event) => this.followWorkspace(event)));
    this.own(onDidChangeGates(() => this.refresh()));
    this.own(vscode.window.onDidChangeActiveTextEditor(() => this.followEditor()));
    this.own(vscode.window.onDidChangeTextEditorSelection(() => this.followEditor()));
    this.own({ dispose: () => this.shown.feed?.close() });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.webview = view.webview;
    this.own(view.webview.onDidReceiveMessage((data: unknown) => this.receive(data)));
    this.own(view.onDidChangeVisibility(() => (this.ready &&= view.visible)));
    this.own(view.onDidDispose(() => (this.ready = false)));
    loadPage(view.webview, this.window.extensionUri, 'chat');
  }

  /** Tells whether the conversation of `session` is on screen. */
  shows(session: string): boolean {
    return this.ready && this.shown.session === session;
  }

  /** Reveals the chat and puts the cursor in its message box. */
  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${ChatView.id}.focus`);
    this.focusWhenReady = !this.ready;
    this.post({ type: 'focus' });
  }

  /** Shows `session` with the item at `place` in view and highlighted. */
  async reveal(session: string, place: string, options: RevealOptions = {}): Promise<void> {
    this.window.select(session);
    await vscode.commands.executeCommand(`${ChatView.id}.focus`);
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

  private greetPage(): void {
    this.ready = true;
    this.showWindow();
    this.showSession();
    if (this.focusWhenReady) this.post({ type: 'focus' });
    this.focusWhenReady = false;
  }

  private async revealIfReady(): Promise<void> {
    const { toReveal, shown } = this;
    if (!this.ready || !toReveal) return;
    this.toReveal = undefined;
    if (toReveal.session === shown.session) await shown.feed?.reveal(toReveal.place, toReveal);
  }

  private followWindow(): void {
    this.showWindow();
    if (this.shown.workspace !== this.workspace || this.shown.session !== this.window.session) this.showSession();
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
      case 'progress':
        return;
    }
  }

  private followEditor(): void {
    if (!this.ready) return;
    // Nobody asked for the offer, so its failure is not worth a notification at every move of the cursor.
    this.composer.updateOffer().catch((error: unknown) => this.window.log.warn(messageOf(error)));
  }

  private showWindow(): void {
    this.post({ type: 'window', availability: availabilityOf(this.window), modelLabel: this.window.modelLabel });
  }

  private showSession(): void {
    const { workspace } = this;
    const { session } = this.window;
    this.shown.feed?.close();
    this.shown = { workspace, session };
    if (workspace && session !== undefined) {
      this.shown.feed = new SessionFeed(workspace.sessions, session, (message) => this.post(message));
    }
    this.composer.show(session);
    this.followEditor();
    this.refresh();
  }

  private refresh(): void {
    if (this.ready) void this.shown.feed?.refresh();
  }

  private receive(data: unknown): void {
    const parsed = pageMessageSchema.safeParse(data);
    if (parsed.success) this.answer(parsed.data).catch((error: unknown) => reportError(this.window.log, error));
    else this.window.log.warn(`Ignored a message from the chat page: ${parsed.error.message}`);
  }

  private async answer(message: PageMessage): Promise<void> {
    const { session, feed } = this.shown;
    // The window moved to another session while this message was on its way. Only a draft is still of use.
    if ('session' in message && message.session !== (session ?? null) && message.type !== 'typed') return;
    switch (message.type) {
      case 'ready':
        this.greetPage();
        await this.revealIfReady();
        break;
      case 'typed':
        this.composer.type(message.session ?? undefined, message.text);
        break;
      case 'send':
        await this.send(message.text, message.plan);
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
        if (this.workspace) this.post({ type: 'commands', commands: await slashCommands(this.workspace) });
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
      case 'act':
        await execute(commands[message.action], { session });
        if (message.action === 'choose-model') await this.focus();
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
      case 'open-change':
        await execute('greenroom.openChange', { session, path: message.path });
        break;
      case 'open-link':
        await vscode.env.openExternal(vscode.Uri.parse(message.url, true));
        break;
    }
  }

  /** With no model, sending asks for one. The editor does not give the focus back to a page after that, so this does. */
  private async send(text: string, plan?: boolean): Promise<void> {
    const asks = this.window.modelLabel === undefined;
    await this.composer.send(text, plan).finally(() => asks && this.focus());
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
    if (this.ready) void this.webview?.postMessage(message);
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

/** The project's templates as the page offers them. One that can't be used says why. */
async function slashCommands({ project }: Workspace): Promise<SlashCommand[]> {
  return (await project.templates()).map(({ name, usage, description, problem }) => ({
    name,
    usage,
    description: problem ?? description ?? '',
  }));
}
