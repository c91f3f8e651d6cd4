import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { GreenroomError } from '../../model/errors';
import { syncPath } from '../durable-files';
import { parseJson } from '../parse-json';
import { layout, patterns } from './layout';
import type { StoreFolder } from './store-folder';

const FORMAT = 1;
const formatSchema = z.object({ format: z.int().min(1) });

/** Whether the folder holds a store. Throws if it holds one that this release cannot use. */
export function isStore(folder: StoreFolder): boolean {
  const bytes = folder.read(layout.format);
  if (!bytes) return false;
  const format = formatSchema.safeParse(parseJson(bytes.toString())).data?.format;
  if (format === undefined) {
    throw folder.damaged(layout.format, 'it names no format', 'Restore it from a backup, or choose another folder.');
  }
  if (format > FORMAT) {
    throw new GreenroomError(
      'too-new',
      `The store ${folder.root} has format ${format}, and this release reads up to ${FORMAT}. ` +
        'It was not changed. Update Greenroom to open it.',
    );
  }
  return true;
}

/** Makes the folder a store, in one step. The caller holds the lock. */
export async function createStore(folder: StoreFolder): Promise<void> {
  const [taken] = [
    ...[layout.journal, layout.lastChange].filter((path) => folder.stat(path)),
    ...folder.list(layout.logs, patterns.log),
    ...folder.list(layout.blobs, patterns.blob),
  ];
  if (taken !== undefined) {
    const what = `it is missing, yet ${taken} is there`;
    throw folder.damaged(layout.format, what, 'Restore it from a backup, or choose another folder.');
  }
  const draft = `${layout.format}.draft`;
  folder.remove(draft);
  folder.write(draft, 0, Buffer.from(`${JSON.stringify({ format: FORMAT })}\n`));
  await folder.sync(draft);
  fs.renameSync(join(folder.root, draft), join(folder.root, layout.format));
  syncPath(join(folder.root, layout.format));
}
