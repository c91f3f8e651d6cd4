import * as z from 'zod';
import { GreenroomError } from '../../model/errors';
import { parseJson } from '../parse-json';
import { readText, writeText } from './files';

const version = 1;
const versionSchema = z.object({ version: z.int().positive() });

/** What a JSON file turned out to hold. */
export type VersionedFile<T> =
  { readonly state: 'intact'; readonly value: T } | { readonly state: 'missing' | 'damaged' };

/** Reads a file that `writeVersioned` wrote. Rejects with `too-new` if a newer release did. */
export async function readVersioned<T>(file: string, schema: z.ZodType<T>): Promise<VersionedFile<T>> {
  const text = await readText(file);
  if (text === undefined) return { state: 'missing' };
  const json = parseJson(text);
  const header = versionSchema.safeParse(json);
  if (header.success && header.data.version > version) {
    throw new GreenroomError(
      'too-new',
      `${file} was written by a newer Greenroom, so it was left as it is. Update Greenroom to open this history.`,
    );
  }
  const body = schema.safeParse(json);
  return header.success && body.success ? { state: 'intact', value: body.data } : { state: 'damaged' };
}

/** Writes `value` as JSON, marked with this release's format. */
export function writeVersioned(file: string, value: object): Promise<void> {
  return writeText(file, `${JSON.stringify({ version, ...value }, undefined, 2)}\n`);
}
