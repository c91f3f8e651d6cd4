/*
 * 1. A value is compressed, cut into chunks and stored under a new random key. No key is ever written twice, so a
 *    write or a removal that a server carries out late can't harm a later commit.
 * 2. A value is returned only if it matches the checksum in its reference.
 * 3. Before a chunk is written, its key goes on a local list. Only chunks on that list are ever removed, which finds
 *    those of a failed commit without listing a server's keys, and never touches what belongs to others.
 */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import type * as z from 'zod';
import { GreenroomError, parseJson } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import { unlessMissing } from '../../system/files';
import { routeSchema, type Ref, type Route } from './format';
import type { StoreServer } from './servers';

/** 1 MB as base64. Some servers answer with two copies, and the client takes messages of up to 10 MB. */
const CHUNK_BYTES = 750_000;
const REMOVED_AT_ONCE = 500;

const deflate = promisify(zlib.deflateRaw);
const inflate = promisify(zlib.inflateRaw);

/** Immutable values of any size, on the servers of their routes. */
export class Values {
  constructor(
    private readonly servers: Readonly<Record<Route, StoreServer>>,
    private readonly listFile: string,
  ) {}

  async write(route: Route, value: Uint8Array | string): Promise<Ref> {
    const bytes = await deflate(value);
    const ref = { route, key: randomBytes(12).toString('hex'), bytes: bytes.length, checksum: hashOf(bytes) };
    this.mayBecomeUnused([ref]);
    await this.servers[route].use(async ({ values }) => {
      for (const [index, key] of chunksOf(ref).entries()) {
        await values.put(key, bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES));
      }
    });
    return ref;
  }

  /** Undefined if the value is missing or fails its checksum. */
  async readIfIntact(ref: Ref): Promise<Buffer | undefined> {
    const chunks: Buffer[] = [];
    for (const key of chunksOf(ref)) {
      const chunk = await this.servers[ref.route].use(({ values }) => values.get(key));
      if (!chunk) return undefined;
      chunks.push(chunk);
    }
    const bytes = Buffer.concat(chunks);
    return hashOf(bytes) === ref.checksum ? inflate(bytes) : undefined;
  }

  async read(ref: Ref): Promise<Buffer> {
    const value = await this.readIfIntact(ref);
    if (value) return value;
    throw this.damaged(ref);
  }

  async readJson<Value>(ref: Ref, schema: z.ZodType<Value>): Promise<Value> {
    const result = schema.safeParse(parseJson((await this.read(ref)).toString()));
    if (result.success) return result.data;
    throw this.damaged(ref);
  }

  /** Has the next sweep look at these values. */
  mayBecomeUnused(refs: readonly Ref[]): void {
    const lines = refs.flatMap((ref) => chunksOf(ref).map((key) => `\n${ref.route} ${key};`));
    fs.appendFileSync(this.listFile, lines.join(''), { mode: 0o600 });
  }

  /** Removes the listed chunks that are not among those `inUse`. If it fails, the next sweep does it all again. */
  async sweep(inUse: readonly Ref[]): Promise<void> {
    const used = new Set(inUse.flatMap(chunksOf));
    const list = readLocal(this.listFile) ?? '';
    for (const route of routeSchema.options) {
      const listed = new Set(list.match(new RegExp(`(?<=^${route} )[0-9a-f]{24}-\\d+(?=;$)`, 'gm')));
      const unused = [...listed].filter((key) => !used.has(key));
      while (unused.length > 0) {
        await this.servers[route].use(({ values }) => values.remove(unused.splice(0, REMOVED_AT_ONCE)));
      }
    }
    fs.rmSync(this.listFile, { force: true });
  }

  /** Has the servers give back the room of what was swept. */
  async compact(): Promise<void> {
    for (const server of new Set(Object.values(this.servers))) await server.use(({ values }) => values.compact?.());
  }

  damaged({ route, key }: Ref): GreenroomError {
    return new GreenroomError(
      'damaged',
      `The ${this.servers[route].label} has lost or altered the value ${key}. ` +
        `If greenroom.${route} named another server before, change it back. Otherwise restore the server's data.`,
    );
  }
}

function chunksOf({ key, bytes }: Ref): string[] {
  return Array.from({ length: Math.ceil(bytes / CHUNK_BYTES) }, (_, index) => `${key}-${index}`);
}

/** Reads one of the store's small files on this machine, if it exists. None holds history, and each is used under a lock. */
export function readLocal(file: string): string | undefined {
  return unlessMissing(() => fs.readFileSync(file, 'utf8'));
}

/** Replaces such a file. A crash leaves the old text or the new. */
export function replaceLocal(file: string, text: string): void {
  fs.writeFileSync(`${file}.new`, text, { mode: 0o600 });
  fs.renameSync(`${file}.new`, file);
}
