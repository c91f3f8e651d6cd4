/* What the build puts in the place of workspace-worker.ts. It loads that, as a bundle of its own, with its compiled code. */
import { join } from 'node:path';
import { startStoreThreadEarly } from '../storage/sqlite/store-thread';
import { loadBundle } from '../system/code-cache';

startStoreThreadEarly();
loadBundle(join(__dirname, 'workspace-worker-main.js'));
