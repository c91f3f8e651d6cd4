import type { CommandPermissions } from '../../storage/command-permissions';
import type { CommandTrees } from '../../vfs/commands/command-trees';

/** What a run needs in order to run commands. */
export interface Commands {
  readonly trees: CommandTrees;
  readonly env: NodeJS.ProcessEnv;
  readonly permissions: CommandPermissions;
  /** The user's own rules for commands that need no approval; `all` allows every one. */
  readonly allowed: 'all' | readonly string[];
}
