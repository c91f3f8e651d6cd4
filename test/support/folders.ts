import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** What a path holds: text, bytes, a symlink or an empty folder. */
export type Node =
  string | { text: string; mode?: string } | { hex: string; mode?: string } | { symlink: string } | { folder: true };

/** Wine 8 cannot make a symbolic link, so a test that has one among much else leaves it out there. */
export const hasLinks = process.env.WINEPREFIX === undefined || process.platform !== 'win32';

let scratch: string | undefined;

/** A new real folder that holds `tree`. It is removed when the process ends. */
export function makeFolder(tree: Record<string, Node> = {}) {
  if (!scratch) {
    const made = (scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-test-'))));
    process.once('exit', () => fs.rmSync(made, { recursive: true, force: true, maxRetries: 3 }));
  }
  const folder = fs.mkdtempSync(path.join(scratch, 'f'));
  writeTree(folder, tree);
  return folder;
}

/** Writes `tree` into `folder`, as a user would. */
export function writeTree(folder: string, tree: Record<string, Node>) {
  for (const [name, given] of Object.entries(tree)) {
    const node = typeof given === 'string' ? { text: given } : given;
    const file = path.join(folder, name);
    fs.mkdirSync('folder' in node ? file : path.dirname(file), { recursive: true });
    if ('folder' in node) continue;
    if ('symlink' in node) {
      fs.symlinkSync(node.symlink, file);
      continue;
    }
    fs.writeFileSync(file, 'hex' in node ? Buffer.from(node.hex, 'hex') : node.text);
    if (node.mode) fs.chmodSync(file, parseInt(node.mode, 8));
  }
}

/** The paths of all in a folder that a running program uses. What goes meanwhile, as a lock does, is passed over. */
export function pathsInUse(folder: string): string[] {
  return (unlessGone(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    return entry.isDirectory() ? [file, ...pathsInUse(file)] : file;
  });
}

/** The files anywhere in `folder` whose bytes hold `text`. */
export function filesHolding(folder: string, text: string): string[] {
  return pathsInUse(folder).filter((file) =>
    unlessGone(() => fs.lstatSync(file).isFile() && fs.readFileSync(file).includes(text)),
  );
}

function unlessGone<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** Everything in `folder`, in the form that `writeTree` takes. A mode is given only for an executable file. */
export function readTree(folder: string, prefix = ''): Record<string, Node> {
  const entries = fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry): [string, Node][] => {
    const [file, name] = [path.join(folder, entry.name), prefix + entry.name];
    if (entry.isSymbolicLink()) return [[name, { symlink: fs.readlinkSync(file) }]];
    if (!entry.isDirectory()) return [[name, readFile(file)]];
    const inside = Object.entries(readTree(file, `${name}/`));
    return inside.length > 0 ? inside : [[name, { folder: true }]];
  });
  return Object.fromEntries(entries);
}

function readFile(file: string): Node {
  const bytes = fs.readFileSync(file);
  const text = bytes.toString();
  const body = Buffer.from(text).equals(bytes) ? { text } : { hex: bytes.toString('hex') };
  const mode = fs.statSync(file).mode & 0o777;
  return mode & 0o111 ? { ...body, mode: mode.toString(8) } : (body.text ?? body);
}
