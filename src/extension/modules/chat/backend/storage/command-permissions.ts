import { z } from 'zod';
import { hasCode } from '../model/errors';
import type { StateStore } from './state-store';

const STREAM = 'command-permissions';
const VERSION = 1;
const commandsSchema = z.array(z.string());

/** The exact command lines that a person has allowed for good in this workspace. They are no part of any session. */
export class CommandPermissions {
  constructor(private readonly store: StateStore) {}

  async list(): Promise<string[]> {
    return (await this.latest()).commands;
  }

  async set(command: string, allowed: boolean): Promise<void> {
    for (;;) {
      const { commands, position } = await this.latest();
      const others = commands.filter((each) => each !== command);
      const at = Date.now();
      const records = [
        {
          type: 'commands-allowed',
          version: VERSION,
          at,
          data: JSON.stringify(allowed ? [...others, command] : others),
        },
      ];
      try {
        await this.store.append({
          id: STREAM,
          kind: 'settings',
          expected: position,
          records,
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
  private async latest(): Promise<{ commands: string[]; position: number }> {
    const [record] = await this.store.read(STREAM, { limit: 1, newestFirst: true });
    const commands = record?.version === VERSION ? commandsSchema.safeParse(JSON.parse(record.data)).data : undefined;
    return { commands: commands ?? [], position: record?.position ?? 0 };
  }
}
