/*
 * 1. `open` with O_EXLOCK or O_SHLOCK takes a flock, and with O_NONBLOCK fails instead of waiting.
 * 2. A flock belongs to one opening of the file, so it excludes other threads too.
 * 3. The kernel drops it when the descriptor closes, which the death of its process does.
 */
import { constants } from 'node:fs';
import type { OpenLocking } from './open-file-latch';

// From <sys/fcntl.h>. Node passes them through but does not name them.
const O_SHLOCK = 0x10;
const O_EXLOCK = 0x20;

/** How macOS locks a file as it opens it. */
export const macosLocking: OpenLocking = {
  exclusive: O_EXLOCK | constants.O_NONBLOCK,
  shared: O_SHLOCK | constants.O_NONBLOCK,
  busyCode: 'EAGAIN',
};
