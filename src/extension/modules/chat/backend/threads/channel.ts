import type { MessagePort, Worker } from 'node:worker_threads';
import { GreenroomError, messageOf, type ErrorCode } from '../model/errors';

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
export class Channel<Remote extends object> {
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
    this.port.postMessage(message);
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
