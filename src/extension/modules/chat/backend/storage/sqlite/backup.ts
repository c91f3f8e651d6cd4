import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { GreenroomError } from '../../model/errors';
import { copyDurably } from '../durable-files';
import { explainFileError } from '../store-errors';

/** Copies the store `file` to `target`. The caller is inside a transaction, so the file is whole and at rest. */
export function backUp(file: string, target: string): void {
  try {
    if (fs.lstatSync(target, { throwIfNoEntry: false })) {
      throw new GreenroomError('refused', `Can't back up to ${target}: it exists. Choose another name.`);
    }
    fs.mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    copyDurably(file, target, join(dirname(target), `greenroom-${randomUUID()}.partial`));
  } catch (error) {
    throw explainFileError(target, error);
  }
}
