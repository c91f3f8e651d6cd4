/* The registry's file operations. A write is whole and on the disk when it resolves, or has not happened. */
import { randomUUID } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { GreenroomError, parseJson, systemCode } from '../../../../../shared/errors';
import { withReserve } from '../system/disk-reserve';
import { patiently, syncFile, syncFolder } from '../system/files';

const version = 1;
const versionSchema = z.object({ version: z.int().positive() });

const absent = ['ENOENT', 'ENOTDIR', 'ELOOP'];
const forbidden = ['EACCES', 'EPERM'];

/** Follows symlinks. Undefined if nothing is there. */
export function statOf(file: string): Promise<BigIntStats | undefined> {
  return unless(absent, fs.stat(file, { bigint: true }));
}

/** Tells whether something that this user can see is at `file`. */
export async function exists(file: string): Promise<boolean> {
  return (await unless(forbidden, statOf(file))) !== undefined;
}

/** Undefined if the file is not there. */
export function readText(file: string): Promise<string | undefined> {
  return unless(absent, fs.readFile(file, 'utf8'));
}

/** The names in a folder; none if it is absent or closed to this user. */
export async function listFolder(folder: string): Promise<string[]> {
  return (await unless([...absent, ...forbidden], fs.readdir(folder))) ?? [];
}

/** Makes a folder, and its parents, that only this user can enter. */
export async function makeFolder(folder: string): Promise<void> {
  if (await exists(folder)) return;
  if (path.dirname(folder) !== folder) await makeFolder(path.dirname(folder));
  await unless(['EEXIST'], fs.mkdir(folder, { mode: 0o700 }));
  syncFolder(path.dirname(folder));
}

/** Replaces `file` with `text`, unless it holds that already. */
export async function writeText(file: string, text: string): Promise<void> {
  if ((await readText(file)) === text) return;
  await withReserve(file, () => replace(file, (temporary) => fs.writeFile(temporary, text, { mode: 0o600 })));
}

/** Puts a writable copy of `source` at `file`. */
export function copyTo(file: string, source: string): Promise<void> {
  return replace(file, async (temporary) => {
    await fs.copyFile(source, temporary);
    await fs.chmod(temporary, 0o600);
  });
}

/** Renames a damaged file to a name that nothing else has, and returns that. */
export async function keepAside(file: string): Promise<string> {
  const kept = `${file}.damaged-${randomUUID()}`;
  await patiently(() => fs.rename(file, kept));
  return kept;
}

async function replace(file: string, fill: (temporary: string) => Promise<void>): Promise<void> {
  // Writers hold the registry's lock, so one name will do, and the next write reuses what a crash left.
  const temporary = `${file}.new`;
  await makeFolder(path.dirname(file));
  try {
    await fill(temporary);
    syncFile(temporary);
    await patiently(() => fs.rename(temporary, file));
  } finally {
    await fs.rm(temporary, { force: true });
  }
  syncFolder(path.dirname(file));
}

/** What a JSON file turned out to hold. */
type VersionedFile<T> = { readonly state: 'intact'; readonly value: T } | { readonly state: 'missing' | 'damaged' };

/** Reads a file that `writeVersioned` wrote. Rejects with `too-new` if a newer release wrote it. */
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

/** The result of `operation`, or undefined if it fails with one of `codes`. */
async function unless<T>(codes: readonly string[], operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (codes.includes(systemCode(error) ?? '')) return undefined;
    throw error;
  }
}
