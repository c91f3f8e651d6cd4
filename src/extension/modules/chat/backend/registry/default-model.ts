/* The model that the CLI asks where neither a flag nor the project names one. It is the user's, so it is kept in the home folder. */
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

/** A model, and the settings that go with it. */
export type DefaultModel = z.infer<typeof defaultModelSchema>;

/** Undefined if the user has none. */
export function readDefaultModel(): Promise<DefaultModel | undefined> {
  return withFile(async (file) => {
    const stored = await readVersioned(file, defaultModelSchema);
    if (stored.state === 'intact') return stored.value;
    if (stored.state === 'missing') return undefined;
    throw new GreenroomError('damaged', `Can't read your default model in ${file}. Delete that file.`);
  });
}

/** Replaces the user's default model, or with `undefined` forgets it. */
export function writeDefaultModel(model: DefaultModel | undefined): Promise<void> {
  return withFile(async (file) => {
    await makeFolder(path.dirname(file));
    await withLock(path.join(path.dirname(file), 'default-model.lock'), () =>
      model ? writeVersioned(file, defaultModelSchema.parse(model)) : fs.rm(file, { force: true }),
    );
  });
}

async function withFile<Result>(work: (file: string) => Promise<Result>): Promise<Result> {
  const file = path.join(defaultHome(), 'default-model.json');
  try {
    return await work(file);
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    const advice = 'Check the permissions and the free space there.';
    throw new GreenroomError('io', `Can't use ${file}: ${messageOf(error)}. ${advice}`, { cause: error });
  }
}
