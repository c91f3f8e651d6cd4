import fs from 'node:fs';
import v8 from 'node:v8';

/** What a mirror put in one folder, by name. The top one is by the areas' absolute names. */
export type Inventory = Map<string, Item>;

/** A folder, or something that is handled as one piece. */
export type Item = Inventory | Piece;

/** The stamps of the user's file and of its copy. There is no copy of what was too large. */
export type Piece = readonly [real: string, copy?: string];

/** The inventory that was saved at `file`; undefined if there is none that this version of Node can read. */
export function loadInventory(file: string): Inventory | undefined {
  try {
    const saved: unknown = v8.deserialize(fs.readFileSync(file));
    return saved instanceof Map ? (saved as Inventory) : undefined;
  } catch {
    return undefined;
  }
}

/** Saves an inventory. It is only a cache: without it the mirror is made again. */
export function saveInventory(file: string, inventory: Inventory): void {
  fs.writeFileSync(file, v8.serialize(inventory));
}
