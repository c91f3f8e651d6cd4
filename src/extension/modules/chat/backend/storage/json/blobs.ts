import { hashOf } from '../../model/blob';
import { missingBlob } from '../store-errors';
import { blobPath, patterns } from './layout';
import type { LogIndexes } from './logs';
import type { StoreFolder } from './store-folder';

/** A blob's bytes, if its file has them. */
export function intactBlob(folder: StoreFolder, hash: string): Buffer | undefined {
  const bytes = folder.read(blobPath(hash));
  return bytes && hashOf(bytes) === hash ? bytes : undefined;
}

/** The verified bytes of a blob. */
export async function readBlob(folder: StoreFolder, logs: LogIndexes, hash: string): Promise<Uint8Array> {
  if (!patterns.hash.test(hash)) throw missingBlob(folder.root, hash);
  const bytes = intactBlob(folder, hash);
  if (bytes) return new Uint8Array(bytes);
  if (!folder.stat(blobPath(hash)) && !(await logs.areKnownToHold(hash))) throw missingBlob(folder.root, hash);
  throw folder.damaged(blobPath(hash), 'it is missing, or does not match its name');
}
