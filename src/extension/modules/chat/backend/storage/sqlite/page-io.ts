/*
 * Gives sql.js real files, through SQLite's VFS interface (https://sqlite.org/vfs.html).
 *
 * 1. SQLite runs only inside `using`, which says whose file it means. The names that sql.js makes up are ignored.
 * 2. SQLite's own locks are granted without looking, since the caller holds the store's lock. They only tell the file
 *    where a transaction starts and ends, and the connection whether it writes.
 * 3. Any other file that SQLite asks for is a scratch file. It never finds a journal, and never leaves one.
 * 4. No exception crosses SQLite's frames. A failure becomes a result code, and is kept for the error message.
 */
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import initSqlJs, { type SqlJsStatic } from 'sql.js';
import { openScratch } from '../../system/files';
import { pageSize, PlainFile, type PageFile } from './page-file';

const result = { ok: 0, ioError: 10, notFound: 12, shortRead: 522 };
const opensDatabase = 0x100;
const sharedLock = 1;
const vfsOffset = { open: 24, delete: 28, access: 32 };

/** One database's file, and what has happened to it. */
export interface DatabaseFile {
  readonly path: string;
  readonly pages: PageFile;
  /** How often SQLite has locked it for writing, which it does before it changes a page even in memory. */
  writeLocks: number;
  /** The first system error of the current call. */
  failure?: unknown;
}

let started: Promise<PageIo> | undefined;

/** This thread's SQLite. */
export function startPageIo(): Promise<PageIo> {
  return (started ??= startSqlJs().then((engine) => new PageIo(engine)));
}

/** SQLite with its file access replaced. */
export class PageIo {
  /** Open files by the address of their `sqlite3_file`. */
  private readonly files = new Map<number, PageFile>();
  private readonly methods: number;
  private current?: DatabaseFile;

  constructor(readonly engine: SqlJsRuntime) {
    this.methods = this.makeMethods();
    this.setWord(engine.vfs + vfsOffset.open, this.callback('iiiiii', this.open));
    this.setWord(engine.vfs + vfsOffset.delete, this.callback('iiii', this.delete));
    this.setWord(engine.vfs + vfsOffset.access, this.callback('iiiii', this.access));
  }

  /** Runs a call into SQLite on behalf of the database that has this file. */
  using<T>(database: DatabaseFile, call: () => T): T {
    database.failure = undefined;
    this.current = database;
    return call();
  }

  /** Builds a `sqlite3_io_methods` of version 1. In a signature, `i` has 32 bits and `j` 64; the result is first. */
  private makeMethods(): number {
    const words = [
      1,
      this.callback('ii', this.close),
      this.callback('iiiij', this.read),
      this.callback('iiiij', this.write),
      this.callback('iij', this.truncate),
      this.callback('iii', this.sync),
      this.callback('iii', this.size),
      this.callback('iii', this.lock),
      this.callback('iii', this.unlock),
      this.callback('iii', (_handle: number, out: number) => this.answer(out, 0)), // xCheckReservedLock
      this.callback('iiii', () => result.notFound), // xFileControl
      this.callback('ii', () => pageSize), // xSectorSize
      this.callback('ii', () => 0), // xDeviceCharacteristics: the disk promises nothing.
    ];
    const address = this.engine.sql._malloc(4 * words.length);
    words.forEach((word, index) => this.setWord(address + 4 * index, word));
    return address;
  }

  private readonly open = (_vfs: number, _name: number, handle: number, flags: number, out: number): number => {
    this.setWord(handle, 0);
    if (!this.current) return result.ioError;
    const { path, pages } = this.current;
    this.files.set(handle, flags & opensDatabase ? pages : new PlainFile(openScratch(`${path}.scratch`)));
    this.setWord(handle, this.methods);
    return out ? this.answer(out, flags) : result.ok;
  };

  private readonly delete = (): number => result.ok;

  private readonly access = (_vfs: number, _name: number, _flags: number, out: number): number => this.answer(out, 0);

  private readonly close = (handle: number): number => {
    const file = this.fileOf(handle);
    this.files.delete(handle);
    file.close();
    return result.ok;
  };

  private readonly read = (handle: number, address: number, length: number, offset: bigint): number =>
    this.fileOf(handle).read(this.bytesAt(address, length), Number(offset)) ? result.ok : result.shortRead;

  private readonly write = (handle: number, address: number, length: number, offset: bigint): number => {
    this.fileOf(handle).write(this.bytesAt(address, length), Number(offset));
    return result.ok;
  };

  private readonly truncate = (handle: number, size: bigint): number => {
    this.fileOf(handle).truncate(Number(size));
    return result.ok;
  };

  private readonly sync = (handle: number): number => {
    this.fileOf(handle).sync();
    return result.ok;
  };

  private readonly size = (handle: number, out: number): number => {
    new DataView(this.engine.memory.buffer).setBigInt64(out, BigInt(this.fileOf(handle).size()), true);
    return result.ok;
  };

  private readonly lock = (handle: number, level: number): number => {
    if (level === sharedLock) this.fileOf(handle).begin?.();
    else if (this.current) this.current.writeLocks++;
    return result.ok;
  };

  private readonly unlock = (handle: number): number => {
    this.fileOf(handle).end?.();
    return result.ok;
  };

  private callback(signature: string, method: (...args: never[]) => number): number {
    return this.engine.sql.addFunction((...args) => {
      try {
        return method(...args);
      } catch (error) {
        if (this.current) this.current.failure ??= error;
        return result.ioError;
      }
    }, signature);
  }

  private fileOf(handle: number): PageFile {
    const file = this.files.get(handle);
    if (!file) throw new Error('SQLite used a file that is not open.');
    return file;
  }

  private bytesAt(address: number, length: number): Uint8Array {
    return new Uint8Array(this.engine.memory.buffer, address, length);
  }

  private answer(out: number, value: number): number {
    this.setWord(out, value);
    return result.ok;
  }

  private setWord(address: number, value: number): void {
    new DataView(this.engine.memory.buffer).setUint32(address, value, true);
  }
}

interface Memory {
  readonly buffer: ArrayBuffer;
}

// TypeScript declares this only in its library for browsers.
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Instance: new (module: object, imports: object) => { exports: Record<string, unknown> };
  Memory: new () => Memory;
};

/** sql.js, with the parts of its Emscripten runtime that it exports but does not declare. */
interface SqlJs extends SqlJsStatic {
  _malloc(size: number): number;
  _sqlite3_extended_errcode(database: number): number;
  addFunction(callback: (...args: never[]) => number, signature: string): number;
  UTF8ToString(pointer: number): string;
}

/** SQLite, compiled to WebAssembly, and the way into its memory. */
interface SqlJsRuntime {
  readonly sql: SqlJs;
  readonly memory: Memory;
  /** The address of the `sqlite3_vfs` through which every database does its file I/O. */
  readonly vfs: number;
}

/** Starts sql.js. It can be started only once in a thread. */
async function startSqlJs(): Promise<SqlJsRuntime> {
  const module = await WebAssembly.compile(fs.readFileSync(wasmFile()));
  let memory: Memory | undefined;
  const sql = (await initSqlJs({
    useOldExtensionFunctions: false,
    instantiateWasm(imports: object, ready: (instance: object) => void) {
      const instance = new WebAssembly.Instance(module, imports);
      memory = Object.values(instance.exports).find((value) => value instanceof WebAssembly.Memory);
      ready(instance);
      return undefined;
    },
  })) as SqlJs;
  if (!memory) throw new Error('sql.js was already started in this thread, so Greenroom cannot give it file access.');
  return { sql, memory, vfs: findVfs(sql, memory) };
}

/** The address of a database's `sqlite3` structure. */
export function addressOf(database: initSqlJs.Database): number {
  return (database as unknown as { db: number }).db;
}

/** The bundle has the file beside it; the source finds it in the package. */
function wasmFile(): string {
  const bundled = join(__dirname, 'sql-wasm.wasm');
  return fs.existsSync(bundled) ? bundled : createRequire(__filename).resolve('sql.js/dist/sql-wasm.wasm');
}

/** The VFS is the first field of `sqlite3`. That is no public interface, so its version and name are checked. */
function findVfs(sql: SqlJs, memory: Memory): number {
  const database = new sql.Database();
  const wordAt = (address: number): number => new DataView(memory.buffer).getUint32(address, true);
  const vfs = wordAt(addressOf(database));
  database.close();
  if (wordAt(vfs) !== 3 || sql.UTF8ToString(wordAt(vfs + 16)) !== 'unix') {
    throw new Error('This build of sql.js does not have the layout that Greenroom relies on. Reinstall Greenroom.');
  }
  return vfs;
}
