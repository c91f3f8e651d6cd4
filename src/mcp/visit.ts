import { randomUUID } from 'node:crypto';
import {
  GreenroomError,
  hasCode,
  type GuestCall,
  type GuestResult,
  type Guests,
} from '../extension/modules/chat/backend';

const DELETED =
  'The user deleted your session, and what you had staged went with it. The call was not made. ' +
  'Your next call starts a new session; read files again before you change them.';

/** What the user chose when setting up the server. */
export interface ServerOptions {
  /** Without it, the client's last session is carried on, or a new one is started. */
  readonly session?: string;
  readonly allowSecretFiles?: boolean | readonly string[];
}

/** One client's calls, on a session that is chosen at the first of them. */
export class ClientSession {
  private session?: Promise<string>;

  constructor(
    private readonly guests: Guests,
    private readonly options: ServerOptions,
  ) {}

  async call(call: Pick<GuestCall, 'guest' | 'tool' | 'input'>, signal: AbortSignal): Promise<GuestResult> {
    const chosen = (this.session ??= this.choose(call.guest));
    const ticket = randomUUID();
    signal.addEventListener('abort', () => void this.guests.cancel(ticket));
    const session = await chosen.catch((error: unknown) => {
      this.forget(chosen);
      throw error;
    });
    signal.throwIfAborted();
    try {
      return await this.guests.call(session, { ...call, ticket, allowSecretFiles: this.options.allowSecretFiles });
    } catch (error) {
      if (!hasCode(error, 'not-found') || this.options.session !== undefined) throw error;
      this.forget(chosen);
      throw new GreenroomError('not-found', DELETED, { cause: error });
    }
  }

  private async choose(guest: string): Promise<string> {
    return this.options.session ?? (await this.guests.find(guest)) ?? this.guests.open(guest);
  }

  /** A parallel call may have chosen anew already. */
  private forget(chosen: Promise<string>): void {
    if (this.session === chosen) this.session = undefined;
  }
}
