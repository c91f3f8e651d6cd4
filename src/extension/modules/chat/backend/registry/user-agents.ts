/*
 * The agents that the user has given by their command. They are kept in the home folder, for the editor and the CLI alike.
 * A session, a workflow and a model only ever name an agent, so a command comes from here or from a config with consent.
 */
import path from 'node:path';
import * as z from 'zod';
import { GreenroomError, messageOf, systemCode } from '../../../../../shared/errors';
import { withLock } from '../system/file-lock';
import { makeFolder, readVersioned, writeVersioned } from './files';

const userAgentsSchema = z.object({
  /** The agent of the CLI's new sessions. */
  default: z.string().optional(),
  agents: z.array(z.object({ name: z.string(), command: z.array(z.string()).min(1) })),
});

export type UserAgents = z.infer<typeof userAgentsSchema>;

export function readUserAgents(home: string): Promise<UserAgents> {
  return withFile(home, async (file) => {
    const stored = await readVersioned(file, userAgentsSchema);
    if (stored.state === 'intact') return stored.value;
    if (stored.state === 'missing') return { agents: [] };
    throw new GreenroomError('damaged', `Can't read your agents in ${file}. Mend that file, or delete it.`);
  });
}

/** Replaces them with what `change` makes of them. */
export function changeUserAgents(home: string, change: (before: UserAgents) => UserAgents): Promise<void> {
  return withFile(home, async (file) => {
    await makeFolder(home);
    await withLock(path.join(home, 'agents.lock'), async () =>
      writeVersioned(file, userAgentsSchema.parse(change(await readUserAgents(home)))),
    );
  });
}

async function withFile<Result>(home: string, work: (file: string) => Promise<Result>): Promise<Result> {
  const file = path.join(home, 'agents.json');
  try {
    return await work(file);
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    const advice = 'Check the permissions and the free space there.';
    throw new GreenroomError('io', `Can't use ${file}: ${messageOf(error)}. ${advice}`, { cause: error });
  }
}
