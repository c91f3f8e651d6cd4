import type { StateStore } from './state-store';
import { StoredList } from './stored-list';

/** The commands that a person has allowed for good in this workspace. */
export class CommandPermissions {
  /** Exact command lines are kept apart from rules, since a line may end in ` *` too. */
  private readonly lists: Record<'lines' | 'rules', StoredList>;

  constructor(store: StateStore) {
    this.lists = { lines: new StoredList(store, 'command-permissions'), rules: new StoredList(store, 'command-rules') };
  }

  async read(): Promise<Record<'lines' | 'rules', string[]>> {
    const [lines, rules] = await Promise.all([this.lists.lines.read(), this.lists.rules.read()]);
    return { lines, rules };
  }

  allow(kind: 'lines' | 'rules', added: readonly string[]): Promise<void> {
    return this.lists[kind].update((items) => [...new Set([...items, ...added])]);
  }

  async revoke(text: string): Promise<void> {
    for (const list of Object.values(this.lists)) await list.update((items) => items.filter((each) => each !== text));
  }
}
