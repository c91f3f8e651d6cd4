/* A conversation in a terminal. The person can type at any time: between turns that starts one, and during one it steers. */
import os from 'node:os';
import {
  Queue,
  splitWords,
  type HostedView,
  type ModelChoice,
  type Prompt,
  type RunOptions,
  type RunOutcome,
  type Workspace,
} from '../../extension/modules/chat/backend';
import { agentCommands } from '../../shared/agents';
import { GreenroomError } from '../../shared/errors';
import { carryOutPrompt, isPlanReady } from '../../shared/plan';
import { counted } from '../../shared/wording';
import { agentInWords, hostedIn } from '../agent-options';
import { attachedBy } from '../attach';
import { listAgents } from '../commands/agents';
import { LineEditor, type LineListener } from '../input/line-editor';
import { shellCommand, wrongUsage, type Invocation } from '../invocation';
import { isDumbTerminal } from '../printer';
import { walkReview } from '../review/walk';
import { printSteps } from '../views/next-steps';
import { modeInWords } from '../views/session';
import {
  completionsOf,
  isSlashName,
  parseSlash,
  printHelp,
  printModes,
  slashCommands,
  type PromptCommand,
  type SlashName,
} from './slash-commands';
import { printStanding, Turn } from './turn';

/** How a chat begins. */
export interface ChatSetup {
  readonly workspace: Workspace;
  readonly options: RunOptions;
  /** The options for another agent, in a session with this `last` model. */
  readonly optionsWith: (agent: string, last: ModelChoice | undefined) => Promise<RunOptions>;
  /** Without one, the first message creates it. */
  readonly session: string | undefined;
  readonly isPlanning: boolean;
  /** The person's earlier messages, oldest first. */
  readonly history: readonly string[];
  /** Carries out a command of the CLI on a session. */
  readonly runCommand: (session: string, words: readonly string[]) => Promise<void>;
  readonly onTurnEnded: (outcome: RunOutcome) => Promise<void>;
}

export class Chat implements LineListener {
  private readonly editor: LineEditor;
  /** Lines and the ends of turns are dealt with one at a time, so that none finds a turn half started or half ended. */
  private readonly queue = new Queue();
  private session: string | undefined;
  private isPlanning: boolean;
  private turn: Turn | undefined;
  private turnSettled: Promise<void> = Promise.resolve();
  private attached: string[] = [];
  private commands: readonly PromptCommand[] = [];
  private options: RunOptions;
  private isLeaving = false;
  private onLeaving: (() => void) | undefined;

  constructor(
    private readonly cli: Invocation,
    private readonly setup: ChatSetup,
  ) {
    this.session = setup.session;
    this.options = setup.options;
    this.isPlanning = setup.isPlanning;
    this.editor = new LineEditor(cli.environment.stdin, cli.environment.stdout, this, setup.history);
  }

  /** Talks until the person leaves, starting with the files to `attach` and a first `line`. */
  async run(attach: readonly string[], line: string | undefined): Promise<void> {
    const { cli } = this;
    cli.useEditor(this.editor, ([name = '', ...rest]) =>
      isSlashName(name) ? shellCommand([`/${name}`, ...rest]) : undefined,
    );
    // A second Ctrl+C ends the process at once.
    process.on('exit', this.close);
    try {
      const leaving = new Promise<void>((resolve) => (this.onLeaving = resolve));
      await this.enqueue(() => this.begin(attach, line));
      await leaving;
      await this.queue.idle();
      if (this.turn && !this.turn.isStopping) await this.turn.interrupt();
      await this.turnSettled;
    } finally {
      this.close();
    }
    // The failure of one line or turn was shown then, and is not the chat's.
    cli.finish(undefined);
  }

  onLine(line: string): void {
    if (line.trim() === '' || this.isLeaving) return;
    if (!isDumbTerminal()) this.cli.out.paragraph(line.trimEnd().replace(/^/gm, '> '), 'bold');
    void this.enqueue(() => this.take(line));
  }

  onInterrupt(): void {
    if (this.turn) void this.turn.interrupt();
    else if (this.cli.onInterrupt) this.cli.onInterrupt();
    else if (this.editor.take() === '') this.onEnd();
  }

  onEnd(): void {
    this.isLeaving = true;
    this.onLeaving?.();
  }

  hint(typed: string): string {
    const completions = this.completions(typed);
    if (completions.length > 0) return completions.join('  ');
    const { turn, attached } = this;
    const parts = [
      turn && (turn.isStopping ? 'Stopping…' : 'Working… Type to steer. Ctrl+C stops.'),
      this.isPlanning && 'Plan mode.',
      attached.length > 0 && `${counted(attached.length, 'file')} attached.`,
    ];
    return parts.filter(Boolean).join(' ');
  }

  /** The agent's gate can wait while the person looks at the changes. Without a turn, it is a command that asks. */
  isAside(line: string): boolean {
    return this.turn !== undefined && isSlashName(parseSlash(line)?.name ?? '');
  }

  completions(typed: string): readonly string[] {
    return completionsOf(typed, this.commands);
  }

  private readonly close = (): void => {
    const { cli, session } = this;
    process.off('exit', this.close);
    // What was typed and never sent stays on the screen.
    if (this.editor.text !== '') cli.out.paragraph(`Not sent: ${this.editor.text}`, 'dim');
    cli.out.endLine();
    this.editor.close();
    cli.useEditor(undefined);
    if (session !== undefined)
      printSteps(cli.out, [[cli.commandOn(session, 'chat'), 'come back to this conversation']]);
  };

  private enqueue(work: () => Promise<void>): Promise<void> {
    return this.queue.add(async () => {
      await work().catch((error: unknown) => this.cli.fail(error));
      this.editor.refresh();
    });
  }

  private async begin(attach: readonly string[], line: string | undefined): Promise<void> {
    const { workspace } = this.setup;
    const { session } = this;
    await this.readCommands();
    if (attach.length > 0) await this.attach(attach);
    if (line !== undefined) this.onLine(line);
    else if (session === undefined) return;
    else if ((await workspace.sessions.get(session)).status === 'waiting') this.startTurn(session, undefined);
    else await printStanding(this.cli, workspace, session);
  }

  private async take(line: string): Promise<void> {
    const slash = parseSlash(line);
    if (slash && isSlashName(slash.name)) return this.obey(slash.name, slash.rest);
    if (slash) {
      await this.readCommands();
      // An agent names its commands only once it has run, so until then any may be one of them.
      const mayBeAgents = hostedIn(this.options) !== undefined && !(await this.hosted());
      if (!mayBeAgents && !this.commands.some(({ name }) => name.toLowerCase() === slash.name.toLowerCase())) {
        throw wrongUsage(
          `There is no /${slash.name}; /help lists what there is. To send that as a message, type a space before it.`,
        );
      }
    }
    return this.say(line.trimEnd());
  }

  private async obey(name: SlashName, rest: string): Promise<void> {
    const { cli, setup } = this;
    const command = slashCommands[name];
    // What is typed in place is only text, so an attachment would miss the answer that it was meant for.
    if (this.editor.isAsking && (name === 'attach' || !('duringRun' in command))) {
      throw new GreenroomError(
        'busy',
        `/${name} can't be used while a question waits. Press Enter to leave that for later.`,
      );
    }
    if (this.turn && !('duringRun' in command)) {
      throw new GreenroomError('busy', `/${name} can't be used while the agent works. Wait, or stop it with Ctrl+C.`);
    }
    if (rest !== '' && !('takes' in command)) throw wrongUsage(`/${name} takes nothing after it.`);
    switch (name) {
      case 'help':
        await this.readCommands();
        printHelp(cli.out, this.commands);
        return;
      case 'exit':
        this.onEnd();
        return;
      case 'new':
        if (this.session !== undefined)
          cli.out.line(`To come back to that one: ${cli.commandOn(this.session, 'chat')}`);
        cli.out.line('Your next message starts a new session.');
        this.session = undefined;
        return;
      case 'agent':
        return this.chooseAgent(rest);
      case 'mode':
        return this.chooseMode(rest);
      case 'attach':
        return this.attach(splitWords(rest).map((file) => file.replace(/^~(?=[\\/])/, () => os.homedir())));
      case 'plan':
        if (!this.isPlanning) await this.requireNoTasks();
        this.isPlanning = rest !== '' || !this.isPlanning;
        if (rest !== '') return this.say(rest);
        cli.out.line(this.isPlanning ? 'Plan mode is on: the agent stages nothing.' : 'Plan mode is off.');
        return;
      case 'go':
        if (this.session === undefined || !isPlanReady(await setup.workspace.sessions.get(this.session))) {
          throw wrongUsage('There is no finished plan. Ask for one with /plan TEXT.');
        }
        this.isPlanning = false;
        return this.say(carryOutPrompt);
      case 'resume':
        if (!(await setup.workspace.sessions.get(this.requireSession())).resumable) {
          throw wrongUsage('There is no run to continue. Send a message.');
        }
        this.startTurn(this.requireSession(), undefined);
        return;
      case 'review':
        return this.review(splitWords(rest));
      default:
        return setup.runCommand(this.requireSession(), [name, ...splitWords(rest)]);
    }
  }

  /** Comments that are sent from the review go to the chat's agent, with the chat's options. */
  private async review(words: readonly string[]): Promise<void> {
    const { workspace, runCommand } = this.setup;
    const session = this.requireSession();
    const paths = words.filter((word) => word !== '--since-review');
    if (paths.some((word) => word.startsWith('-'))) throw wrongUsage('/review takes only paths and --since-review.');
    await walkReview(
      this.cli,
      {
        workspace,
        session,
        runOptions: () => Promise.resolve(this.options),
        runCommand: (command) => runCommand(session, command),
      },
      { paths, sinceReview: paths.length < words.length },
    );
    await printStanding(this.cli, workspace, session);
  }

  /** What the agent of the next turn has offered, if it is a hosted one and has run in this session. */
  private async hosted(): Promise<HostedView | undefined> {
    const view = this.session === undefined ? undefined : await this.setup.workspace.sessions.get(this.session);
    return view?.hosted?.name === hostedIn(this.options) ? view?.hosted : undefined;
  }

  private async readCommands(): Promise<void> {
    const templates = await this.setup.workspace.project.templates();
    this.commands = [...templates, ...agentCommands(await this.hosted(), templates)];
  }

  private async chooseAgent(name: string): Promise<void> {
    const { cli, session, setup } = this;
    if (name === '') {
      await listAgents(cli, this.options.agent?.name ?? '', 'in use');
      return;
    }
    const last = session === undefined ? undefined : (await setup.workspace.sessions.get(session)).model;
    const options = await setup.optionsWith(name, last);
    await setup.workspace.runs.check(options);
    this.options = options;
    await this.readCommands();
    cli.out.line(`Your next message goes to ${agentInWords(options)}.`);
  }

  private async chooseMode(id: string): Promise<void> {
    const hosted = await this.hosted();
    if (!hosted?.modes.length) {
      throw wrongUsage('There is no mode to choose. A hosted agent names its modes in its first turn.');
    }
    if (id === '') {
      printModes(this.cli.out, hosted);
      return;
    }
    await this.setup.workspace.agents.setMode(this.requireSession(), id);
    // A mode from the command line would come back at the next turn.
    this.options = { ...this.options, agentMode: undefined };
    this.cli.out.line(`${hosted.title} goes on${modeInWords({ ...hosted, mode: id })}.`);
  }

  /** Plan mode can't start then. Left on, it would refuse every later message too, even the answer to a worker's question. */
  private async requireNoTasks(): Promise<void> {
    if (this.session === undefined || (await this.setup.workspace.sessions.get(this.session)).tasks !== 'open') return;
    throw new GreenroomError(
      'refused',
      "Can't plan while tasks are open. Let them finish with /resume, or call them off.",
    );
  }

  private requireSession(): string {
    if (this.session === undefined) throw wrongUsage('This session has not begun. Send a message first.');
    return this.session;
  }

  /** A file that can't be sent is refused now, before a message is written for it. */
  private async attach(files: readonly string[]): Promise<void> {
    const attach = files.length === 0 ? [] : [...new Set([...this.attached, ...files])];
    const prompt = { text: 'Attached', ...(await attachedBy(this.cli, { attach })) };
    await this.setup.workspace.runs.check(this.options, prompt, this.session);
    this.attached = attach;
    this.cli.out.line(attach.length > 0 ? `With your next message: ${attach.join(', ')}` : 'Nothing is attached.');
  }

  private async say(text: string): Promise<void> {
    const prompt = { text, ...(await attachedBy(this.cli, { attach: this.attached })) };
    if (this.turn) this.turn.steer(prompt);
    else await this.send(prompt);
    this.attached = [];
  }

  private async send(message: Prompt): Promise<void> {
    const { runs, sessions } = this.setup.workspace;
    const { options } = this;
    const prompt = { ...message, plan: this.isPlanning ? true : undefined };
    if (this.session === undefined) {
      // An empty session would become the one that other commands default to, so mistakes are found first.
      await runs.check(options, prompt);
      this.session = await sessions.create();
    } else if (await runs.steer(this.session, prompt, options)) {
      this.cli.out.line('This session is running elsewhere. The agent reads your message at its next step.');
      return;
    }
    this.startTurn(this.session, prompt);
  }

  private startTurn(session: string, prompt: Prompt | undefined): void {
    const turn = new Turn(this.cli, this.setup.workspace, session, this.options, prompt);
    this.turn = turn;
    const settle = (): Promise<void> => this.enqueue(() => this.endTurn(session, turn));
    this.turnSettled = turn.ended.then(settle, settle);
  }

  /** What was said too late for a turn that completed starts the next. After any other end, the person decides again. */
  private async endTurn(session: string, turn: Turn): Promise<void> {
    this.turn = undefined;
    const { unsent } = turn;
    const late = {
      text: unsent.map(({ text }) => text).join('\n\n'),
      attachments: unsent.flatMap(({ attachments = [] }) => attachments),
      files: unsent.flatMap(({ files = [] }) => files),
    };
    let isSent = unsent.length === 0;
    try {
      const outcome = await turn.ended;
      await this.setup.onTurnEnded(outcome);
      if (this.isLeaving) return;
      await this.readCommands();
      if (isSent || outcome.status !== 'completed' || turn.isStopping) {
        await printStanding(this.cli, this.setup.workspace, session);
        return;
      }
      await this.send(late);
      isSent = true;
    } finally {
      if (!isSent) this.cli.warn(['The agent has not got what you said last. Press Up to send it again.']);
    }
  }
}
