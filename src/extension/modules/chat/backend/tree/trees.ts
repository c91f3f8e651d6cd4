/*
 * A workspace's trees lie in one folder:
 *
 *   SESSION/SHAPE/     its tree. Another set of roots, or another way of showing it, is another shape.
 *   SESSION/check-ID/  a tree whose changes are thrown away: for one command, or for a run in plan mode.
 *   SESSION/aside/ID/  files that could not be staged, and the user's from before a command wrote them.
 *   locks/
 */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { GreenroomError, messageOf, systemCode, unlessFails } from '../../../../../shared/errors';
import { hashOf } from '../events/blob';
import type { SessionSummary } from '../storage/session-codec';
import { withLock } from '../system/file-lock';
import type { Staging } from '../vfs/overlay';
import { removeFolder } from './copies';
import { namesIn, statsOf, walk, Yielder } from './folders';
import { Areas } from './layout';
import { Repositories } from './repositories';
import { mayHaveSandbox, probeMachine, type Machine } from './sandbox/machine';
import { Tree, type TreeSetup } from './tree';
import { TreeUsers, whoLeftWork, type UserKind } from './users';
import { savedVersion, stagedVersion, type TreeVersion } from './version';

const SESSION_NAME = /^[0-9a-f]{12}$/;
const DAY_MS = 24 * 60 * 60 * 1000;
/** Of the trees without unflushed work, this many stay for a day, to spare their sessions a new copy. */
const SPARE_TREES = 3;
/** A session that this store does not have may be another store's. */
const UNKNOWN_DAYS = 7;

/** How a workspace keeps its trees. */
export interface TreesOptions {
  /** Greenroom's own data, which a sandbox hides. */
  readonly ownData?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** Why this process may open no tree, if that is so. */
  readonly refusal?: string;
}

/** A tree whose changes are never staged. */
export interface ThrowawayTree {
  readonly tree: Tree;
  discard(): Promise<void>;
}

/** Opens and deletes the trees of a workspace's sessions. */
export class Trees {
  private readonly env: NodeJS.ProcessEnv;
  private readonly repositories: Repositories;
  private probed?: Promise<Machine>;
  private expected?: Promise<boolean>;

  /** `place` is this workspace's private folder for them, outside the project. */
  constructor(
    private readonly staging: Staging,
    private readonly place: string,
    private readonly options: TreesOptions = {},
  ) {
    this.env = options.env ?? process.env;
    this.repositories = new Repositories(this.env);
  }

  /** What this machine offers. Where it has no sandbox, the user may install one, so `again` tries anew. */
  async machine({ again = false } = {}): Promise<Machine> {
    const known = await this.probed?.catch(() => undefined);
    if (known && (known.sandbox.works || !again)) return known;
    return (this.probed = this.explaining(() => probeMachine(this.place, this.env)));
  }

  /** Tells whether commands will have a sandbox, without making a run wait for the self-test. */
  async expectsSandbox(): Promise<boolean> {
    const known = await this.probed?.catch(() => undefined);
    return known ? known.sandbox.works : (this.expected ??= mayHaveSandbox(this.env));
  }

  /** Tells whether a session has a tree, or would take over the files of one. */
  async exists(session: string): Promise<boolean> {
    const hasTree = treesOf(this.place, session).length > 0;
    const supervisor = hasTree ? undefined : await this.supervisorOf(session);
    return supervisor === undefined ? hasTree : this.exists(supervisor);
  }

  /** Opens a session's tree. An agent's starts with the ignored files of its supervisor's. */
  open(session: string, kind: UserKind, signal?: AbortSignal): Promise<Tree> {
    return this.explaining(async () => {
      const origin = async (): Promise<Tree | undefined> => this.openIfThere(await this.supervisorOf(session), signal);
      return Tree.open(await this.setUp(session, kind, stagedVersion), signal, origin);
    });
  }

  /** Makes a throwaway tree that shows one version of a session, with the ignored files of the session's own tree. */
  async openCopy(
    session: string,
    version: TreeVersion,
    signal: AbortSignal,
    renewed?: readonly string[],
  ): Promise<ThrowawayTree> {
    const setup = { ...(await this.setUp(session, 'run', version, `check-${newId()}`)), renewed };
    await this.removeAbandoned(session);
    // Shared folders show that tree's layers, so it has to stay.
    const held = await this.openIfThere(session, signal);
    try {
      const copy = await this.openThrowaway(setup, signal, () => this.openIfThere(session, signal));
      return { tree: copy.tree, discard: () => copy.discard().finally(() => held?.close()) };
    } catch (error) {
      await held?.close();
      throw error;
    }
  }

  /** Like `openCopy`, for as long as `use` takes. */
  async withCopy<Result>(
    session: string,
    version: TreeVersion,
    signal: AbortSignal,
    use: (tree: Tree) => Promise<Result>,
    renewed?: readonly string[],
  ): Promise<Result> {
    return useOnce(await this.openCopy(session, version, signal, renewed), use);
  }

  /** Makes a throwaway tree of the user's saved files, with nothing that an agent has written. */
  async withUsersFiles<Result>(
    session: string,
    signal: AbortSignal,
    use: (tree: Tree) => Promise<Result>,
  ): Promise<Result> {
    const setup = await this.setUp(session, 'run', savedVersion, `check-${newId()}`);
    return useOnce(await this.openThrowaway(setup, signal), use);
  }

  /** Stages what terminals and hosted agents left when they were cut off, and gives what the user must hear of that. */
  async recover(): Promise<string[]> {
    const notes: string[] = [];
    for (const session of sessionsIn(this.place)) {
      const { live, dead } = await usersOf(this.place, session);
      if (!whoLeftWork(dead) || live.length > 0 || !(await this.summaryOf(session))) continue;
      const tree = await this.open(session, 'run');
      const [isAgent, sentences] = [whoLeftWork(dead) === 'agent', tree.takeNotes()];
      const who = isAgent ? 'The agent' : 'A staged terminal or command';
      if (!isAgent || sentences.length > 0)
        notes.push([`${who} of session ${session} was cut off.`, ...sentences].join(' '));
      await tree.close();
    }
    return notes;
  }

  async hasTerminal(session: string): Promise<boolean> {
    return (await usersOf(this.place, session)).live.includes('terminal');
  }

  /** Why a session has to stay, if its trees give a reason. */
  async reasonToKeep(session: string): Promise<string | undefined> {
    const { live, dead } = await usersOf(this.place, session);
    if (live.includes('terminal')) return 'it has a staged terminal open';
    if (dead.includes('agent')) return 'an agent left work in it that is not staged';
    const isSetAside = namesIn(this.asideOf(session)).some((name) => name.startsWith('terminal'));
    return dead.includes('terminal') || isSetAside ? 'a terminal left work in it that is not staged' : undefined;
  }

  /** The folder in which some files of a session were set aside. */
  asideOf(session: string, id = ''): string {
    return join(this.place, session, 'aside', id);
  }

  /** Deletes the trees of a session that nobody has open. With `isGone`, also the files that were set aside. */
  async remove(session: string, { isGone = false } = {}): Promise<void> {
    if (!statsOf(join(this.place, session))) return;
    for (const name of treesOf(this.place, session)) await this.removeIfIdle(session, name, isGone);
    const folder = join(this.folder, session);
    if (treesOf(this.place, session).length === 0 && (isGone || !statsOf(this.asideOf(session))))
      await removeFolder(folder);
  }

  /** Deletes the trees that are unlikely to be wanted again. */
  async sweep(): Promise<void> {
    const idle = await this.withoutWork();
    for (const { session, summary, idleMs } of idle) {
      const isSpare =
        idle.filter((each) => each.summary && !each.summary.agent && each.idleMs < idleMs).length < SPARE_TREES;
      const stays = summary ? isSpare && !summary.agent && idleMs < DAY_MS : idleMs < UNKNOWN_DAYS * DAY_MS;
      if (!stays) await this.remove(session, { isGone: !summary });
    }
  }

  /** Deletes every tree whose session has no unflushed work, and gives the bytes that this frees. */
  async prune({ dryRun = false } = {}): Promise<number> {
    let bytes = 0;
    for (const { session, summary } of await this.withoutWork()) {
      for (const name of treesOf(this.place, session)) {
        for await (const { stats } of walk(join(this.place, session, name), new Yielder()))
          bytes += stats.isFile() ? stats.size : 0;
      }
      if (!dryRun) await this.remove(session, { isGone: !summary });
    }
    return bytes;
  }

  /** Commands print it by its real name. It will hold copies of the user's files. */
  private get folder(): string {
    fs.mkdirSync(this.place, { recursive: true, mode: 0o700 });
    return fs.realpathSync.native(this.place);
  }

  private async setUp(session: string, kind: UserKind, version: TreeVersion, given?: string): Promise<TreeSetup> {
    const { staging, env, repositories, folder } = this;
    if (this.options.refusal !== undefined) throw new GreenroomError('refused', this.options.refusal);
    await staging.log.summary(session);
    const areas = new Areas(staging.disk.roots, folder);
    const machine = await this.machine();
    const name =
      given ??
      hashOf(
        JSON.stringify([areas.folders, areas.roots.all, machine.bubblewrap !== undefined, machine.hasOverlays]),
      ).slice(0, 6);
    return {
      ...{ staging, machine, areas, repositories, env, session, version, kind },
      ownData: [folder, ...(this.options.ownData ?? [])],
      folder: join(folder, session, name),
      lock: this.lockOf(session, name),
      newAside: (of) => join(folder, session, 'aside', `${of}-${newId()}`),
    };
  }

  private async openThrowaway(
    setup: TreeSetup,
    signal: AbortSignal,
    origin?: () => Promise<Tree | undefined>,
  ): Promise<ThrowawayTree> {
    const remove = async (): Promise<void> => {
      await Tree.remove(setup.folder);
      await removeFolder(setup.lock);
    };
    try {
      const tree = await this.explaining(() => Tree.open(setup, signal, origin));
      return { tree, discard: () => tree.close().finally(remove) };
    } catch (error) {
      await remove();
      throw error;
    }
  }

  private async openIfThere(session: string | undefined, signal?: AbortSignal): Promise<Tree | undefined> {
    return session !== undefined && (await this.exists(session)) ? this.open(session, 'run', signal) : undefined;
  }

  /** Deletes the throwaway trees of processes that were killed. One without any user is being made or deleted. */
  private async removeAbandoned(session: string): Promise<void> {
    for (const name of treesOf(this.place, session).filter((each) => each.startsWith('check-'))) {
      const { live, dead } = await new TreeUsers(join(this.folder, session, name)).list();
      if (live.length === 0 && dead.length > 0) await this.removeIfIdle(session, name, true);
    }
  }

  private async removeIfIdle(session: string, name: string, isGone: boolean): Promise<void> {
    const folder = join(this.folder, session, name);
    const remove = async (): Promise<void> => {
      const { live, dead } = await new TreeUsers(folder).list();
      if (live.length === 0 && (isGone || !whoLeftWork(dead))) await Tree.remove(folder);
    };
    await unlessFails(withLock(this.lockOf(session, name), remove, 0), 'busy');
  }

  /** The sessions whose trees nobody has open, and that have nothing to flush or no longer exist. */
  private async withoutWork(): Promise<{ session: string; summary?: SessionSummary; idleMs: number }[]> {
    const found = [];
    for (const session of sessionsIn(this.place)) {
      const summary = await this.summaryOf(session);
      const supervisor = summary?.agent === undefined ? undefined : await this.summaryOf(summary.parent ?? '');
      const hasWork =
        summary?.agent === undefined ? summary && (summary.stagedFiles > 0 || summary.asking) : supervisor?.asking;
      const isInUse = (await usersOf(this.place, session)).live.length > 0;
      if (hasWork === true || isInUse || (!summary && (await this.reasonToKeep(session)))) continue;
      found.push({ session, summary, idleMs: Date.now() - (statsOf(join(this.place, session))?.mtimeMs ?? 0) });
    }
    return found;
  }

  private async supervisorOf(session: string): Promise<string | undefined> {
    const summary = await this.summaryOf(session);
    return summary?.agent === undefined ? undefined : summary.parent;
  }

  private summaryOf(session: string): Promise<SessionSummary | undefined> {
    return unlessFails(this.staging.log.summary(session), 'not-found');
  }

  private lockOf(session: string, name: string): string {
    return join(this.folder, 'locks', `${session}-${name}`);
  }

  private async explaining<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (cause) {
      if (!/^E[A-Z]+$/.test(systemCode(cause) ?? '')) throw cause;
      const advice = `Check that ${this.place} is writable and has free space.`;
      throw new GreenroomError('io', `Can't lay out the staged files: ${messageOf(cause)}. ${advice}`, { cause });
    }
  }
}

/** The sessions that have a staged terminal open in any process, by the folder of a workspace's trees. */
export async function sessionsWithTerminals(place: string): Promise<string[]> {
  const found: string[] = [];
  for (const session of sessionsIn(place)) {
    if ((await usersOf(place, session)).live.includes('terminal')) found.push(session);
  }
  return found;
}

function sessionsIn(place: string): string[] {
  return namesIn(place).filter((name) => SESSION_NAME.test(name));
}

function treesOf(place: string, session: string): string[] {
  const folder = join(place, session);
  return namesIn(folder).filter((name) => name !== 'aside' && statsOf(join(folder, name))?.isDirectory());
}

async function usersOf(place: string, session: string): ReturnType<TreeUsers['list']> {
  const lists = await Promise.all(
    treesOf(place, session).map((name) => new TreeUsers(join(place, session, name)).list()),
  );
  return { live: lists.flatMap(({ live }) => live), dead: lists.flatMap(({ dead }) => dead) };
}

function newId(): string {
  return randomBytes(6).toString('hex');
}

/** Where the staged trees of a store's workspace are kept: beside the store, wherever commands can cope with that. */
export function treesFolder(store: string): string {
  // On macOS a store lies under "Application Support", and many build scripts break on a space in their path.
  if (process.platform === 'darwin' && store.includes(' '))
    return join(homedir(), 'Library', 'Caches', 'Greenroom', hashOf(store));
  return join(dirname(store), 'trees');
}

async function useOnce<Result>(copy: ThrowawayTree, use: (tree: Tree) => Promise<Result>): Promise<Result> {
  try {
    return await use(copy.tree);
  } finally {
    await copy.discard();
  }
}
