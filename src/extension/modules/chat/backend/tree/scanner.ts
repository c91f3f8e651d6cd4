/*
 * 1. Whether a file has changed is decided by its stamp alone. Events only say which files are worth a look.
 * 2. Where events may have been missed (too many at once, no watch to be had, a disk that others write), all files are.
 * 3. An event that is missed all the same loses nothing: no copy is replaced without a look at its stamp, and a tree
 *    is scanned whole when it is opened and before it is closed.
 */
import fs, { type FSWatcher, type Stats } from 'node:fs';
import { basename, dirname, sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ignoreFileNames } from '../vfs/ignore-rules';
import { unlock } from './copies';
import { FOLDER, isInaccessible, namesIn, stampOf, statsOf, type Yielder } from './folders';
import type { TreeLayout } from './layout';
import type { Manifest } from './manifest';

/** Linux drops events in silence once 16,384 are waiting in a thread, so far fewer count as too many. */
const MOST_EVENTS = 4000;
/** Linux has a limited number of watches for all of a user's programs. */
const MOST_WATCHES = 20_000;
/** The file systems that only this kernel writes: ext4, Btrfs, XFS, tmpfs, overlayfs, F2FS, ZFS and bcachefs. */
const LOCAL_DISKS = [0xef53, 0x9123683e, 0x58465342, 0x01021994, 0x794c7630, 0xf2f52010, 0x2fc12fc1, 0xca451a4e];

let eventsInThread = 0;

/** The files that are not as the manifest has them, each with what is there now. */
export type Differences = Map<string, Stats | undefined>;

interface Scan {
  readonly found: Differences;
  readonly entered: Set<string>;
  readonly yielder: Yielder;
  enters(folder: string): Promise<boolean>;
}

/** Finds what has changed among the user's files, or among a tree's copies. */
export class Scanner {
  /** Absent where every scan is whole. */
  private watchers: Map<string, FSWatcher> | undefined;
  private suspects = new Set<string>();
  /** How many events this thread had seen at the last scan; undefined if the next must be whole. */
  private eventsSeen?: number;
  private areaIds = '';

  constructor(
    private readonly side: 'real' | 'copy',
    private readonly layout: TreeLayout,
    private readonly manifest: Manifest,
  ) {
    const isLocal = (area: string): boolean => LOCAL_DISKS.includes(fs.statfsSync(area).type >>> 0);
    const places = side === 'real' ? layout.areas.folders : [layout.top];
    // Only on Linux is an event waiting by the time that its write has returned.
    if (process.platform === 'linux' && places.every(isLocal)) this.watchers = new Map();
  }

  /** Has the next scan look at `file`. An ignore file may change what any other is to the tree. */
  suspect(file: string): void {
    this.suspects.add(file);
    if (this.side === 'copy' && ignoreFileNames.includes(basename(file))) this.suspectAll();
  }

  suspectAll(): void {
    this.eventsSeen = undefined;
  }

  /** It looks into the folders that `enters` picks. A difference is found again until the manifest has it. */
  async scan(enters: Scan['enters'], yielder: Yielder): Promise<Differences> {
    // Waiting events are read between two turns.
    await nextTurn();
    await nextTurn();
    const areas = this.layout.areas.folders;
    const areaIds = areas.map((area) => statsOf(this.placeOf(area))?.ino).join();
    const isWhole =
      !this.watchers || areaIds !== this.areaIds || eventsInThread - (this.eventsSeen ?? -Infinity) > MOST_EVENTS;
    const [suspects, eventsSeen] = [isWhole ? areas : [...this.suspects].sort(), eventsInThread];
    [this.suspects, this.areaIds, this.eventsSeen] = [new Set(), areaIds, eventsSeen];

    const scan: Scan = { found: new Map(), entered: new Set(), yielder, enters };
    try {
      for (const file of suspects) await this.visitSuspect(file, scan);
    } catch (error) {
      this.suspectAll();
      throw error;
    }
    for (const file of scan.found.keys()) this.suspects.add(file);
    return scan.found;
  }

  close(): void {
    for (const watcher of this.watchers?.values() ?? []) watcher.close();
    this.watchers = undefined;
  }

  /** What lies under a link, or under a folder that is not entered, is not looked at separately. */
  private async visitSuspect(suspect: string, scan: Scan): Promise<void> {
    const area = this.layout.areas.of(suspect);
    if (area === undefined || scan.entered.has(dirname(suspect))) return;
    let file = area;
    for (const name of suspect.slice(area.length).split(sep).slice(1)) {
      if (!statsOf(this.placeOf(file))?.isDirectory() || !(await scan.enters(file))) break;
      file += sep + name;
    }
    await this.visit(file, statsOf(this.placeOf(file)), scan);
  }

  /** Gives a promise only for a folder, since waiting for each file would double the time of a whole scan. */
  private visit(file: string, stats: Stats | undefined, scan: Scan): Promise<void> | undefined {
    const [stamp, item] = [stampOf(stats), this.manifest.get(file)];
    if (stamp !== item?.[this.side] || (!stats && this.isMisnamed(file)))
      scan.found.set(file, stamp ? stats : undefined);
    const isFolder = stamp === FOLDER || this.manifest.namesIn(file).size > 0 || this.watchers?.has(file);
    return isFolder && !scan.entered.has(file)
      ? this.visitFolder(file, stamp === FOLDER ? stats : undefined, scan)
      : undefined;
  }

  private async visitFolder(folder: string, stats: Stats | undefined, scan: Scan): Promise<void> {
    await scan.yielder.rest();
    const place = this.placeOf(folder);
    const enters = await scan.enters(folder);
    if (enters && stats && this.side === 'copy') unlock(place, stats);
    this.watch(folder, enters && stats !== undefined);
    if (!enters) return;
    scan.entered.add(folder);
    const present = new Set(stats ? namesIn(place) : []);
    for (const name of new Set([...present, ...this.manifest.namesIn(folder)])) {
      const visiting = this.visit(
        folder + sep + name,
        present.has(name) ? statsOf(place + sep + name) : undefined,
        scan,
      );
      if (visiting) await visiting;
    }
  }

  /** The folder may be another than the one that was watched under its name. */
  private watch(folder: string, isWanted: boolean): void {
    const earlier = this.watchers?.get(folder);
    this.watchers?.delete(folder);
    try {
      if (isWanted && this.watchers) {
        const watcher = fs.watch(this.placeOf(folder), { persistent: false }, (_, name) => {
          eventsInThread++;
          this.suspect(name === null ? folder : folder + sep + name);
        });
        this.watchers.set(
          folder,
          watcher.on('error', () => this.close()),
        );
        if (this.watchers.size > MOST_WATCHES) this.close();
      }
    } catch (error) {
      if (!isInaccessible(error)) this.close();
    } finally {
      earlier?.close();
    }
  }

  /** A name that is not valid Unicode is listed, but cannot be looked up. */
  private isMisnamed(file: string): boolean {
    return (
      this.side === 'copy' && file.includes('\ufffd') && namesIn(dirname(this.placeOf(file))).includes(basename(file))
    );
  }

  private placeOf(file: string): string {
    return this.side === 'real' ? file : this.layout.locate(file);
  }
}
