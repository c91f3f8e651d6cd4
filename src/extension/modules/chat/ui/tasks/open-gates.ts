import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { callKinds, gatesInWords } from '../../../../../shared/gates';
import { Queue, type GateView } from '../../backend';
import { setContextKey } from '../context-keys';
import { DisposableOwner } from '../disposable-owner';
import { notify } from '../notifications';
import type { StagedChanges } from '../review/staged-changes';
import { oneLine } from '../row-text';
import type { EditorWindow } from '../window';
import { gateNews } from './gate-news';

/** The gates that wait for a person, in every session. The user is told of new ones that they can't see. */
export class OpenGates extends DisposableOwner {
  all: readonly GateView[] = [];

  private readonly changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChange = this.changed.event;
  private readonly readings = new Queue();

  constructor(
    private readonly window: EditorWindow,
    changes: StagedChanges,
    private readonly isOnScreen: (session: string) => boolean,
  ) {
    super();
    this.own(changes.onDidChange(() => this.refresh()));
  }

  /** Every reading is shown, even if a change came during it. Otherwise busy workers could keep a gate from showing. */
  private refresh(): void {
    this.readings
      .share('gates', () => this.read())
      .catch((error: unknown) => this.window.log.warn(`Couldn't list the gates: ${messageOf(error)}`));
  }

  private async read(): Promise<void> {
    const { state } = this.window;
    if (state.kind === 'opening') return;
    const now = state.kind === 'open' ? await state.workspace.gates.list() : [];
    setContextKey('noTaskGate', !now.some(({ kind }) => kind === 'task'));
    const before = this.all;
    if (idsOf(now) === idsOf(before)) return;
    this.all = now;
    this.changed.fire();
    if (!vscode.workspace.isTrusted) return;
    const news = gateNews(before, now, this.isOnScreen);
    if (news.kind === 'each') news.gates.forEach(announce);
    else announceMany(now, news.latest);
  }
}

function idsOf(gates: readonly GateView[]): string {
  return gates.map(({ id }) => id).join();
}

function announce({ id, kind, session, subject, task }: GateView): void {
  if (kind === 'task') {
    const argument = { session, task: task?.id, gate: id };
    notify(
      'info',
      `${task?.owner ?? 'A worker'} asks for your approval. ${subject}`,
      { title: 'Open Task', command: 'greenroom.openTask', argument },
      { title: 'Approve', command: 'greenroom.approveGate', argument },
      { title: 'Deny…', command: 'greenroom.denyGate', argument },
    );
  } else {
    // A notification may cut a command short, so it is answered in the chat, which never does.
    const asks = kind === 'question' ? 'asks' : `asks to ${callKinds[kind].verb}`;
    notify('info', `${task?.owner ?? 'The agent'} ${asks}: ${oneLine(subject)}`, {
      title: 'Answer in Chat',
      command: 'greenroom.openChat',
      argument: { session: task?.worker ?? session },
    });
  }
}

function announceMany(gates: readonly GateView[], { session, task }: GateView): void {
  const action = task
    ? { title: 'Open Monitor', command: 'greenroom.openMonitor', argument: { session } }
    : { title: 'Show Sessions', command: 'greenroom.sessions.focus' };
  notify('info', `${gatesInWords(gates)} are waiting for you.`, action);
}
