import fs from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import initSqlJs, { type SqlJsStatic } from 'sql.js';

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
export interface SqlJsRuntime {
  readonly sql: SqlJs;
  readonly memory: Memory;
  /** The address of the `sqlite3_vfs` through which every database does its file I/O. */
  readonly vfs: number;
}

/** Starts sql.js. It can be started only once in a thread. */
export async function startSqlJs(): Promise<SqlJsRuntime> {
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
