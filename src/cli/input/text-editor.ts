/* Has a person change a text in their own editor. What they saved there is deleted only once it has been put to use. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { GreenroomError, hasCode, messageOf } from '../../shared/errors';
import { shellCommand, type Invocation } from '../invocation';

/** A text to edit. Its `name` lets the editor choose the syntax. */
export interface EditableText {
  readonly name: string;
  readonly text: string;
  /** Where to put the cursor, from 1. */
  readonly line?: number;
}

/** The editors that take `+LINE`. Another would open a file of that name. */
const TAKES_LINE = /^(?:\S*[\\/])?(?:[gmn]?vim?|vim\.\w+|nano|pico|emacs(?:client)?|micro|kak|hx|joe|mg)(?:\s|$)/;
const typedSignals = ['SIGINT', 'SIGQUIT'] as const;

/** Opens a copy of `editable` in $VISUAL or $EDITOR, and hands what was saved to `use`, changed or not. */
export async function editText<Result>(
  cli: Invocation,
  { name, text, line }: EditableText,
  use: (edited: string) => Promise<Result>,
): Promise<Result> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'greenroom-edit-'));
  // The path goes through a shell, and a model may have chosen the name.
  const file = path.join(folder, name.replace(/[^\p{L}\p{N}._-]/gu, '_'));
  await fs.writeFile(file, text, { mode: 0o600 });
  let isKept = false;
  try {
    // If the terminal is lost meanwhile, this line is how to find the text.
    cli.err.line(['dim', `Waiting for your editor to close ${file}`]);
    await (cli.editor ? cli.editor.lend(() => runEditor(file, line)) : runEditor(file, line));
    return await use(decoded(await fs.readFile(file)));
  } catch (error) {
    isKept = (await fs.readFile(file, 'utf8').catch(() => text)) !== text;
    if (!isKept) throw error;
    const code = hasCode(error, 'stale') ? 'stale' : 'refused';
    throw new GreenroomError(code, `${messageOf(error)}\nWhat you typed is kept in ${file}`);
  } finally {
    if (!isKept) await fs.rm(folder, { recursive: true, force: true });
  }
}

/** As in git, the variable holds a command line, so it may have options. */
async function runEditor(file: string, line: number | undefined): Promise<void> {
  const named = [process.env.VISUAL, process.env.EDITOR].find((value) => value?.trim());
  const editor = named ?? (process.platform === 'win32' ? 'notepad' : 'vi');
  const args = line !== undefined && TAKES_LINE.test(editor) ? [`+${line}`, file] : [file];
  // The terminal sends these to the whole job, and they are meant for the editor.
  const ignore = (): void => undefined;
  for (const signal of typedSignals) process.on(signal, ignore);
  try {
    const shell = process.platform === 'win32' ? '' : 'trap : INT QUIT; ';
    const child = spawn(`${shell}${editor} ${shellCommand(args)}`, { shell: true, stdio: 'inherit' });
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
    if (code === 0) return;
    throw new GreenroomError(
      'refused',
      `Your editor (${editor}) ended with ${code ?? signal}, so nothing was changed. VISUAL or EDITOR names the one to use.`,
    );
  } finally {
    for (const signal of typedSignals) process.off(signal, ignore);
  }
}

function decoded(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new GreenroomError('invalid', 'Your editor did not save UTF-8, so nothing was changed. Set it to UTF-8.');
  }
}
