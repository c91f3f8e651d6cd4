/*
 * 1. The overlay in the log is the truth. A tree is a folder that shows it to programs, and adds their ignored files.
 * 2. Any number of runs and terminals, in any process, may have a session's tree open. They take turns to update it and
 *    to collect from it.
 * 3. Changes are staged only while somebody has the tree open, or after the death of a terminal or a hosted agent.
 *    Whatever else is found in it, such as the half-written files of a command that a crash cut off, is taken out.
 *
 * A source is a file whose changes are staged, unlike an ignored file, a secret or git's own data. An update takes the
 * session's files into the tree, and a collection stages what programs have changed there.
 */
import fs from 'node:fs';
import os from 'node:os';
import { basename, dirname, join } from 'node:path';
import { limits } from '../../../../../shared/limits';
import { pathsInWords, sizeInWords } from '../../../../../shared/wording';
import { callFinished, type SessionEvent } from '../events/events';
import { sameContent } from '../events/files';
import { callForChanges } from '../events/own-calls';
import type { SessionState } from '../events/session-state';
import { FileLock, isLockHeld, withLock } from '../system/file-lock';
import type { Launch } from '../system/run-process';
import type { Staging } from '../vfs/overlay';
import { TreeChanges } from './changes';
import { Collection, type Collected, type CollectOptions } from './collect';
import { Copies, removeFolder } from './copies';
import {
  FOLDER,
  isInaccessible,
  liesIn,
  namesIn,
  waitPastAllStamps,
  Yielder,
  stampOf,
  statsOf,
  textOf,
  walk,
} from './folders';
import { Launcher, type LauncherSetup, type LaunchOptions } from './launcher';
import { TreeLayout, type Areas } from './layout';
import { contentOf, Manifest, STALE } from './manifest';
import type { TreeParts } from './parts';
import { keepEarlierFiles, savedPaths, type RealWrites } from './real-writes';
import type { Repositories } from './repositories';
import { FileRoles } from './roles';
import { Scanner } from './scanner';
import { SharedFolders } from './shares';
import { isTiedToItsPath } from './toolchains';
import { COPY_LIMIT, copyLeaf, TreeUpdate, type UpdateGoal } from './update';
import { TreeUsers, whoLeftWork, type UserKind } from './users';
import { filesOf, type TreeVersion } from './version';

/** The first copy of a large project holds the lock for long. */
const LOCK_WAIT_MS = 30 * 60_000;
const COMMAND_LOCK = 'command';
/** Lists the paths that the user has changed, each followed by a NUL. Only a hosted agent's tree has it. */
const SAVES = 'saves';

/** What a tree is opened with. */
export interface TreeSetup extends LauncherSetup {
  readonly staging: Staging;
  readonly areas: Areas;
  readonly repositories: Repositories;
  readonly session: string;
  readonly version: TreeVersion;
  /**
   * The paths to which a new tree gives the present time. A build outside the tree may have seen other contents there,
   * and would take an older time to mean that nothing has changed.
   */
  readonly renewed?: readonly string[];
  readonly kind: UserKind;
  readonly folder: string;
  readonly lock: string;
  /** Names a new folder for files that are set aside because they cannot be staged. It outlives the tree. */
  newAside(kind: UserKind): string;
}

/** A session's files as programs see them, held open. */
export class Tree {
  readonly layout: TreeLayout;
  private readonly parts: TreeParts;
  private readonly launcher: Launcher;
  private readonly scanners: Record<'real' | 'copy', Scanner>;
  private readonly users: TreeUsers;
  /** Sentences for the model or the user, which go with the next collection. */
  private notes: string[] = [];
  private readonly toldGaps = new Set<string>();
  private collectedAt = 0;
  private leave?: (isDone: boolean) => Promise<void>;

  private constructor(
    private readonly setup: TreeSetup,
    private readonly lock: FileLock,
    /** The commands' temporary folder. */
    readonly temp: string,
  ) {
    const { staging, machine, areas, repositories, folder } = setup;
    const layout = (this.layout = new TreeLayout(areas, join(folder, 'files'), machine.bubblewrap !== undefined));
    const manifest = new Manifest(folder);
    const shares = new SharedFolders(join(folder, 'layers'), layout, manifest, machine.hasOverlays);
    this.parts = { staging, layout, manifest, shares, repositories, temp, copies: new Copies(layout.top) };
    this.launcher = new Launcher(this.parts, setup);
    this.scanners = { real: new Scanner('real', layout, manifest), copy: new Scanner('copy', layout, manifest) };
    this.users = new TreeUsers(folder);
  }

  /** Opens a tree, and brings it up to date. A new one takes over the ignored files of the tree that `origin` opens. */
  static async open(setup: TreeSetup, signal?: AbortSignal, origin?: () => Promise<Tree | undefined>): Promise<Tree> {
    const lock = new FileLock(setup.lock);
    let tree: Tree | undefined;
    try {
      return await lock.run(async () => {
        fs.mkdirSync(join(setup.folder, 'files'), { recursive: true, mode: 0o700 });
        tree = new Tree(setup, lock, tempFolderOf(setup.folder));
        await tree.start(new Yielder(signal), origin);
        return tree;
      }, LOCK_WAIT_MS);
    } catch (error) {
      await (tree?.close() ?? lock.close());
      throw error;
    }
  }

  /** Deletes the tree in `folder`. Its lock must be held, and nobody may have it open. */
  static async remove(folder: string): Promise<void> {
    const temp = recordedTemp(folder);
    // Without its manifest, a tree that is half deleted is laid out anew.
    fs.rmSync(join(folder, 'manifest'), { force: true });
    for (const each of temp === undefined ? [folder] : [temp, folder]) await removeFolder(each);
  }

  /** Makes the tree show the present version. */
  update(signal?: AbortSignal): Promise<void> {
    return this.inTurn(() => this.updateNow(new Yielder(signal)));
  }

  /** Like `update`, after a command that began at `since` and that could write the user's files. Tells which changed. */
  async updateAfterCommand(since: number): Promise<(RealWrites & { readonly id: string }) | undefined> {
    const folder = this.setup.newAside('run');
    let writes: RealWrites = { kept: [], lost: [] };
    await this.inTurn(() =>
      this.updateNow(new Yielder(), (roles) => ({
        onUserChanges: async (changed) =>
          void (writes = await keepEarlierFiles(this.parts, roles, changed, since, folder)),
      })),
    );
    return writes.kept.length + writes.lost.length > 0 ? { ...writes, id: basename(folder) } : undefined;
  }

  /** Stages what programs have changed since the last time. */
  collect(options: CollectOptions): Promise<Collected> {
    return this.inTurn(() => this.collectNow(options, this.setup.kind));
  }

  /** Gives, once, the sentences that would otherwise come with the next collection. */
  takeNotes(): string[] {
    return this.notes.splice(0);
  }

  /** The paths that the user has changed since the last call, whoever updated the tree. Undefined at the first call. */
  takeSaves(): Promise<string[] | undefined> {
    return this.inTurn(() => {
      const file = join(this.setup.folder, SAVES);
      const paths = statsOf(file) && [...new Set(textOf(file).split('\0').slice(0, -1))].sort();
      fs.writeFileSync(file, '');
      return Promise.resolve(paths);
    });
  }

  /** Notes that a hosted agent has read some paths. It saw the versions that the tree was given, whatever the user has by now. */
  markRead(paths: readonly string[]): Promise<void> {
    const { staging, layout, manifest } = this.parts;
    return this.inTurn(() =>
      staging.transact(this.setup.session, (draft) => {
        for (const path of paths.filter((each) => layout.areas.roots.split(each))) {
          const { role, given } = manifest.get(layout.areas.roots.fileOf(path)) ?? {};
          if (role !== 'source' || given?.kind !== 'file' || given.hash === draft.seenFiles.at(path)) continue;
          const bytes = given.size > limits.rememberedBytes ? undefined : manifest.bytesOf(given);
          draft.seenFiles.wrote(path, bytes ? draft.contents.file(bytes) : null);
        }
        return Promise.resolve({ result: undefined, change: draft.change() });
      }),
    );
  }

  /** Runs an agent's command, whose changes nobody else is to collect meanwhile. */
  asCommand<Result>(work: () => Promise<Result>): Promise<Result> {
    return withLock(join(this.setup.folder, COMMAND_LOCK), work);
  }

  isCommandRunning(): Promise<boolean> {
    return isLockHeld(join(this.setup.folder, COMMAND_LOCK));
  }

  async hasTerminal(): Promise<boolean> {
    return (await this.users.list()).live.includes('terminal');
  }

  /** The workspace paths of the folders that are shared copy-on-write. */
  get shared(): string[] {
    return this.parts.manifest.all('shared').flatMap((folder) => this.layout.areas.roots.pathOf(folder) ?? []);
  }

  launch(argv: readonly string[], options?: LaunchOptions): Promise<Launch> {
    return this.launcher.launch(argv, options);
  }

  /** Calls `use` with a function that finds each file as commands see it, in shared folders too. */
  visit<Result>(use: (locate: (file: string) => string) => Promise<Result>): Promise<Result> {
    return this.launcher.visit(use);
  }

  /** Tells whether `file` is one that only the tree keeps: an ignored file, which commands may have changed. */
  async keeps(file: string): Promise<boolean> {
    const isFolder = statsOf(this.layout.locate(file))?.isDirectory() === true;
    if (this.layout.areas.isGit(file) || this.parts.manifest.get(file)?.role === 'omitted') return false;
    return ['ignored', 'shared'].includes(await (await FileRoles.ofCopies(this.parts)).of(file, isFolder));
  }

  /** Pass false if some changes were not collected. Whoever opens the tree next then treats them as left by a crash. */
  async close(isCollected = true): Promise<void> {
    const { manifest, shares } = this.parts;
    for (const scanner of Object.values(this.scanners)) scanner.close();
    try {
      await this.inTurn(async () => {
        await this.leave?.(isCollected);
        const isLast = (await this.users.list()).live.length === 0;
        manifest.close(isLast);
        if (isLast) await shares.tidy();
        fs.utimesSync(dirname(this.setup.folder), new Date(), new Date());
      });
    } finally {
      await this.lock.close();
    }
  }

  private async start(yielder: Yielder, origin?: () => Promise<Tree | undefined>): Promise<void> {
    const { manifest, layout } = this.parts;
    const { live, dead } = await this.users.list();
    manifest.catchUp();
    this.leave = await this.users.join(this.setup.kind);
    const isNew = manifest.isEmpty;
    if (isNew) {
      await removeFolder(layout.top);
      fs.mkdirSync(layout.top);
    } else if (live.length === 0) await this.recover(whoLeftWork(dead));
    if (live.length === 0 || !whoLeftWork(dead)) await this.users.forgetDead();

    const other = isNew ? await origin?.() : undefined;
    try {
      const builtAt = await other?.inTurn(() => inherit(this.parts, other.parts, yielder));
      const renewed = new Set(this.setup.renewed?.map((path) => layout.areas.roots.fileOf(path)));
      await this.updateNow(yielder, () => ({ builtAt, renewed }));
    } finally {
      await other?.close();
    }
    this.collectedAt = await waitPastAllStamps(this.setup.folder);
  }

  private async recover(left: ReturnType<typeof whoLeftWork>): Promise<void> {
    // After a loss of power a file may be empty although it was written.
    const isSound = left !== undefined && !this.parts.manifest.predatesBoot;
    const refusal = isSound ? undefined : 'An earlier command was cut off.';
    const maker = `${left === 'agent' ? 'an agent' : 'a terminal'} that was cut off`;
    const events: CollectOptions['events'] = (_, { changedPaths }, state) =>
      Promise.resolve(cutOffCall(state, changedPaths));
    const ofAgent = left === 'agent' && { isCutOff: true, agent: { mayRewrite: true }, events };
    const { staged, notes } = await this.collectNow({ maker, refusal, ...ofAgent }, left ?? 'run');
    this.notes = [
      ...(staged.length > 0 ? [`The last changes of ${maker} are staged: ${pathsInWords(staged)}.`] : []),
      ...notes,
    ];
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.lock.run(() => {
      for (const file of this.parts.manifest.catchUp())
        for (const scanner of Object.values(this.scanners)) scanner.suspect(file);
      return work();
    }, LOCK_WAIT_MS);
  }

  private async updateNow(yielder: Yielder, more?: (roles: FileRoles) => Partial<UpdateGoal>): Promise<void> {
    const { staging, session, version, folder } = this.setup;
    const { overlay, wanted } = await staging.transact(session, async (draft) => ({
      result: { overlay: draft, wanted: await filesOf(version, draft) },
      change: { events: [] },
    }));
    for (const shared of this.parts.manifest.all('shared')) {
      if ([...wanted.keys()].some((file) => liesIn(file, shared))) await this.unshare(shared);
    }
    // An ignored folder has to be followed once it holds a staged change.
    for (const file of wanted.keys())
      if (this.parts.manifest.get(file)?.role !== 'source') this.scanners.copy.suspect(file);
    const roles = await FileRoles.ofUserFiles(this.parts, overlay, wanted);
    const goal = { wanted, contents: overlay.contents, roles, ...more?.(roles) };
    const onUserChanges: UpdateGoal['onUserChanges'] = async (changed) => {
      const saves = join(folder, SAVES);
      if (statsOf(saves))
        fs.appendFileSync(saves, (await savedPaths(this.parts, roles, changed)).map((path) => `${path}\0`).join(''));
      await goal.onUserChanges?.(changed);
    };
    await new TreeUpdate(this.parts, { ...goal, onUserChanges }, yielder).run(this.scanners.real);
    await waitPastAllStamps(folder);
    this.noteGaps();
  }

  /** Turns a shared folder into copies, since a staged change in it has to be written there and followed. */
  private async unshare(folder: string): Promise<void> {
    const { manifest, layout, shares, copies } = this.parts;
    const draft = join(this.setup.folder, 'unshared');
    await removeFolder(draft);
    if (statsOf(layout.locate(folder))?.isDirectory()) {
      const options = {
        recursive: true,
        preserveTimestamps: true,
        verbatimSymlinks: true,
        filter: (file: string) => !statsOf(file)?.isSocket(),
      };
      await this.visit((locate) => fs.promises.cp(locate(folder), draft, options));
      await copies.replace(layout.locate(folder), draft);
    }
    manifest.set(folder, { role: 'ignored', real: STALE });
    this.scanners.real.suspect(folder);
    await shares.drop(folder);
  }

  private noteGaps(): void {
    const { manifest, layout } = this.parts;
    for (const file of manifest
      .all('omitted')
      .filter((each) => !layout.areas.isGit(each) && !this.toldGaps.has(each))) {
      this.toldGaps.add(file);
      const size = `${COPY_LIMIT.files} files or ${sizeInWords(COPY_LIMIT.bytes)}`;
      this.notes.push(
        `Commands do not see the user's ${layout.areas.roots.pathOf(file) ?? file}: it holds more than ${size}, or a build that is tied to its path.`,
      );
    }
  }

  private async collectNow(options: CollectOptions, kind: UserKind): Promise<Collected> {
    const [roles, yielder] = [await FileRoles.ofCopies(this.parts), new Yielder()];
    if (options.isThorough) this.scanners.copy.suspectAll();
    const differences = await this.scanners.copy.scan((folder) => roles.isFollowed(folder), yielder);
    const changes = new TreeChanges(this.parts, roles, this.collectedAt, yielder);
    const scannedAt = await waitPastAllStamps(this.setup.folder);
    for (const [file, stats] of differences) {
      const copy = this.layout.locate(file);
      const name = basename(file);
      const isMountPoint =
        (options.mountPoints?.includes(name) === true || (options.isCutOff === true && name.startsWith('.'))) &&
        !this.parts.manifest.get(file) &&
        (stats?.isDirectory() ? namesIn(copy).length === 0 : stats?.size === 0);
      if (isMountPoint && !options.isMidway) await this.parts.copies.remove(copy);
      if (isMountPoint || options.picks?.(file) === false) differences.delete(file);
    }
    await changes.sort(differences);
    if (changes.obstacle === undefined) await changes.read(differences);
    const collection = new Collection(this.parts, this.setup.session, changes, this.setup.newAside(kind));
    const collected = await collection.run(options, this.notes);
    await this.parts.shares.followMoves(roles.ignored(yielder));
    for (const file of collection.stale) this.scanners.real.suspect(file);
    [this.notes, this.collectedAt] = [[], options.picks ? this.collectedAt : scannedAt];
    return collected;
  }
}

/** The result of the call that a hosted agent was making when it was cut off, so that `why` can tell who made the changes. */
function cutOffCall(
  { agentSession, gate, position }: SessionState,
  changed: string[],
): { before?: SessionEvent[]; after?: SessionEvent[] } {
  // A result would close the gate.
  if (changed.length === 0 || gate) return {};
  const output = 'The agent was cut off. What it had changed is staged, and may be half done.';
  const result = (id: string): SessionEvent[] => [callFinished(id, { output, failed: true, changed })];
  if (agentSession?.openCall !== undefined) return { after: result(agentSession.openCall) };
  const { id, response } = callForChanges(agentSession?.agent ?? 'agent', position, changed);
  return { before: [response], after: result(id) };
}

/** It lies in the system's, since the path of a socket must be short. */
function tempFolderOf(tree: string): string {
  const temp = recordedTemp(tree) ?? fs.realpathSync.native(fs.mkdtempSync(join(os.tmpdir(), 'greenroom-')));
  fs.writeFileSync(join(tree, 'temp'), temp);
  return temp;
}

/** The system may have cleared it away, and another user may have taken its name. */
function recordedTemp(tree: string): string | undefined {
  const temp = textOf(join(tree, 'temp'));
  const stats = basename(temp).startsWith('greenroom-') ? statsOf(temp) : undefined;
  return stats?.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid) ? temp : undefined;
}

/**
 * Gives a new tree the ignored files of another: what commands have installed and built there. It returns the
 * modification times that the sources had there, so that those builds stay up to date.
 */
async function inherit(heir: TreeParts, from: TreeParts, yielder: Yielder): Promise<UpdateGoal['builtAt']> {
  for await (const top of (await FileRoles.ofCopies(from)).ignored(yielder)) {
    const [item, place] = [from.manifest.get(top), from.layout.locate(top)];
    if (item?.role === 'shared' || (statsOf(place)?.isDirectory() && (await heir.shares.suits(place, yielder)))) {
      const lowers = item?.role === 'shared' ? from.shares.layersOf(top) : [place];
      heir.copies.makeFolder(heir.layout.locate(top));
      heir.manifest.set(top, { role: 'shared', real: item?.real, copy: FOLDER, lowers });
    } else if (heir.layout.isMounted || !isTiedToItsPath(place)) await copyAll(heir, from, top, yielder);
  }
  return (file, content) => {
    const [item, stats] = [from.manifest.get(file), statsOf(from.layout.locate(file))];
    return item?.copy === stampOf(stats) && sameContent(contentOf(item?.given), content) ? stats?.mtimeMs : undefined;
  };
}

async function copyAll(heir: TreeParts, from: TreeParts, top: string, yielder: Yielder): Promise<void> {
  const start = from.layout.locate(top);
  for await (const { file: place, stats } of walk(start, yielder)) {
    const file = top + place.slice(start.length);
    const item = from.manifest.get(file);
    if (item?.role === 'secret' || stampOf(stats) === undefined) continue;
    try {
      if (stats.isDirectory()) heir.copies.makeFolder(heir.layout.locate(file));
      else await copyLeaf(heir, file, place, stats, (text) => from.layout.toReal(text));
    } catch (error) {
      if (!isInaccessible(error)) throw error;
    }
    // With the record, the user's file takes over only if it has changed since the other tree was given it.
    if (item?.role === 'ignored')
      heir.manifest.set(file, { ...item, copy: stampOf(statsOf(heir.layout.locate(file))) });
  }
}
