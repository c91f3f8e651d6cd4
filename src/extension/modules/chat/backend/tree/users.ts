/* Each user of a tree holds a lock of its own, which frees itself when its process dies. So a death never goes unnoticed. */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { FileLock, isLockHeld } from '../system/file-lock';
import { namesIn } from './folders';

/** Who has a tree open: a run's commands, a person's terminal, or a hosted agent. */
export type UserKind = 'run' | 'terminal' | 'agent';

/** The kind of a dead user whose changes are still to be staged. A command that was cut off is known to have failed. */
export function whoLeftWork(dead: readonly UserKind[]): 'terminal' | 'agent' | undefined {
  return (['terminal', 'agent'] as const).find((kind) => dead.includes(kind));
}

/** Those who have a tree open, or died with it open. */
export class TreeUsers {
  private readonly folder: string;

  constructor(tree: string) {
    this.folder = join(tree, 'users');
  }

  /** Returns the function that leaves. A user who leaves uncollected changes stays on the list, as a dead one does. */
  async join(kind: UserKind): Promise<(isDone: boolean) => Promise<void>> {
    const place = join(this.folder, `${kind}-${randomBytes(6).toString('hex')}`);
    const lock = new FileLock(join(place, 'lock'));
    await lock.take(0);
    return async (isDone) => {
      await lock.close();
      if (isDone) fs.rmSync(place, { recursive: true, force: true });
    };
  }

  async list(): Promise<{ live: UserKind[]; dead: UserKind[] }> {
    const users = { live: [] as UserKind[], dead: [] as UserKind[] };
    for (const name of namesIn(this.folder)) {
      const kind = (['terminal', 'agent'] as const).find((each) => name.startsWith(each)) ?? 'run';
      users[(await this.isAlive(name)) ? 'live' : 'dead'].push(kind);
    }
    return users;
  }

  async forgetDead(): Promise<void> {
    for (const name of namesIn(this.folder)) {
      if (!(await this.isAlive(name))) fs.rmSync(join(this.folder, name), { recursive: true, force: true });
    }
  }

  private isAlive(name: string): Promise<boolean> {
    return isLockHeld(join(this.folder, name, 'lock'));
  }
}
