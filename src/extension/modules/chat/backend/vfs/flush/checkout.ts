/*
 * A history that is kept outside the workspace's own SQLite file may be shared by several checkouts. What holds only in
 * one of them, a flush or the approval of a command, carries that checkout's mark.
 *
 * The key that makes marks lies beside the local store. So it follows a relink or a renamed folder, and is in no
 * backup, export or log: a mark names no machine, and no other writer of the history can make one.
 */
import { createHmac, randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { readVersioned, writeVersioned } from '../../registry/files';
import { FileLeases } from '../../storage/file-leases';
import { StoredList } from '../../storage/permissions';
import { withLease, type LeaseRequest, type StateStore } from '../../storage/state-store';

const COPIED_STREAM = 'copied-history';
const keySchema = z.object({ key: z.string() });
const keyLease = { name: 'checkout', waitMs: 60_000, busy: 'Another window is setting this workspace up. Try again.' };

/**
 * - `local`: the history was made in the workspace's SQLite file. All of it is this checkout's even without the key, so
 *   a restored backup can recover its flushes.
 * - `copied`: it is in that file now, but came from a store that others could write to.
 * - `elsewhere`: it is in another store.
 */
type HistoryPlace = 'local' | 'copied' | 'elsewhere';

/** This copy of a project, among all that may share its history. */
export class Checkout {
  private readonly keyFile: string;

  /** `localStore` is the workspace's SQLite file. */
  constructor(
    private readonly localStore: string,
    private readonly history: HistoryPlace,
  ) {
    this.keyFile = join(dirname(localStore), 'checkout.json');
  }

  /** The checkout whose SQLite file `localStore` is open as `local`, and whose history is in `history`. */
  static async of(localStore: string, local: StateStore, history: StateStore): Promise<Checkout> {
    if (history !== local) return new Checkout(localStore, 'elsewhere');
    return new Checkout(localStore, (await local.head(COPIED_STREAM)) ? 'copied' : 'local');
  }

  /** Records that a SQLite store is about to get another store's history. The record goes along in every backup. */
  static noteCopyInto(sqlite: StateStore): Promise<void> {
    return new StoredList(sqlite, COPIED_STREAM).update(() => []);
  }

  /** Whether the history is in the workspace's own SQLite file. */
  get isHistoryLocal(): boolean {
    return this.history !== 'elsewhere';
  }

  /** What shows that `subject` was done here. A local history gets marks too, since it may be moved. */
  async mark(subject: string): Promise<string> {
    return (await this.marker())(subject);
  }

  /** Makes marks without waiting, for a subject that is known only as it is stored. */
  async marker(): Promise<(subject: string) => string> {
    const key = (await this.readKey()) ?? (await this.leased(keyLease, () => this.createKey()));
    return (subject) => markOf(subject, key);
  }

  /** Tells whether `subject`, which was stored with `mark`, was done here. */
  async made(subject: string, mark: string | undefined): Promise<boolean> {
    if (this.history === 'local') return true;
    const key = await this.readKey();
    return key !== undefined && mark === markOf(subject, key);
  }

  /** Does `work` under a lease of this machine's, unless the history's own leases are such. No lost connection frees it. */
  guarded<Result>(lease: LeaseRequest, work: () => Promise<Result>): Promise<Result> {
    return this.isHistoryLocal ? work() : this.leased(lease, work);
  }

  private leased<Result>(request: LeaseRequest, work: () => Promise<Result>): Promise<Result> {
    const leases = new FileLeases(this.localStore);
    return withLease({ lease: (name, waitMs) => leases.take(name, waitMs) }, request, work);
  }

  private async readKey(): Promise<string | undefined> {
    const reading = await readVersioned(this.keyFile, keySchema);
    return reading.state === 'intact' ? reading.value.key : undefined;
  }

  private async createKey(): Promise<string> {
    const found = await this.readKey();
    if (found !== undefined) return found;
    const key = randomBytes(32).toString('hex');
    await writeVersioned(this.keyFile, { key });
    return key;
  }
}

function markOf(subject: string, key: string): string {
  return createHmac('sha256', key).update(subject).digest('base64url');
}
