/*
 * 1. Siblings' locks are events in their supervisor's log, so they survive a restart and no two can be taken at once.
 * 2. A task holds its locks until it ends, which for approved work is in the transaction that merges it.
 * 3. A worker that gets a lock catches up with its supervisor's overlay before it writes.
 * 4. It waits only for a sibling that does not, through others, wait for it. Otherwise it is told who holds the path.
 *    A holder has started, so it waits for no dependency; and waiting takes no slot. So there is no deadlock.
 * 5. A path is locked on every level, by each task that the worker is part of. Only the lowest level waits.
 */
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { clip } from '../agents/excerpt';
import { noteForModel } from '../agents/notes';
import type { PathLocks, RunEnding } from '../agents/run';
import type { SessionEvent } from '../events/events';
import type { SessionState } from '../events/session-state';
import { taskId, type Task } from '../events/tasks';
import type { Staging } from '../vfs/overlay';
import { ancestorsOf, foldName } from '../vfs/paths';
import { catchUp, markUnseen } from './task-changes';

/** Whose locks they are. */
export interface LockHolder {
  readonly supervisor: string;
  readonly worker: string;
  /** The numbers of the task, from the top. */
  readonly task: readonly number[];
}

interface Lock {
  readonly holder: Task;
  readonly path: string;
}

/** One task's locks. */
export class TaskLocks implements PathLocks {
  private readonly number: number;

  constructor(
    private readonly staging: Staging,
    private readonly holder: LockHolder,
    private readonly above?: PathLocks,
  ) {
    this.number = holder.task.at(-1) ?? 0;
  }

  async holds(paths: readonly string[]): Promise<boolean> {
    const state = await this.staging.log.state(this.holder.supervisor);
    return this.missing(state, paths).length === 0 && (await this.above?.holds(paths)) !== false;
  }

  async acquire(paths: readonly string[], { wait }: { readonly wait: boolean }): Promise<RunEnding | undefined> {
    await this.above?.acquire(paths, { wait: false });
    const stored = await this.staging.log.update(this.holder.supervisor, (state) => {
      const wanted = this.missing(state, paths);
      const lock = wanted.map(this.rivalsIn(state)).find(Boolean);
      if (!lock) return this.locking(wanted);
      if (!wait || this.isAwaitedBy(lock.holder, tasksOf(state))) throw this.refusal(lock);
      return { events: [{ type: 'lock-awaited', task: this.number, holder: lock.holder.number, path: lock.path }] };
    });
    const awaited = stored && tasksOf(stored).find(({ number }) => number === this.number)?.waitsFor;
    if (awaited) return { status: 'waiting', reason: `Task ${this.idOf(awaited.task)} holds ${awaited.path}.` };
    await this.catchUp();
    return undefined;
  }

  async takeFree(paths: readonly string[]): Promise<void> {
    await this.reserve(paths);
    await this.catchUp();
  }

  /** Like `takeFree`, for a worker that is yet to be created. */
  async reserve(paths: readonly string[]): Promise<void> {
    await this.above?.takeFree(paths);
    await this.staging.log.update(this.holder.supervisor, (state) => {
      const rivalOf = this.rivalsIn(state);
      return this.locking(this.missing(state, paths).filter((path) => !rivalOf(path)));
    });
  }

  /** Brings what has been merged since into the worker's overlay, and tells it so. */
  async catchUp(): Promise<void> {
    const { staging, holder } = this;
    await staging.transact(holder.worker, async (overlay) => {
      const changed = await catchUp(overlay, await staging.log.state(holder.supervisor));
      markUnseen(overlay, changed);
      const paths = clip(changed.map(({ path }) => path).join(', '), limits.lineCharacters);
      const told = noteForModel(
        `The work of others has changed these files. Read them again before you change them: ${paths}`,
      );
      return { result: undefined, change: overlay.change(changed.length > 0 ? [told] : []) };
    });
  }

  private missing(state: SessionState, paths: readonly string[]): string[] {
    const own = tasksOf(state).find(({ number }) => number === this.number);
    const held = new Set(own?.locks.map(({ path }) => path));
    return paths.filter((path) => !held.has(path));
  }

  private locking(paths: string[]): { events: SessionEvent[] } | undefined {
    return paths.length > 0 ? { events: [{ type: 'paths-locked', task: this.number, paths }] } : undefined;
  }

  /** Finds a sibling's lock on a path, above it or under it, however the disk treats case. */
  private rivalsIn(state: SessionState): (path: string) => Lock | undefined {
    const [on, under] = [new Map<string, Lock>(), new Map<string, Lock>()];
    for (const holder of tasksOf(state).filter(({ number }) => number !== this.number)) {
      for (const { path } of holder.locks) {
        on.set(foldName(path), { holder, path });
        for (const folder of ancestorsOf(foldName(path))) under.set(folder, { holder, path });
      }
    }
    return (given) => {
      const path = foldName(given);
      return [path, ...ancestorsOf(path)].map((each) => on.get(each)).find(Boolean) ?? under.get(path);
    };
  }

  private isAwaitedBy({ number, waitsFor }: Task, tasks: readonly Task[]): boolean {
    const others = tasks.filter((task) => task.number !== number);
    const next = others.find((task) => task.number === waitsFor?.task);
    return next !== undefined && (next.number === this.number || this.isAwaitedBy(next, others));
  }

  private refusal({ holder, path }: Lock): GreenroomError {
    return new GreenroomError(
      'refused',
      `Task ${this.idOf(holder.number)} holds ${path}, and this call cannot wait for it. Nothing was changed. ` +
        'Do the rest of your task, and name what is left under deviations.',
    );
  }

  private idOf(sibling: number): string {
    return taskId([...this.holder.task.slice(0, -1), sibling]);
  }
}

function tasksOf({ work }: SessionState): readonly Task[] {
  return work.delegation?.tasks ?? [];
}
