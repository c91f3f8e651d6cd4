import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { GreenroomError } from '../../../../../../shared/errors';
import { explainFileError } from '../../storage/store-errors';
import { syncPath } from '../../system/files';

/**
 * Has `fill` make a file or a folder under another name, and names it `target` once it is whole. It refuses a `target`
 * that exists, except a plain file with `replace`.
 */
export async function writeNew<Result>(
  target: string,
  fill: (draft: string) => Promise<Result>,
  { replace = false } = {},
): Promise<Result> {
  const draft = join(dirname(target), `greenroom-${randomUUID()}.partial`);
  try {
    const replacing = replace && fs.lstatSync(target, { throwIfNoEntry: false })?.isFile();
    if (!replacing) checkIsFree(target);
    fs.mkdirSync(dirname(target), { recursive: true });
    try {
      const result = await fill(draft);
      if (replacing) fs.renameSync(draft, target);
      else publish(draft, target);
      syncPath(target);
      return result;
    } finally {
      fs.rmSync(draft, { force: true, recursive: true });
    }
  } catch (error) {
    throw explainFileError(target, error);
  }
}

/** A link never replaces anything. Folders have none, nor do some file systems. */
function publish(draft: string, target: string): void {
  try {
    fs.linkSync(draft, target);
  } catch {
    checkIsFree(target);
    fs.renameSync(draft, target);
  }
}

function checkIsFree(target: string): void {
  if (!fs.lstatSync(target, { throwIfNoEntry: false })) return;
  throw new GreenroomError('refused', `Can't write ${target}: it exists. Choose another name.`);
}
