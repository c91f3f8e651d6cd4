/*
 * The journal makes one step of a change to several files. It is empty, or says what whoever finds it must cut and
 * remove: to undo an append, or to finish a deletion. One that fails its checksum was torn before anything had begun.
 */
import * as z from 'zod';
import { parseJson } from '../parse-json';
import { layout, patterns } from './layout';
import { lineOf, readLine } from './lines';
import type { StoreFolder } from './store-folder';

const removable = [patterns.log, patterns.snapshots, patterns.snapshot, patterns.blob];
const journalSchema = z.object({ pending: z.enum(['append', 'delete']) });
const stepsSchema = z.object({
  cut: z.array(z.object({ path: z.string().regex(patterns.log), size: z.int().min(0) })),
  remove: z.array(z.string().refine((path) => removable.some((pattern) => pattern.test(path)))),
});

/** The logs to cut to a size, and the files to remove. */
export type JournalSteps = z.infer<typeof stepsSchema>;

/** From now on, these steps are taken unless the journal is cleared first. */
export async function writeJournal(
  folder: StoreFolder,
  pending: 'append' | 'delete',
  steps: JournalSteps,
): Promise<void> {
  folder.write(layout.journal, 0, lineOf({ pending }, JSON.stringify(steps)));
  await folder.sync(layout.journal);
}

/** Calls the journal's steps off. */
export function clearJournal(folder: StoreFolder): Promise<void> {
  return folder.cut(layout.journal, 0);
}

/** Makes the journal durable as it is now, which a writer that was killed may have left undone. */
export async function settleJournal(folder: StoreFolder): Promise<void> {
  folder.write(layout.journal, 0, Buffer.alloc(0));
  await folder.sync(layout.journal);
  folder.syncNames([layout.journal]);
}

/** Takes the journal's steps, if it has any. A crash meanwhile leaves them to be taken again. */
export async function followJournal(folder: StoreFolder): Promise<void> {
  const bytes = folder.read(layout.journal);
  if (!bytes?.length) return;
  const line = readLine(bytes, journalSchema);
  if (line) {
    const steps = stepsSchema.safeParse(parseJson(line.data)).data;
    if (!steps) throw folder.damaged(layout.journal, 'it names files that no store has', 'Empty that file.');
    await settleJournal(folder);
    for (const { path, size } of steps.cut) await folder.cut(path, size);
    for (const path of steps.remove) folder.remove(path);
    folder.syncNames(steps.remove);
  }
  await clearJournal(folder);
}
