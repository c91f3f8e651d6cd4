/* A prompt, or material for one, from standard input. */
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import type { Prompt } from '../../extension/modules/chat/backend';
import { limits } from '../../shared/limits';
import { durationInWords, sizeInWords } from '../../shared/wording';
import { wrongUsage, type Invocation } from '../invocation';
import type { InputStream } from './keys';

/** How long input may take to start, and then to go on. A program that starts us may leave it open and never write. */
interface Patience {
  readonly startMs: number;
  readonly silenceMs: number;
}

/** A shell's pipe comes from a command that may be slow, such as a test run. */
const forPipe: Patience = { startMs: 3000, silenceMs: 5 * 60_000 };
/** Node gives its children a socket, whether or not it has anything to say. What it has is there before we start. */
const forParent: Patience = { startMs: 50, silenceMs: 3000 };
const unending: Patience = { startMs: limits.timerMs, silenceMs: limits.timerMs };

/** The prompt that the `argument` and standard input make together. `wanted` is `--stdin` or `--no-stdin`. */
export async function promptWithInput(
  cli: Invocation,
  argument: string | undefined,
  wanted: boolean | undefined,
): Promise<Pick<Prompt, 'text' | 'files'>> {
  if (argument === undefined || argument === '-') {
    const bytes = await readInput(cli, wanted ?? (argument === '-' ? true : undefined), false);
    const text = textOf(bytes);
    if (text.trim() !== '') return { text };
    throw wrongUsage(
      'The prompt is missing. Give it in quotes, or on standard input.\nUsage: greenroom run [options] [prompt]',
    );
  }
  if (argument.trim() === '') throw wrongUsage('The prompt is empty. Say what the agent should do.');
  const bytes = await readInput(cli, wanted, true);
  return { text: argument, files: bytes.length > 0 ? [{ name: 'standard input', bytes }] : [] };
}

async function readInput(cli: Invocation, wanted: boolean | undefined, hasPrompt: boolean): Promise<Buffer> {
  const { stdin } = cli.environment;
  const nothing = Buffer.alloc(0);
  if (wanted) return (await readWithin(stdin, unending)).bytes;
  if (wanted === false || stdin.isTTY) return nothing;
  const source = stdin.fd === undefined ? undefined : fs.fstatSync(stdin.fd);
  if (hasPrompt && source?.isFile()) {
    // It may be the list of a loop, as in `while read job; do greenroom run "$job"; done < jobs.txt`.
    if (source.size > 0)
      cli.warn(['The file on standard input is not read. --stdin sends it; --no-stdin says nothing.']);
    return nothing;
  }
  const patience = source?.isFIFO() || !hasPrompt ? forPipe : forParent;
  const { bytes, hasEnded } = await readWithin(stdin, patience);
  if (!hasEnded && (bytes.length > 0 || patience === forPipe)) {
    const waited = durationInWords(bytes.length > 0 ? patience.silenceMs : patience.startMs);
    cli.warn([
      `Standard input was silent for ${waited}, and is read no further. --stdin waits for its end; --no-stdin skips it.`,
    ]);
  }
  return bytes;
}

function readWithin(
  input: InputStream,
  { startMs, silenceMs }: Patience,
): Promise<{ bytes: Buffer; hasEnded: boolean }> {
  const most = limits.image.fileBytes;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let timer: NodeJS.Timeout | undefined;
    const stop = (): void => {
      clearTimeout(timer);
      input.off('data', onData).pause();
    };
    const finish = (hasEnded: boolean): void => {
      stop();
      resolve({ bytes: Buffer.concat(chunks), hasEnded });
    };
    const wait = (ms: number): void => {
      const before = size;
      clearTimeout(timer);
      // On a busy machine the timer can fire while input is waiting, so that gets one more turn.
      timer = setTimeout(() => setImmediate(() => size === before && finish(false)), ms);
    };
    const fail = (message: string): void => {
      stop();
      reject(wrongUsage(message));
    };
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= most) wait(silenceMs);
      else fail(`Standard input is over ${sizeInWords(most)}. Send a part of it, or skip it with --no-stdin.`);
    };
    input.on('data', onData).once('end', () => finish(true));
    input.once('error', ({ message }) => fail(`Can't read standard input (${message}). Skip it with --no-stdin.`));
    wait(startMs);
  });
}

function textOf(bytes: Buffer): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes).trimEnd();
  throw wrongUsage(
    'Standard input is not UTF-8 text, so it is no prompt. To send an image, give a prompt in quotes as well.',
  );
}
