import * as z from 'zod';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import type { StateStore } from './state-store';

/** Exact command lines are kept apart from rules, since a line may end in ` *` too. `tools` are for all other calls. */
type PermissionList = 'lines' | 'rules' | 'tools';

/** The outside calls that a person has allowed for good in this workspace. */
export class CallPermissions {
  private readonly lists: Record<PermissionList, StoredList>;

  constructor(store: StateStore) {
    this.lists = {
      lines: new StoredList(store, 'command-permissions'),
      rules: new StoredList(store, 'command-rules'),
      tools: new StoredList(store, 'tool-permissions'),
    };
  }

  async read(): Promise<Record<PermissionList, string[]>> {
    const { lists } = this;
    const [lines, rules, tools] = await Promise.all([lists.lines.read(), lists.rules.read(), lists.tools.read()]);
    return { lines, rules, tools };
  }

  allow(kind: PermissionList, added: readonly string[]): Promise<void> {
    return this.lists[kind].update((items) => [...new Set([...items, ...added])]);
  }

  async revoke(text: string): Promise<void> {
    for (const list of Object.values(this.lists)) await list.update((items) => items.filter((each) => each !== text));
  }
}

const VERSION = 1;
const itemsSchema = z.array(z.string());

/** A list of what this machine's user has allowed in a workspace. It has a stream of its own, outside every session. */
export class StoredList {
  constructor(
    private readonly store: StateStore,
    private readonly stream: string,
  ) {}

  async read(): Promise<string[]> {
    return (await this.latest()).items;
  }

  /** `change` runs again if another process changed the list meanwhile. */
  async update(change: (items: readonly string[]) => readonly string[]): Promise<void> {
    for (;;) {
      const { items, position, version } = await this.latest();
      if (version > VERSION) {
        throw new GreenroomError(
          'too-new',
          "A newer Greenroom wrote this workspace's permissions, so they were left as they are. Update Greenroom.",
        );
      }
      const at = Date.now();
      try {
        await this.store.append({
          id: this.stream,
          kind: 'settings',
          expected: position,
          records: [{ type: 'list-changed', version: VERSION, at, data: JSON.stringify(change(items)) }],
          blobs: [],
          summary: '{}',
          updatedAt: at,
        });
        return;
      } catch (error) {
        if (!hasCode(error, 'stale')) throw error;
      }
    }
  }

  /** A record that this release cannot read allows nothing. */
  private async latest(): Promise<{ items: string[]; position: number; version: number }> {
    const [record] = await this.store.read(this.stream, { limit: 1, newestFirst: true });
    const items = record?.version === VERSION ? itemsSchema.safeParse(JSON.parse(record.data)).data : undefined;
    return { items: items ?? [], position: record?.position ?? 0, version: record?.version ?? VERSION };
  }
}
