/*
 * 1. UV_FS_O_EXLOCK opens a file with no sharing: it fails while any other handle is open, and later openings fail.
 * 2. That holds between handles, so it excludes other threads too.
 * 3. Windows closes the handle when its process dies.
 */
import type { OpenLocking } from './open-file-latch';

// From libuv's uv/win.h. Node passes it through but does not name it.
const UV_FS_O_EXLOCK = 0x10000000;

/** How Windows locks a file as it opens it. */
export const windowsLocking: OpenLocking = { exclusive: UV_FS_O_EXLOCK, shared: 0, busyCode: 'EBUSY' };
