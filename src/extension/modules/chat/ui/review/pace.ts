import { setTimeout as sleep } from 'node:timers/promises';

/** About the time that it takes to notice that another change is on screen. */
const glanceMs = 300;

/** Lets one decision through at a time, with a glance between two, so that a double press decides one hunk. */
export class DoublePressGuard {
  private busy = false;

  constructor(private readonly pause: () => Promise<void> = () => sleep(glanceMs)) {}

  /** Runs `decide`, unless the last decision is under way or only just over. Resolves when the next may start. */
  async run(decide: () => Promise<void>): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    try {
      await decide();
      await this.pause();
    } finally {
      this.busy = false;
    }
  }
}
