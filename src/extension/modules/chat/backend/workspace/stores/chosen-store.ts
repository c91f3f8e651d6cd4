/* The store that the user chose for a workspace. The choice lies beside its local store, so every host follows it. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { GreenroomError, hasCode } from '../../model/errors';
import { readVersioned, writeVersioned } from '../../storage/registry/versioned-file';
import type { WorkspaceLocation } from '../../storage/registry/workspace-query';
import { methodsOf } from '../../storage/read-only-store';
import type { StateStore } from '../../storage/state-store';
import { parseStoreChoice, storeName, type StoreChoice } from '../../storage/store-choice';

const choiceSchema = z.object({ store: z.string() });

/** A workspace's choice, as it was when this process read it. */
export class ChosenStore {
  private constructor(
    readonly choice: StoreChoice,
    private readonly file: string,
    private readonly stamp: string,
  ) {}

  static async read(location: WorkspaceLocation): Promise<ChosenStore> {
    const file = fileOf(location);
    const stamp = stampOf(file);
    const reading = await readVersioned(file, choiceSchema);
    if (reading.state === 'damaged')
      throw new GreenroomError(
        'damaged',
        `${file} is unreadable. Choose the store again with \`greenroom store use\`.`,
      );
    const choice = parseStoreChoice(reading.state === 'intact' ? reading.value.store : 'sqlite', dirname(file));
    return new ChosenStore(choice, file, stamp);
  }

  /** Choosing the store that is in use changes nothing, so that those who have it open carry on. */
  static async write(location: WorkspaceLocation, choice: StoreChoice): Promise<void> {
    const present = await ChosenStore.read(location).catch((error: unknown) => {
      if (!hasCode(error, 'damaged', 'invalid')) throw error;
    });
    const store = storeName(choice);
    if (!present || storeName(present.choice) !== store) await writeVersioned(fileOf(location), { store });
  }

  /** `store`, refusing to write once another is chosen, where nobody would find what it wrote. */
  guard(store: StateStore): StateStore {
    const check = (outcome: string): void => {
      if (!this.isOutdated) return;
      throw new GreenroomError('busy', `This workspace's history is in another store now, so ${outcome}. Start again.`);
    };
    const unlessLeft = async (write: () => Promise<void>): Promise<void> => {
      check('nothing was changed');
      await write();
      // A write that had to wait may have landed after a move's last look.
      check('the last change may not have gone along');
    };
    return {
      ...methodsOf(store),
      append: (append) => unlessLeft(() => store.append(append)),
      appendAll: (spool) => unlessLeft(() => store.appendAll(spool)),
      delete: (id, expected) => unlessLeft(() => store.delete(id, expected)),
      shrink: () => unlessLeft(() => store.shrink()),
    };
  }

  /** Whether another store has been chosen since. */
  get isOutdated(): boolean {
    return stampOf(this.file) !== this.stamp;
  }
}

function fileOf({ store }: WorkspaceLocation): string {
  return join(dirname(store), 'store.json');
}

function stampOf(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : '';
}
