/*
 * Loads a bundle with the bytecode that an earlier process compiled for it. Node has such a cache only from version 22
 * on, and leaves out of it the functions that are compiled on their first call, which are most of a start's work.
 *
 * 1. The cache lies beside the bundle, so whoever can change the one can change the other, and both are removed together.
 *    Where that folder is read-only there is no cache, and all else works alike.
 * 2. V8 trusts a cache whose source has the right length. So a checksum ties it to the source's bytes and to its own.
 * 3. A process replaces the cache if it has run twice as long as the one that wrote it, since it has then compiled more.
 */
import fs from 'node:fs';
import { createRequire, Module } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

/** By then a start is over. Much later, V8 would have dropped the bytecode that ran only once. */
const SAVE_AFTER_MS = 3000;
/** A cache's file has its checksum, how long its writer had run, and then V8's data. */
const offsets = { checksum: 0, ranMs: 4, data: 8 };

interface Cache {
  readonly ranMs: number;
  readonly data: Buffer;
}

type ModuleBody = (exports: object, require: (name: string) => unknown, module: object, ...place: string[]) => void;

const loaded = new Map<string, { exports: object }>();

/** Like `require` for the bundle `file`, and for the bundles that it loads from beside itself. */
export function loadBundle(file: string): unknown {
  const known = loaded.get(file);
  if (known) return known.exports;
  const [folder, requireOther, module] = [dirname(file), createRequire(file), { exports: {} }];
  const requireAny = (name: string): unknown =>
    /^\.\/[\w-]+\.js$/.test(name) ? loadBundle(join(folder, name)) : requireOther(name);
  compile(file).call(module.exports, module.exports, requireAny, module, file, folder);
  loaded.set(file, module);
  return module.exports;
}

function compile(file: string): ModuleBody {
  const source = fs.readFileSync(file);
  const seed = crc32(source);
  const cacheFile = join(dirname(file), 'code-cache', `${basename(file)}-${process.versions.v8}-${process.arch}`);
  const cache = readCache(cacheFile, seed);
  const script = new Script(Module.wrap(source.toString()), { filename: file, cachedData: cache?.data });
  const toBeat = cache && !script.cachedDataRejected ? 2 * cache.ranMs : 0;
  afterStart((ranMs) => {
    if (ranMs > toBeat) writeCache(cacheFile, seed, script, ranMs);
  });
  return script.runInThisContext() as ModuleBody;
}

/** Calls `listener` once, when the start is over or the process ends, with the time from now until then. */
function afterStart(listener: (ranMs: number) => void): void {
  const since = performance.now();
  const call = (): void => {
    clearTimeout(timer);
    process.off('exit', call);
    listener(Math.min(Math.ceil(performance.now() - since), SAVE_AFTER_MS));
  };
  const timer = setTimeout(call, SAVE_AFTER_MS).unref();
  // There is a listener for each bundle, which is no leak.
  process.setMaxListeners(process.getMaxListeners() + 1).once('exit', call);
}

function readCache(file: string, seed: number): Cache | undefined {
  try {
    const bytes = fs.readFileSync(file);
    if (bytes.readUInt32LE(offsets.checksum) !== crc32(bytes.subarray(offsets.ranMs), seed)) return undefined;
    return { ranMs: bytes.readUInt32LE(offsets.ranMs), data: bytes.subarray(offsets.data) };
  } catch {
    return undefined;
  }
}

/** It needs no sync and no lock: a file that is torn, or mixed from two writers, fails its checksum. */
function writeCache(file: string, seed: number, script: Script, ranMs: number): void {
  try {
    fs.mkdirSync(dirname(file), { recursive: true });
    // Asked first, since making the data takes longer than it saves.
    fs.accessSync(dirname(file), fs.constants.W_OK);
    const bytes = Buffer.concat([Buffer.alloc(offsets.data), script.createCachedData()]);
    bytes.writeUInt32LE(ranMs, offsets.ranMs);
    bytes.writeUInt32LE(crc32(bytes.subarray(offsets.ranMs), seed), offsets.checksum);
    fs.writeFileSync(file, bytes);
  } catch {
    // The next start compiles the bundle again.
  }
}
