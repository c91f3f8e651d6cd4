/*
 * 1. Commits write their pointer to two keys in turn, with a checksum, so a torn write leaves the one before.
 * 2. This machine keeps a copy of the newest pointer that any of its processes has seen. It tells the others to catch
 *    up, outranks an older pointer that a server wrote late, and shows when a server has lost commits.
 */
import * as z from 'zod';
import { hashOf } from '../../model/blob';
import { GreenroomError } from '../../model/errors';
import { parseJson } from '../parse-json';
import { formatVersion, pointerSchema, type Pointer } from './format';
import { readLocal, replaceLocal } from './local-files';
import type { StoreServer } from './server';
import type { Values } from './values';

const SLOTS = [0, 1];
const versionSchema = z.object({ format: z.number() });

/** The pointer to a store's last commit. */
export class Pointers {
  constructor(
    private readonly server: StoreServer,
    private readonly values: Values,
    private readonly copyFile: string,
  ) {}

  /** This machine's copy, which costs no call. */
  copy(): Pointer | undefined {
    return this.decode(readLocal(this.copyFile));
  }

  /** Undefined for a store without commits. */
  async newest(): Promise<Pointer | undefined> {
    const texts: (string | undefined)[] = [];
    for (const slot of SLOTS) texts.push((await this.server.use(({ values }) => values.get(keyOf(slot))))?.toString());
    const [stored] = texts.flatMap((text) => this.decode(text) ?? []).sort((a, b) => b.sequence - a.sequence);
    const copy = this.copy();
    if (stored && stored.sequence > (copy?.sequence ?? 0)) {
      replaceLocal(this.copyFile, encode(stored));
      return stored;
    }
    if (!copy) {
      if (texts.includes(undefined)) return undefined;
      throw new GreenroomError('damaged', `The ${this.server.label} has no readable commit pointer. Restore its data.`);
    }
    if (stored?.entry.key === copy.entry.key || (await this.values.readIfIntact(copy.entry))) return copy;
    throw new GreenroomError(
      'damaged',
      `The ${this.server.label} has lost commits: it has ${stored?.sequence ?? 0} of ${copy.sequence}. ` +
        `Restore its data, or remove ${this.copyFile} to go on from what it has.`,
    );
  }

  /** Commits. */
  async write(pointer: Pointer): Promise<void> {
    await this.put(pointer.sequence % 2, pointer);
    replaceLocal(this.copyFile, encode(pointer));
  }

  /** Overwrites the pointer before this one, so that what only that one needs can go. */
  writeSpare(pointer: Pointer): Promise<void> {
    return this.put((pointer.sequence + 1) % 2, pointer);
  }

  private put(slot: number, pointer: Pointer): Promise<void> {
    return this.server.use(({ values }) => values.put(keyOf(slot), Buffer.from(encode(pointer))));
  }

  private decode(text = ''): Pointer | undefined {
    const [checksum, json = ''] = text.split('\n');
    if (checksum !== hashOf(json)) return undefined;
    const value = parseJson(json);
    if ((versionSchema.safeParse(value).data?.format ?? 0) <= formatVersion) return pointerSchema.safeParse(value).data;
    throw new GreenroomError('too-new', `The ${this.server.label} holds a newer Greenroom's data. Update to open it.`);
  }
}

function keyOf(slot: number): string {
  return `pointer-${slot}`;
}

function encode(pointer: Pointer): string {
  const json = JSON.stringify(pointer);
  return `${hashOf(json)}\n${json}`;
}
