import { RecentMap } from '../../../../../shared/maps';
import { hashOf, type Blob } from '../events/blob';
import type { Content, FileContent } from '../events/files';
import type { StateStore } from '../storage/state-store';

/** The bytes behind file contents during one operation: those that it read or made, over those in the store. */
export class Contents {
  private readonly fresh = new Map<string, Uint8Array>();
  private readonly loaded = new Map<string, Uint8Array>();
  private readonly similar = new Map<string, readonly string[]>();

  constructor(private readonly store: Pick<StateStore, 'blob'>) {}

  /** A file that holds `bytes`, with the mode and the identity of `like` if that is a file. */
  file(bytes: Uint8Array, like: Content = null): FileContent {
    const hash = hashOf(bytes);
    this.add({ hash, bytes });
    if (like?.kind === 'file') this.similar.set(hash, [like.hash, ...(this.similar.get(like.hash) ?? [])]);
    return { ...(like?.kind === 'file' ? like : {}), kind: 'file', hash, size: bytes.length };
  }

  add({ hash, bytes }: Blob): void {
    this.fresh.set(hash, bytes);
  }

  /** Notes that these hashes are versions of one file, so that the store can keep each as a difference from another. */
  relate(versions: readonly string[]): void {
    for (const hash of versions) this.similar.set(hash, [...(this.similar.get(hash) ?? []), ...versions]);
  }

  /** A file's bytes; none for anything else. */
  async bytes(content: Content): Promise<Uint8Array> {
    return content?.kind === 'file' ? this.blob(content.hash) : new Uint8Array();
  }

  async blob(hash: string): Promise<Uint8Array> {
    const known = this.fresh.get(hash) ?? this.loaded.get(hash);
    if (known) return known;
    const bytes = await this.store.blob(hash);
    this.loaded.set(hash, bytes);
    return bytes;
  }

  /** The blobs that must be stored with events that name these hashes. */
  unstored(hashes: Iterable<string>): Blob[] {
    return [...new Set(hashes)].flatMap((hash) => {
      const bytes = this.fresh.get(hash);
      return bytes ? [{ hash, bytes, similar: this.similar.get(hash) }] : [];
    });
  }
}

const REMEMBERED = { blobs: 512, bytesEach: 32 * 1024 };

/** The blobs of `store`, of which the latest small ones are kept. A search reads every staged file again. */
export function withRecentBlobs(store: Pick<StateStore, 'blob'>): Pick<StateStore, 'blob'> {
  const recent = new RecentMap<Uint8Array>(REMEMBERED.blobs);
  return {
    async blob(hash) {
      const bytes = recent.get(hash) ?? (await store.blob(hash));
      if (bytes.length <= REMEMBERED.bytesEach) recent.set(hash, bytes);
      return bytes;
    },
  };
}

/** The blob of a content, if it is a file. */
export function fileHashOf(content: Content): string | undefined {
  return content?.kind === 'file' ? content.hash : undefined;
}

/** The blobs that these contents name. */
export function hashesOf(...contents: Content[]): string[] {
  return contents.flatMap((content) => fileHashOf(content) ?? []);
}
