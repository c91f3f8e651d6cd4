import type { Launch } from '../../vfs/commands/launch';

export type { Launch };

/** What a person wants to run on a session's staged files. */
export interface TerminalRequest {
  /** A program and its arguments. No shell reads them. */
  readonly argv: readonly string[];
  /** The workspace path of the folder to start in; by default, the first root. */
  readonly folder?: string;
}

/** A tree of staged files that is held for a person's program. The host starts the program. */
export interface TerminalView {
  readonly id: string;
  readonly way: 'mirror' | 'overlay';
  readonly launch: Launch;
  /** Each name that the program knows a folder by, with that folder's real name. */
  readonly aliases: readonly (readonly [alias: string, real: string])[];
}

/** What came of a terminal's work since the host last asked. */
export interface Collected {
  /** The workspace paths at which a change was staged. */
  readonly staged: readonly string[];
  /** A sentence for each thing that could not be staged. */
  readonly notes: readonly string[];
  /** The paths that the agent or a review has changed since, so that the terminal shows an older version. */
  readonly outdated: readonly string[];
}

/**
 * People's own programs on a session's staged files. A terminal keeps the files that it was opened with, since they
 * cannot be swapped under a running program; its changes are merged into whatever is staged by now.
 */
export interface Terminals {
  /** From now until `close`, the program's changes are also staged every few seconds, so a crash loses few. */
  open(session: string, request: TerminalRequest): Promise<TerminalView>;
  /** Stages what has changed in the terminal, and tells the agent. */
  collect(terminal: string): Promise<Collected>;
  /** Collects a last time, and lets go of the tree. Call it once the program has ended. */
  close(terminal: string): Promise<Collected>;
}
