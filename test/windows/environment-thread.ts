/* A worker that tells what its environment holds. */
import { serveThread } from '../../src/extension/modules/chat/backend/system/worker-thread';

serveThread({ read: async (name: string) => process.env[name] });
