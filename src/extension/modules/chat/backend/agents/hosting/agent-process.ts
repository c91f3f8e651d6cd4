/* A hosted agent's process: its messages, its end, and one sentence for each way in which it can fail. */
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import spawn from 'cross-spawn';
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { shortened } from '../../../../../../shared/wording';
import { findProgram } from '../../system/programs';
import type { Launch } from '../../system/run-process';
import { isRunning, startWatchdog, type Watchdog } from '../../system/watchdog';
import { KeyMask } from './key-mask';
import type { AgentProgram } from './known-agents';

const QUOTED_CHARACTERS = 300;
const STDERR_CHARACTERS = 8000;
/** Agents print a banner or a log line now and then. This many in a row are no such thing. */
const MOST_STRAY_LINES = 1000;
/** How long to go on reading after an exit, since a process that it started may hold the pipes open. */
const DRAIN_MS = 300;

/** `program` with the absolute name of its file. A relative one starts at `folder`. Throws if there is no such program. */
export function installed(program: AgentProgram, folder = '.'): AgentProgram {
  const [name = '', ...args] = program.command;
  const file = findProgram(name, process.env, folder);
  if (file !== undefined) return { ...program, command: [file, ...args] };
  const advice = program.install ? `Install it with \`${program.install}\`.` : "Check the agent's command.";
  throw new GreenroomError('not-found', `${program.title} is not installed: there is no program ${name}. ${advice}`);
}

/** An agent's words, on one line of a sentence of ours. */
export function quoted(text: string): string {
  return `“${shortened(
    stripVTControlCharacters(text)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
    QUOTED_CHARACTERS,
  )}”`;
}

/** A program that speaks JSON-RPC, one message to a line. All that it started ends with it, or with this process. */
export class AgentProcess {
  readonly stream: Stream;
  /** Rejects, with a sentence for the user, once the process is of no more use. */
  readonly failure: Promise<never>;
  /** When it last sent a message. */
  heardAt = performance.now();
  /** The first of the lines since then that were no message, and how many there were. */
  stray?: { readonly first: string; count: number };
  private readonly keys: KeyMask;
  private stderr = '';
  private fail: (error: GreenroomError) => void = () => undefined;

  private constructor(
    private readonly title: string,
    private readonly child: ChildProcess,
    private readonly watchdog: Watchdog,
    env: NodeJS.ProcessEnv,
  ) {
    this.keys = new KeyMask(env);
    this.failure = new Promise((_, reject) => (this.fail = reject));
    this.failure.catch(() => undefined);
    // A write fails only once the process has gone, which its exit reports.
    child.stdin?.on('error', () => undefined);
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_CHARACTERS);
    });
    child.on('error', (error) => this.fail(cannotStart(title, error)));
    child.once('exit', (code, signal) => void this.reportExit(signal ?? `exit code ${code}`));
    this.stream = {
      readable: new ReadableStream({ start: (messages) => this.read((message) => messages.enqueue(message)) }),
      writable: new WritableStream({ write: (message) => void child.stdin?.write(`${JSON.stringify(message)}\n`) }),
    };
  }

  static async start(title: string, launch: Launch, inherited: NodeJS.ProcessEnv): Promise<AgentProcess> {
    const watchdog = await startWatchdog();
    const env = { ...inherited, ...launch.env, ...watchdog.env };
    try {
      const detached = process.platform !== 'win32';
      const child = spawn(launch.file, launch.args, { cwd: launch.cwd, env, detached, windowsHide: true });
      watchdog.watch(child, 'group');
      return new AgentProcess(title, child, watchdog, env);
    } catch (error) {
      await watchdog.end();
      throw cannotStart(title, error);
    }
  }

  /** The failure of an agent that printed something other than the protocol. */
  garbled(): GreenroomError {
    return new GreenroomError(
      'model',
      `${this.title} printed ${quoted(this.keys.masked(this.stray?.first ?? ''))}, which is not the Agent Client Protocol. ` +
        'Check that its command starts it in that mode.',
    );
  }

  /** Ends it with all that it started. With `isGentle`, it first gets a moment to save its session and exit. */
  async end(isGentle: boolean): Promise<void> {
    if (isGentle && isRunning(this.child)) {
      this.child.stdin?.end();
      const signal = AbortSignal.timeout(limits.agentSeconds.end * 1000);
      await once(this.child, 'exit', { signal }).catch(() => undefined);
    }
    await this.watchdog.end();
    for (const pipe of this.child.stdio) pipe?.destroy();
  }

  /** The SDK's own reader would answer each stray line with an error, and tell nobody of it. */
  private read(deliver: (message: AnyMessage) => void): void {
    let rest = '';
    this.child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      const lines = text.split('\n');
      lines[0] = rest + (lines[0] ?? '');
      rest = lines.pop() ?? '';
      for (const line of lines.filter((each) => each.trim() !== '')) {
        const message = this.parse(line);
        if (message) [this.heardAt, this.stray] = [performance.now(), undefined];
        else (this.stray ??= { first: line, count: 0 }).count++;
        if (message && this.child.stdout?.destroyed === false) this.keys.pass(message).forEach(deliver);
      }
      const isEndless = rest.length > limits.agentCharacters.message;
      if (!isEndless && (this.stray?.count ?? 0) < MOST_STRAY_LINES) return;
      this.stray ??= { first: rest.slice(0, STDERR_CHARACTERS), count: 1 };
      this.child.stdout?.destroy();
      this.fail(this.garbled());
    });
  }

  private parse(line: string): AnyMessage | undefined {
    try {
      const message: unknown = JSON.parse(line, (_, value: unknown) =>
        typeof value === 'string' ? this.keys.masked(value) : value,
      );
      return typeof message === 'object' && message && 'jsonrpc' in message ? (message as AnyMessage) : undefined;
    } catch {
      return undefined;
    }
  }

  private async reportExit(how: string): Promise<void> {
    await Promise.race([once(this.child, 'close').catch(() => undefined), sleep(DRAIN_MS)]);
    const lines = this.keys
      .masked(this.stderr)
      .split('\n')
      .filter((line) => line.trim() !== '');
    // A stack trace ends with its least telling lines.
    const said = lines.findLast((line) => /error\b/i.test(line) && !/^\s+at /.test(line)) ?? lines.at(-1);
    if (said === undefined && this.stray) {
      this.fail(this.garbled());
      return;
    }
    const words = said === undefined ? '' : `, saying ${quoted(said)}`;
    this.fail(
      new GreenroomError('model', `${this.title} ended unexpectedly (${how})${words}. Resume to start it again.`),
    );
  }
}

function cannotStart(title: string, cause: unknown): GreenroomError {
  return new GreenroomError('io', `Can't start ${title}: ${messageOf(cause)}. Check the agent's command.`, { cause });
}
