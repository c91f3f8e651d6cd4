/* A thread that checks folders. */
import { serveThread } from '../../../threads/thread';
import { checkFolder, type FolderCheck, type Verdict } from './folder-check';

const service = {
  check: (checks: readonly FolderCheck[]): Promise<Verdict[]> => Promise.resolve(checks.map(checkFolder)),
};

/** What the thread serves. */
export type CheckService = typeof service;

serveThread(service);
