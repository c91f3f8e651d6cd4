import fs from 'node:fs';
import { systemCode } from '../../../../../shared/errors';
import { sizeInWords } from '../../../../../shared/wording';
import { decodeText } from '../text/text-file';

export const MAX_BYTES = 1024 * 1024;

/** A text file of the kind that people write by hand. */
interface SmallFile {
  readonly bytes: Uint8Array;
  readonly text: string;
}

/** Undefined if there is no such file. The message of a rejection completes "Can't use FILE: ". */
export async function readSmallFile(file: string): Promise<SmallFile | undefined> {
  try {
    // Every tool call looks for several such files, most of them absent. A synchronous `stat` is far cheaper for that.
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    // Opening a pipe would wait for a writer.
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > MAX_BYTES) throw new Error(`it is larger than ${sizeInWords(MAX_BYTES)}`);
    const bytes = await fs.promises.readFile(file);
    const text = decodeText(bytes);
    if (text === undefined) throw new Error('it is not text');
    return { bytes, text };
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** The text of another tool's file. One that can't be read is passed over, as that tool would do. */
export async function readTextOrEmpty(file: string): Promise<string> {
  return (await readSmallFile(file).catch(() => undefined))?.text ?? '';
}
