/*
 * 1. A tree is a folder that belongs to whoever holds its lock, which frees itself when that process dies.
 * 2. Only a tree that was closed in good order has a label. Any other is never reused or harvested: it is deleted,
 *    or left for a cleanup if it was kept for a person's work.
 * 3. A tree's name is never used again, so a command that outlives a deleted tree cannot write to a new one.
 */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { FileLock } from '../../storage/lock/file-lock';
import { measure, namesIn, remove, unlessClosed } from './folders';

const labelSchema = z.object({
  /** The session and the version whose leftovers it holds. */
  owner: z.string(),
  /** The way and the areas. A tree is of use only for the same. */
  shape: z.string(),
  closedAt: z.number(),
  /** The paths that did not hold the user's saved file, each with the last time that this was so. */
  differed: z.array(z.tuple([z.string(), z.number()])),
});

/** What a closed tree holds. */
export type Label = z.infer<typeof labelSchema>;

/** Whose a tree is, and what it is a likeness of. */
export type Identity = Pick<Label, 'owner' | 'shape'>;

/** Another session's tree is taken over, which is quicker than making one, once it is this idle or there are this many. */
const SPARE = { idleMs: 60 * 60 * 1000, trees: 8 };
const TREE_NAME = /^[0-9a-f]{12}$/;

/** A tree's folder, held by this process. */
export class Slot {
  readonly folder: string;
  private readonly lock: FileLock;

  constructor(pool: string, name: string) {
    this.folder = join(pool, name);
    this.lock = new FileLock(join(pool, 'locks', name));
  }

  readLabel(): Label | undefined {
    const text = unlessClosed(() => fs.readFileSync(this.labelFile, 'utf8'));
    try {
      return labelSchema.parse(JSON.parse(text ?? ''));
    } catch {
      return undefined;
    }
  }

  async tryHold(): Promise<boolean> {
    const isHeld = await this.lock.take(0);
    if (!isHeld) await this.lock.close();
    return isHeld;
  }

  /** Marks the tree as in use. */
  removeLabel(): void {
    fs.rmSync(this.labelFile, { force: true });
  }

  /** Has the tree outlive its holder's death, until it is released with a label. */
  keep(): void {
    fs.writeFileSync(this.keepFile, '');
  }

  get isKept(): boolean {
    return fs.existsSync(this.keepFile);
  }

  /** Lets go of the tree, with a new label if one is given. */
  async release(label?: Label): Promise<void> {
    try {
      if (!label) return;
      fs.rmSync(this.keepFile, { force: true });
      unlessClosed(() => fs.writeFileSync(this.labelFile, JSON.stringify(label)));
    } finally {
      await this.lock.close();
    }
  }

  async discard(): Promise<void> {
    try {
      this.removeLabel();
      await remove(this.folder);
    } finally {
      await this.release();
    }
  }

  private get keepFile(): string {
    return join(this.folder, 'keep');
  }

  private get labelFile(): string {
    return join(this.folder, 'label.json');
  }
}

/** The trees of one workspace, shared by all processes. */
export class TreePool {
  constructor(readonly folder: string) {}

  /** Holds the tree that suits an owner best: its own, a spare one, or a new one. */
  async take(owner: string, shape: string): Promise<{ slot: Slot; label?: Label }> {
    const trees = this.slots().map((slot) => ({ slot, label: slot.readLabel() }));
    const closed = trees
      .flatMap(({ slot, label }) => (label ? [{ slot, ...label }] : []))
      .sort((a, b) => a.closedAt - b.closedAt);
    const own = closed.filter((tree) => tree.owner === owner && tree.shape === shape).reverse();
    const spare = closed.filter((tree) => closed.length >= SPARE.trees || Date.now() - tree.closedAt > SPARE.idleMs);

    for (const { slot } of trees.filter(({ label }) => !label)) await this.discardIfAbandoned(slot);
    for (const { slot } of new Set([...own, ...spare])) {
      if (!(await slot.tryHold())) continue;
      const label = slot.readLabel();
      if (label?.shape !== shape) await slot.discard();
      else {
        slot.removeLabel();
        return { slot, label };
      }
    }
    return { slot: await this.create() };
  }

  /** Holds a new, empty folder. */
  async create(): Promise<Slot> {
    for (;;) {
      const slot = new Slot(this.folder, randomBytes(6).toString('hex'));
      if (!(await slot.tryHold())) continue;
      // It will hold copies of the user's secrets.
      fs.mkdirSync(slot.folder, { recursive: true, mode: 0o700 });
      return slot;
    }
  }

  /** Deletes the trees that nobody holds, and gives their size. */
  async prune(dryRun: boolean): Promise<number> {
    let bytes = 0;
    for (const slot of this.slots()) {
      if (!(await slot.tryHold())) continue;
      try {
        bytes += (await measure(slot.folder)).bytes;
      } finally {
        await (dryRun ? slot.release() : slot.discard());
      }
    }
    return bytes;
  }

  private async discardIfAbandoned(slot: Slot): Promise<void> {
    if (!(await slot.tryHold())) return;
    // One that a stray command still writes to may not go yet. That is no reason to refuse a new tree.
    await (slot.isKept || slot.readLabel() ? slot.release() : slot.discard().catch(() => undefined));
  }

  private slots(): Slot[] {
    return namesIn(this.folder)
      .filter((name) => TREE_NAME.test(name))
      .map((name) => new Slot(this.folder, name));
  }
}
