import type { Launch } from '../system/run-process';

export type { Launch };

/** What a person wants to run on a session's staged files. */
export type TerminalRequest = {
  /** The workspace path of the folder to start in; by default, the first root. */
  readonly folder?: string;
} & (
  | /** A program and its arguments. No shell reads them. */ { readonly argv: readonly string[] }
  | /** Their shell, whose prompt will say that it is on the staged files. */ { readonly shell: string }
);

/** A session's tree, held for a person's program. The host starts the program. */
export interface TerminalView {
  readonly id: string;
  /** The tree is shown at the real paths, by a bubblewrap whose child the program is. */
  readonly isMounted: boolean;
  readonly launch: Launch;
  /** Each name that the program knows a folder by, with that folder's real name. */
  readonly aliases: readonly (readonly [alias: string, real: string])[];
}

/** What came of a terminal's work since the host last asked. */
export interface TerminalChanges {
  /** The workspace paths at which a change was staged. */
  readonly staged: readonly string[];
  /** A sentence on each thing that was not staged, or that lost work. */
  readonly notes: readonly string[];
}

/** People's own programs, in the same tree as the agent's commands. */
export interface Terminals {
  /** From now until `close`, the program's changes are staged as they come, and it sees the session's and the user's. */
  open(session: string, request: TerminalRequest): Promise<TerminalView>;
  /** Stages what has changed in the terminal, and tells the agent. */
  collect(terminal: string): Promise<TerminalChanges>;
  /** Collects a last time, and lets go of the tree. Call it once the program has ended. */
  close(terminal: string): Promise<TerminalChanges>;
}
