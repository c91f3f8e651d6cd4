/* The user's default model and their agents. They hold for every project, so they are kept in the home folder. */
import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { GreenroomError, messageOf, systemCode } from '../../../../../shared/errors';
import { efforts, httpProviders } from '../events/messages';
import { withLock } from '../system/file-lock';
import { defaultHome } from './catalog';
import { makeFolder, readVersioned, writeVersioned } from './files';

// No key is among these fields, and parsing drops any other.
const defaultModelSchema = z.object({
  provider: z.enum(httpProviders),
  model: z.string().trim().min(1),
  baseUrl: z.string().optional(),
  contextTokens: z.int().positive().optional(),
  effort: z.enum(efforts).optional(),
  silenceSeconds: z.number().positive().optional(),
});

/** The model that the CLI asks where neither a flag nor the project names one, and the settings that go with it. */
export type DefaultModel = z.infer<typeof defaultModelSchema>;

/** Undefined if the user has none. */
export function readDefaultModel(): Promise<DefaultModel | undefined> {
  return readChoice(path.join(defaultHome(), 'default-model.json'), defaultModelSchema, 'your default model');
}

/** Replaces the user's default model, or with `undefined` forgets it. */
export function writeDefaultModel(model: DefaultModel | undefined): Promise<void> {
  return changeChoice(defaultHome(), 'default-model', (file) =>
    model ? writeVersioned(file, defaultModelSchema.parse(model)) : fs.rm(file, { force: true }),
  );
}

const userAgentsSchema = z.object({
  /** The agent of the CLI's new sessions. */
  default: z.string().optional(),
  agents: z.array(z.object({ name: z.string(), command: z.array(z.string()).min(1) })),
});

/**
 * The agents that the user has given by their command. A session, a workflow and a model only ever name an agent, so a
 * command comes from here or from a config with consent.
 */
export type UserAgents = z.infer<typeof userAgentsSchema>;

export async function readUserAgents(home: string): Promise<UserAgents> {
  return (await readChoice(path.join(home, 'agents.json'), userAgentsSchema, 'your agents')) ?? { agents: [] };
}

/** Replaces them with what `change` makes of them. */
export function changeUserAgents(home: string, change: (before: UserAgents) => UserAgents): Promise<void> {
  return changeChoice(home, 'agents', async (file) =>
    writeVersioned(file, userAgentsSchema.parse(change(await readUserAgents(home)))),
  );
}

async function readChoice<Value>(file: string, schema: z.ZodType<Value>, what: string): Promise<Value | undefined> {
  const stored = await explained(file, () => readVersioned(file, schema));
  if (stored.state === 'intact') return stored.value;
  if (stored.state === 'missing') return undefined;
  throw new GreenroomError('damaged', `Can't read ${what} in ${file}. Mend that file, or delete it.`);
}

function changeChoice(home: string, name: string, change: (file: string) => Promise<void>): Promise<void> {
  const file = path.join(home, `${name}.json`);
  return explained(file, async () => {
    await makeFolder(home);
    await withLock(path.join(home, `${name}.lock`), () => change(file));
  });
}

async function explained<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    const advice = 'Check the permissions and the free space there.';
    throw new GreenroomError('io', `Can't use ${file}: ${messageOf(error)}. ${advice}`, { cause: error });
  }
}
