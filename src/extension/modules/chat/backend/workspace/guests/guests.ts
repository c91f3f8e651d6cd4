import type { GuestToolName, ToolTraits } from '../../../../../../shared/tools';
import type { SecretAccess } from '../../vfs/secrets';

/**
 * The use cases of a guest: an agent that is not ours, and works on a session through our tools. It can read and stage,
 * and has no way to accept, flush, approve or run a command.
 */
export interface Guests {
  /** The tools on offer, under the names, schemas and guards that our own agent has. */
  tools(): Promise<GuestTool[]>;
  /** Starts a session for a guest. Its title is the guest's name unless one is given. */
  open(guest: string, title?: string): Promise<string>;
  /** The session that a guest of this name was last working in, unless that work is over. */
  find(guest: string): Promise<string | undefined>;
  /**
   * Makes a call, and stores its change with its record. What the guest got wrong gives a `failed` result. Rejects, and
   * stores nothing, if the session is gone (`not-found`), running or paused in a run (`busy`), or a worker's (`refused`).
   */
  call(session: string, call: GuestCall): Promise<GuestResult>;
  /** Makes the call with this ticket reject and store nothing, unless it is stored already. */
  cancel(ticket: string): Promise<void>;
}

/** A tool that a guest can call. */
export interface GuestTool {
  readonly name: GuestToolName;
  readonly description: string;
  /** A JSON Schema of an object. */
  readonly inputSchema: object;
  readonly effect: ToolTraits['effect'];
}

/** A guest's use of a tool. */
export interface GuestCall {
  /** The name under which the call is shown. */
  readonly guest: string;
  readonly tool: string;
  /** Checked against the tool's schema. A path may be absolute. */
  readonly input: unknown;
  /** Lets the tool read likely secrets. Only the user's own settings may set it. */
  readonly allowSecretFiles?: SecretAccess;
  /** Any unique text, by which the call can be cancelled. */
  readonly ticket?: string;
}

/** What a guest is told. */
export interface GuestResult {
  readonly output: string;
  readonly failed: boolean;
  /** The workspace paths at which the call staged a change. */
  readonly changed: readonly string[];
  /** What the user did since the guest's last result, such as rejecting a change and why. Each is given once. */
  readonly notes: readonly string[];
}
