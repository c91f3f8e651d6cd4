import fs from 'node:fs';
import v8 from 'node:v8';
import { STAMP_LENGTH, type SafeStamp, type Stamp } from '../stamps';

/** The stamps of the user's file and of its copy. There is no copy of what was too large. */
export interface Stamped {
  readonly real: SafeStamp;
  readonly copy?: Stamp;
}

/** Something that is handled as one piece. Git's objects are borrowed, and so never need bringing up to date. */
type Piece = Stamped | 'borrowed';

/** What a mirror put at one name. */
export type Item = Inventory | Piece;

/** A folder's files in a form that is quick to save, to load, and to hand to another thread. */
export interface Packed {
  /** Each is followed by a slash. */
  readonly names: string;
  readonly real: Float64Array;
  readonly copy: Float64Array;
}

type Saved = [folders: [string, Saved][], pieces: Packed | Map<string, Piece>, isOptional: boolean, listed?: Stamp];

/** Tells an item that has stamps from the others. */
export function isStamped(item: Item | undefined): item is Stamped {
  return typeof item === 'object' && !(item instanceof Inventory);
}

/** The names in `Packed.names`. */
export function splitNames(names: string): string[] {
  return names.split('/').slice(0, -1);
}

/** What a mirror put in one folder, by name. The top one is by the areas' absolute names. */
export class Inventory {
  readonly folders = new Map<string, Inventory>();
  private pieces: Packed | Map<string, Piece> = new Map();
  private listedStamp?: Stamp;
  private hasChanged = false;

  /** `isOptional` says that it held no sources when it was copied, so that a walk is likely to leave it out. */
  constructor(readonly isOptional = false) {}

  /** The inventory that was saved at `file`; undefined if there is none that this version of Node can read. */
  static load(file: string): Inventory | undefined {
    try {
      // With `v8.deserialize`, arrays would share the file's buffer, and each would take all of it to another thread.
      const deserializer = new v8.Deserializer(fs.readFileSync(file));
      deserializer.readHeader();
      return Inventory.from(deserializer.readValue() as Saved);
    } catch {
      return undefined;
    }
  }

  private static from([folders, pieces, isOptional, listed]: Saved): Inventory {
    const inventory = new Inventory(isOptional);
    for (const [name, saved] of folders) inventory.folders.set(name, Inventory.from(saved));
    inventory.pieces = pieces;
    inventory.listedStamp = listed;
    return inventory;
  }

  /** Whether it, or one inside it, has changed since it was made or loaded. */
  get isUnsaved(): boolean {
    return this.hasChanged || [...this.folders.values()].some((folder) => folder.isUnsaved);
  }

  /** A stamp that the folder's copy had while it held exactly these names. Any change to the inventory forgets it. */
  get listed(): Stamp | undefined {
    return this.listedStamp;
  }

  set listed(stamp: Stamp | undefined) {
    this.listedStamp = stamp;
    this.hasChanged = true;
  }

  names(): string[] {
    return [...this.folders.keys(), ...this.unpacked().keys()];
  }

  get(name: string): Item | undefined {
    return this.folders.get(name) ?? this.unpacked().get(name);
  }

  set(name: string, item: Item): void {
    this.delete(name);
    if (item instanceof Inventory) this.folders.set(name, item);
    else this.unpacked().set(name, item);
    this.listed = undefined;
  }

  /** False if there was no such item. */
  delete(name: string): boolean {
    const wasThere = this.folders.delete(name) || this.unpacked().delete(name);
    if (wasThere) this.listed = undefined;
    return wasThere;
  }

  /** Undefined unless two plain stamps say all there is to say of each piece. */
  packed(): Packed | undefined {
    if (!(this.pieces instanceof Map)) return this.pieces;
    const length = this.pieces.size * STAMP_LENGTH;
    const packed = { names: '', real: new Float64Array(length), copy: new Float64Array(length) };
    for (const [index, [name, piece]] of [...this.pieces].entries()) {
      if (!isStamped(piece) || !piece.copy || piece.real.hash !== undefined) return undefined;
      packed.names += `${name}/`;
      packed.real.set(piece.real.stamp, index * STAMP_LENGTH);
      packed.copy.set(piece.copy, index * STAMP_LENGTH);
    }
    return (this.pieces = packed);
  }

  /** It is only a cache: without it the mirror is made again. */
  save(file: string): void {
    const serializer = new v8.Serializer();
    serializer.writeHeader();
    serializer.writeValue(this.saved());
    fs.writeFileSync(file, serializer.releaseBuffer());
  }

  private saved(): Saved {
    const folders = [...this.folders].map(([name, folder]): [string, Saved] => [name, folder.saved()]);
    return [folders, this.packed() ?? this.pieces, this.isOptional, this.listedStamp];
  }

  private unpacked(): Map<string, Piece> {
    if (this.pieces instanceof Map) return this.pieces;
    const { names, real, copy } = this.pieces;
    const stampAt = (stamps: Float64Array, index: number): Stamp => [
      ...stamps.subarray(index * STAMP_LENGTH, (index + 1) * STAMP_LENGTH),
    ];
    const pieces = splitNames(names).map((name, index): [string, Piece] => [
      name,
      { real: { stamp: stampAt(real, index) }, copy: stampAt(copy, index) },
    ]);
    return (this.pieces = new Map(pieces));
  }
}
