import type {
  GateView,
  HostedView,
  SessionView,
  TranscriptPage,
} from '../../extension/modules/chat/backend/workspace/views';
import type { Availability, HostMessage } from '../../extension/modules/chat/ui/chat/protocol';
import { button, element, icon } from '../dom';
import { announcement, statusNotice, type StatusNotice } from '../session-summary';
import { AgentLabel, BackgroundBars, Banner, StagedBar, TasksBar, TopLabel } from './bars';
import { GateCard } from './gate-card';
import { act, post } from './host';
import { knownPaths } from './linked-text';
import { showImage } from './images';
import { MessageBox } from './message-box';
import { PlanPanel } from './plan';
import { QuestionCard } from './question-card';
import { TranscriptList } from './transcript-list';
import { UsageLine } from './usage-line';

const restricted: StatusNotice = {
  tone: 'warning',
  title: 'Restricted Mode',
  detail: 'You can read earlier sessions. Trust this folder to run the agent and to flush.',
};

/** The whole page: it holds what the extension last said, and hands each part its share. */
export class Chat {
  private readonly memoryLabel = new TopLabel('warning');
  private readonly demoLabel = new TopLabel('beaker');
  private readonly sourceLabel = new TopLabel('plug');
  private readonly agentLabel = new AgentLabel();
  private readonly welcome = element('div', { class: 'welcome' });
  private readonly statusBanner = new Banner('Session status', 'Resume', act('resume'));
  private readonly trustBanner = new Banner('Workspace trust', 'Manage Trust', act('manage-trust'));
  private readonly backgroundBars = new BackgroundBars();
  private readonly tasksBar = new TasksBar();
  private readonly planPanel = new PlanPanel(() => this.followCarryOut());
  private readonly stagedBar = new StagedBar();
  private readonly box = new MessageBox(() => this.list?.goToEnd());
  private readonly usageLine = new UsageLine();
  private readonly liveRegion = element('div', { class: 'visually-hidden', role: 'status', 'aria-live': 'polite' });
  private availability: Availability = { kind: 'opening' };
  private modelLabel: string | undefined;
  private hosted: HostedView | undefined;
  private list: TranscriptList | undefined;
  private gateCard: GateCard | QuestionCard | undefined;
  private view: SessionView | undefined;
  private unreadable: StatusNotice | undefined;

  constructor(private readonly root: HTMLElement) {
    const footer = element('footer', {}, this.trustBanner.element, this.statusBanner.element);
    footer.append(this.planPanel.element);
    footer.append(this.backgroundBars.element, this.tasksBar.element, this.stagedBar.element, this.box.element);
    footer.append(this.usageLine.element);
    root.append(this.memoryLabel.element, this.demoLabel.element, this.sourceLabel.element, this.agentLabel.element);
    root.append(this.welcome, footer, this.liveRegion);
    root.addEventListener('keydown', (event) => this.onKey(event));
    window.addEventListener('focus', () => this.onFocus());
    this.showWindow(this.availability, undefined);
    if (document.hasFocus()) this.onFocus();
  }

  receive(message: HostMessage): void {
    switch (message.type) {
      case 'window':
        this.showWindow(message.availability, message.modelLabel);
        break;
      case 'agent':
        this.showAgent(message.hosted);
        break;
      case 'show':
        this.showSession(message.session, message.draft);
        break;
      case 'latest':
        this.showLatest(message.view, message.page);
        break;
      case 'earlier':
        this.list?.showEarlier(message.before, message.page);
        break;
      case 'around':
        this.list?.showAround(message.place, message.page);
        break;
      case 'revealed':
        this.list?.reveal(message.id, message.page);
        break;
      case 'streamed':
        this.list?.showStreamed(message.item);
        break;
      case 'unreadable':
        this.unreadable = { tone: 'error', title: 'Can’t read this session', detail: message.reason };
        this.update();
        break;
      case 'context':
        this.box.chips.update(message.attachments, message.offer);
        this.box.planToggle.showChoice(message.plan);
        break;
      case 'draft':
        this.box.showDraft(message.text);
        break;
      case 'draft-images':
        this.box.showImages(message.images, message.preparing);
        break;
      case 'image':
        showImage(message.hash, message.base64);
        break;
      case 'sent':
        this.box.finishSending(message.stored);
        break;
      case 'commands':
        this.box.menu.show(message.commands);
        break;
      case 'mentions':
        this.box.mentions.show(message.typed, message.mentions, message.problem);
        break;
      case 'paths-found':
        knownPaths.learn(message.paths);
        break;
      case 'answer-failed':
        this.gateCard?.arm();
        break;
      case 'focus':
        this.box.focus();
        break;
    }
  }

  private showWindow(availability: Availability, modelLabel: string | undefined): void {
    this.availability = availability;
    this.modelLabel = modelLabel;
    this.showWelcome();
    this.update();
  }

  private showAgent(hosted: HostedView | undefined): void {
    const isOtherKind = !hosted !== !this.hosted;
    this.hosted = hosted;
    if (isOtherKind) this.showWelcome();
    this.box.agentButtons.update(this.view, hosted, this.modelLabel);
  }

  private showWelcome(): void {
    this.welcome.replaceChildren(...welcome(this.availability, (this.hosted ?? this.modelLabel) !== undefined));
  }

  private showSession(session: string | null, draft: string | undefined): void {
    this.list?.dispose();
    knownPaths.show(session);
    this.list = session === null ? undefined : new TranscriptList(session);
    if (this.list) this.welcome.after(this.list.element);
    this.view = this.unreadable = undefined;
    this.box.show(session, draft);
    this.update();
  }

  private showLatest(view: SessionView, page: TranscriptPage): void {
    const isNews = this.view && (this.view.status !== view.status || this.view.gate?.id !== view.gate?.id);
    if (isNews) this.liveRegion.textContent = announcement(view, page.items);
    if (isNews || this.view?.stagedFiles !== view.stagedFiles) knownPaths.askAgain();
    this.view = view;
    this.unreadable = undefined;
    this.list?.showLatest(withoutReason(page, view), view.status === 'running');
    this.update();
  }

  private update(): void {
    const { list, view, unreadable } = this;
    const { kind } = this.availability;
    const open = kind === 'ready' || kind === 'untrusted';
    const empty = !list || (view?.status === 'idle' && !view.tasks && !view.source && list.items.length === 0);
    this.root.dataset.availability = kind;
    this.root.dataset.status = view?.status ?? '';
    this.root.classList.toggle('of-agent', view?.agent !== undefined);
    this.root.classList.toggle('of-program', view?.source !== undefined);
    this.updateLabels();
    this.welcome.hidden = open && !empty;
    if (list) list.element.hidden = !this.welcome.hidden;
    this.trustBanner.update(kind === 'untrusted' ? restricted : undefined, true);
    // Beside a task's gate, other tasks may have been stopped or interrupted.
    const onlyAsks = view?.gate && (!view.gate.task || view.status === 'waiting');
    const notice = view && !onlyAsks ? statusNotice(view) : undefined;
    this.statusBanner.update(unreadable ?? notice, kind === 'ready' && view?.resumable === true);
    this.showGate(view?.gate);
    this.planPanel.update(view, kind === 'ready');
    this.backgroundBars.update(view);
    this.tasksBar.update(view);
    this.stagedBar.update(view);
    // A worker or a reviewer can only be steered.
    const takesMessages = !view?.source && (!view?.agent || view.status === 'running');
    this.box.element.hidden = (kind !== 'ready' && kind !== 'opening') || !takesMessages;
    this.box.update(view);
    this.box.agentButtons.update(view, this.hosted, this.modelLabel);
    this.usageLine.update(view);
  }

  private updateLabels(): void {
    const { availability, view } = this;
    const keepsNothing = availability.kind === 'ready' && availability.keepsNothing;
    this.memoryLabel.update(keepsNothing ? 'In memory: lost when this window closes or reloads' : undefined);
    this.demoLabel.update(view?.model?.provider === 'demo' ? 'Demo: a scripted model, not a real one' : undefined);
    this.sourceLabel.update(view?.source && `Read-only: saved by ${view.source}`);
    this.agentLabel.update(view?.agent);
  }

  private showGate(gate: GateView | undefined): void {
    if (gate?.id === this.gateCard?.gate.id) return;
    // Without a view, the page is moving to another session, and the question is open still.
    if (this.view && this.gateCard instanceof QuestionCard) this.box.append(this.gateCard.takeUnsent());
    this.gateCard?.dispose();
    const Card = gate?.kind === 'question' ? QuestionCard : GateCard;
    this.gateCard = gate && new Card(gate, () => this.followAnswer());
    if (this.gateCard) this.statusBanner.element.after(this.gateCard.element);
  }

  private followCarryOut(): void {
    this.box.planToggle.forget();
    this.followAnswer();
  }

  /** The card's controls are about to go, and would take the focus with them. */
  private followAnswer(): void {
    this.box.focus();
    this.list?.goToEnd();
  }

  /** The editor's own commands give the focus to the page as a whole. A click or a Tab has chosen its place by now. */
  private onFocus(): void {
    post({ type: 'focused' });
    setTimeout(() => {
      if (document.hasFocus() && document.activeElement === this.root && !this.root.matches(':active'))
        this.box.focus();
    });
  }

  private onKey(event: KeyboardEvent): void {
    if (event.key !== 'Escape' || event.isComposing || this.view?.status !== 'running') return;
    post({ type: 'act', action: 'stop' });
  }
}

/** While the banner says why the run ended, the last row need not say the same just above it. */
function withoutReason(page: TranscriptPage, { reason }: SessionView): TranscriptPage {
  const last = page.items.at(-1);
  return last?.kind === 'notice' && last.text === reason ? { ...page, items: page.items.slice(0, -1) } : page;
}

/** What the page says in place of a conversation. */
function welcome(availability: Availability, isSetUp: boolean): HTMLElement[] {
  switch (availability.kind) {
    case 'opening':
      return [icon('loading'), element('p', {}, 'Opening this folder’s sessions…')];
    case 'no-folder':
      return [
        ...welcomeMessage(
          'folder-opened',
          'Open a folder',
          'The agent works on a folder, and its sessions are kept for it.',
        ),
        button('primary', act('open-folder'), 'Open Folder'),
      ];
    case 'unavailable':
      return [
        ...welcomeMessage('error', 'Can’t open the history', availability.reason),
        button('primary', act('check-store'), 'Check Store'),
        button('secondary', act('choose-store'), 'Choose Store'),
      ];
    case 'untrusted':
      return welcomeMessage('shield', 'History only', 'Choose a session to read it.');
    case 'ready':
      return [
        ...welcomeMessage(
          'comment-discussion',
          'What should change?',
          'The agent’s edits are staged. Your files stay as they are until you review and flush them.',
        ),
        ...(isSetUp ? [] : firstChoices()),
        button('secondary', act('try-demo'), 'Try the Demo'),
        button('link', act('getting-started'), 'Getting Started'),
      ];
  }
}

function firstChoices(): HTMLElement[] {
  return [
    element('p', { class: 'plain-text' }, 'Use Claude Code, Codex, Gemini CLI or opencode here, or any model.'),
    button('primary', act('choose-agent'), 'Choose Agent'),
    button('secondary', act('choose-model'), 'Choose Model'),
  ];
}

function welcomeMessage(codicon: string, title: string, text: string): HTMLElement[] {
  return [icon(codicon), element('h2', {}, title), element('p', { class: 'plain-text' }, text)];
}
