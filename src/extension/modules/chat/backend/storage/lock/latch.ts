/** One contender's handle on an operating system's means of exclusion. It never waits; `FileLock` does. */
export interface Latch {
  /** May fail although nobody holds the latch, when it races with another contender. */
  tryTake(): Promise<boolean>;
  release(): void;
  /** Whether a live contender, this one too, holds the latch. */
  isHeld(): Promise<boolean>;
  /** Releases the latch and removes what this contender left on disk. */
  close(): void;
}
