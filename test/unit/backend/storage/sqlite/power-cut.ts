import fs from 'node:fs';
import { join } from 'node:path';
import { noise } from '../appends';
import type { Operation } from './disk';

const sectorSize = 512;

type Change = Extract<Operation, { kind: 'write' | 'truncate' }>;

interface File {
  durable: Buffer;
  unsynced: Change[];
}

/** A folder's files by name. */
export type Image = Map<string, Buffer>;

/**
 * Follows the operations on a folder, to say what a power cut might leave of it. Each unsynced write is kept, dropped,
 * or torn: any of its sectors may be missing or garbage. Each unsynced creation, rename or removal is kept or dropped.
 */
export class PowerCut {
  private readonly names = new Map<string, File>();
  private durableNames: Map<string, File>;
  private unsyncedNames: ((names: Map<string, File>) => void)[] = [];
  private draws = 0;

  /** What `folder` holds now counts as durable. */
  constructor(
    folder: string,
    private readonly seed: number,
  ) {
    for (const entry of fs.readdirSync(folder, { withFileTypes: true }).filter((each) => each.isFile())) {
      this.names.set(entry.name, { durable: fs.readFileSync(join(folder, entry.name)), unsynced: [] });
    }
    this.durableNames = new Map(this.names);
  }

  follow(operation: Operation) {
    if (operation.kind === 'sync-folder') {
      [this.durableNames, this.unsyncedNames] = [new Map(this.names), []];
      return;
    }
    const { name } = operation;
    const file = this.names.get(name) ?? { durable: Buffer.alloc(0), unsynced: [] };
    switch (operation.kind) {
      case 'create':
        return this.changeNames((names) => names.set(name, file));
      case 'remove':
        return this.changeNames((names) => names.delete(name));
      case 'rename':
        return this.changeNames((names) => names.set(operation.to, file).delete(name));
      case 'sync':
        file.durable = file.unsynced.splice(0).reduce(apply, file.durable);
        return;
      case 'write':
      case 'truncate':
        file.unsynced.push(operation);
    }
  }

  /** One of the states that the folder could be found in, if the power failed now. */
  image(): Image {
    const names = new Map(this.durableNames);
    for (const change of this.unsyncedNames) if (this.chance(0.5)) change(names);
    const contents = (file: File) =>
      file.unsynced.flatMap((change) => this.remains(change)).reduce(apply, file.durable);
    return new Map([...names].map(([name, file]) => [name, contents(file)]));
  }

  private changeNames(change: (names: Map<string, File>) => void) {
    change(this.names);
    this.unsyncedNames.push(change);
  }

  private remains(change: Change): Change[] {
    if (this.chance(0.3)) return [];
    if (change.kind === 'truncate' || this.chance(0.7)) return [change];
    const sectors: Change[] = [];
    for (let start = 0; start < change.bytes.length; start += sectorSize) {
      const written = change.bytes.subarray(start, start + sectorSize);
      const bytes = this.chance(0.2) ? noise(`${this.draws}`, written.length) : written;
      if (this.chance(0.6)) sectors.push({ ...change, offset: change.offset + start, bytes });
    }
    return sectors;
  }

  private chance(probability: number) {
    return noise(`${this.seed} ${this.draws++}`, 1)[0] < probability * 256;
  }
}

/** Makes `folder` hold exactly `image`. */
export function restore(folder: string, image: Image) {
  for (const name of fs.readdirSync(folder)) fs.rmSync(join(folder, name), { recursive: true });
  for (const [name, bytes] of image) fs.writeFileSync(join(folder, name), bytes);
}

function apply(bytes: Buffer, change: Change): Buffer {
  const size = change.kind === 'truncate' ? change.size : Math.max(bytes.length, change.offset + change.bytes.length);
  const changed = Buffer.alloc(size);
  bytes.copy(changed);
  if (change.kind === 'write') change.bytes.copy(changed, change.offset);
  return changed;
}
