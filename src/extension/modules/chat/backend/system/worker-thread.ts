import { extname, join } from 'node:path';
import { MessageChannel, parentPort, SHARE_ENV, Worker, type MessagePort } from 'node:worker_threads';
import { GreenroomError, messageOf, type ErrorCode } from '../../../../../shared/errors';
import { suspensionMemory } from './suspension';

/** A running worker thread. */
export interface WorkerThread<Remote> {
  readonly remote: Remote;
  stop(): Promise<void>;
}

/** By their modules' names. A launcher and its bundle each have a copy of this module, so they meet in a global. */
const earlyWorkers = ((globalThis as Record<symbol, Map<string, Worker> | undefined>)[
  Symbol.for('greenroom.earlyWorkers')
] ??= new Map<string, Worker>());

/** Starts the worker that the next `startThread` of this `name` takes over. If none comes, it ends with this thread. */
export function startThreadEarly(folder: string, name: string): void {
  // The bundle that would make this has yet to load.
  suspensionMemory();
  const worker = newWorker(folder, name);
  // `startThread` then starts another, and reports how that fails.
  const forget = (): unknown => earlyWorkers.delete(name);
  earlyWorkers.set(name, worker.on('error', forget).on('exit', forget));
  worker.unref();
}

function newWorker(folder: string, name: string): Worker {
  // In a worker's own copy of the environment, case matters even on Windows, whose `Path` would then not be `PATH`.
  const env = process.platform === 'win32' ? SHARE_ENV : undefined;
  return new Worker(join(folder, name + extname(__filename)), { env });
}

/**
 * Starts the module `name` in `folder` as a worker that can call `local`. Callers pass their `__dirname`: a worker's
 * module lies beside its starter, in the source as in the bundle. An idle worker does not keep the process alive.
 */
export function startThread<Remote extends object>(folder: string, name: string, local: object): WorkerThread<Remote> {
  const worker = earlyWorkers.get(name) ?? newWorker(folder, name);
  earlyWorkers.delete(name);
  const channel = new Channel<Remote>(worker, local, (busy) => (busy ? worker.ref() : worker.unref()));
  const died = (cause: string): void =>
    channel.close(new GreenroomError('io', `Greenroom's ${name} stopped (${cause}). Saved work is safe; restart.`));
  worker.on('error', (error) => died(messageOf(error)));
  worker.on('exit', (code) => died(`exit code ${code}`));
  worker.unref();
  return {
    remote: channel.remote,
    async stop() {
      channel.close(new GreenroomError('invalid', 'This was closed. Open it again to use it.'));
      await worker.terminate();
    },
  };
}

/** Serves `local` from inside a worker, and returns the object that its starter serves. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller names the other side's type
export function serveThread<Remote extends object>(local: object): Remote {
  if (!parentPort) throw new Error('This module runs only as a worker thread.');
  return new Channel<Remote>(parentPort, local).remote;
}

const handedOver = new WeakMap<object, readonly Uint8Array[]>();

/** Has the memory of `parts` move to the other thread, uncopied, when `value` is an argument or a result. Nothing else may use it. */
export function handOver<Value extends object>(value: Value, parts: readonly Uint8Array[]): Value {
  handedOver.set(value, parts);
  return value;
}

/** Frees memory that was handed over, now. The collector lets tens of megabytes pile up first. */
export function free(parts: readonly Uint8Array[]): void {
  if (parts.length === 0) return;
  // A message to a closed port is dropped, with all that it has taken over.
  const { port1 } = new MessageChannel();
  port1.close();
  port1.postMessage(undefined, buffersOf(parts));
}

function buffersOf(parts: readonly Uint8Array[]): ArrayBuffer[] {
  return parts.map(({ buffer }) => buffer as ArrayBuffer);
}

interface Failure {
  readonly message: string;
  readonly code?: ErrorCode;
  readonly stack?: string;
}

type Message =
  | { readonly kind: 'call'; readonly id: number; readonly path: readonly string[]; readonly args: unknown[] }
  | { readonly kind: 'return'; readonly id: number; readonly value: unknown }
  | { readonly kind: 'throw'; readonly id: number; readonly failure: Failure };

/**
 * Calls between two threads, in both directions. Every method of `Remote` must be asynchronous and pass plain data.
 * A `GreenroomError` keeps its code on the way, and no call is left waiting on a thread that has died.
 */
class Channel<Remote extends object> {
  /** The object that the other thread serves. */
  readonly remote = this.proxy([]) as Remote;
  private readonly waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  private lastId = 0;
  private closedBy?: Error;

  /** `onBusy` hears when the first call starts waiting and when the last one ends. */
  constructor(
    private readonly port: Worker | MessagePort,
    private readonly local: object,
    private readonly onBusy?: (busy: boolean) => void,
  ) {
    port.on('message', (message: Message) => void this.receive(message));
  }

  /** Fails every waiting call, and every later one, with `reason`. */
  close(reason: Error): void {
    this.closedBy ??= reason;
    for (const id of [...this.waiting.keys()]) this.take(id)?.reject(this.closedBy);
  }

  private proxy(path: readonly string[]): object {
    return new Proxy(() => undefined, {
      // Without the exception for `then`, awaiting the proxy would call the other thread.
      get: (_target, key) => (typeof key === 'string' && key !== 'then' ? this.proxy([...path, key]) : undefined),
      apply: (_target, _this, args: unknown[]) => this.call(path, args),
    });
  }

  private call(path: readonly string[], args: unknown[]): Promise<unknown> {
    if (this.closedBy) return Promise.reject(this.closedBy);
    return new Promise((resolve, reject) => {
      const id = ++this.lastId;
      this.send({ kind: 'call', id, path, args });
      this.waiting.set(id, { resolve, reject });
      if (this.waiting.size === 1) this.onBusy?.(true);
    });
  }

  private take(id: number): ReturnType<typeof this.waiting.get> {
    const call = this.waiting.get(id);
    if (this.waiting.delete(id) && this.waiting.size === 0) this.onBusy?.(false);
    return call;
  }

  private async receive(message: Message): Promise<void> {
    switch (message.kind) {
      case 'return':
        return this.take(message.id)?.resolve(message.value);
      case 'throw':
        return this.take(message.id)?.reject(errorOf(message.failure));
      case 'call':
        try {
          this.send({ kind: 'return', id: message.id, value: await invoke(this.local, message.path, message.args) });
        } catch (error) {
          this.send({ kind: 'throw', id: message.id, failure: failureOf(error) });
        }
    }
  }

  private send(message: Message): void {
    const values = message.kind === 'call' ? message.args : message.kind === 'return' ? [message.value] : [];
    const parts = values.flatMap((value) => handedOver.get(value as object) ?? []);
    this.port.postMessage(message, buffersOf(parts));
  }
}

function invoke(root: object, path: readonly string[], args: unknown[]): unknown {
  const follow = (keys: readonly string[]): unknown =>
    keys.reduce<unknown>((value, key) => Reflect.get(Object(value), key), root);
  const member = follow(path);
  if (typeof member !== 'function') throw new TypeError(`${path.join('.')} is not served by the other thread.`);
  return Reflect.apply(member, follow(path.slice(0, -1)), args);
}

function failureOf(error: unknown): Failure {
  return {
    message: messageOf(error),
    code: error instanceof GreenroomError ? error.code : undefined,
    stack: error instanceof Error ? error.stack : undefined,
  };
}

function errorOf({ message, code, stack }: Failure): Error {
  return Object.assign(code ? new GreenroomError(code, message) : new Error(message), { stack });
}
