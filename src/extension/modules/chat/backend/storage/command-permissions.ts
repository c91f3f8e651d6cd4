import type { StateStore } from './state-store';
import { StoredList } from './stored-list';

/** The exact command lines that a person has allowed for good in this workspace. */
export class CommandPermissions {
  private readonly commands: StoredList;

  constructor(store: StateStore) {
    this.commands = new StoredList(store, 'command-permissions');
  }

  list(): Promise<string[]> {
    return this.commands.read();
  }

  set(command: string, allowed: boolean): Promise<void> {
    return this.commands.update((commands) => {
      const others = commands.filter((each) => each !== command);
      return allowed ? [...others, command] : others;
    });
  }
}
