import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { GreenroomError, messageOf, systemCode } from '../../model/errors';
import type { Overlay } from '../overlay';
import type { Staging } from '../staging';
import { Areas } from './areas';
import { OpenTree, type CommandTree } from './command-tree';
import type { Bulk } from './folders';
import { Leftovers } from './leftovers';
import type { Optional } from './mirror/copier';
import { Mirror } from './mirror/mirror';
import { OverlayMount } from './overlay/overlay-mount';
import { probeOverlay, type Probed } from './overlay/probe';
import { Pace } from './pace';
import { TrackedFiles } from './tracked-files';
import { TreePool, type Identity, type Label } from './tree-pool';
import { differencesOf, type Version } from './version';
import type { Way } from './way';

export type { CommandTree } from './command-tree';

/** The most that a mirror copies of one ignored folder or file, or of one beside the workspace in its repository. */
const MIRROR_LIMIT: Bulk = { files: 300_000, bytes: 4 * 1024 ** 3 };

/** Opens the trees in which commands see a session's staged files. */
export class CommandTrees {
  /** By the areas that were probed. */
  private readonly probes = new Map<string, Probed>();
  private readonly id = randomUUID();

  /** `folder` is this workspace's private scratch folder, outside the project. */
  constructor(
    private readonly staging: Staging,
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv = process.env,
  ) {}

  /** Opens a tree with one version of a session. Any number may be open, and a closed one is reused. */
  async open(session: string, version: Version, signal?: AbortSignal): Promise<CommandTree> {
    signal?.throwIfAborted();
    try {
      return await this.openIn(this.pool(), session, version, signal);
    } catch (cause) {
      if (signal?.aborted || systemCode(cause) === undefined) throw cause;
      const advice = `Check that ${this.folder} is writable and has free space.`;
      throw new GreenroomError('io', `Can't lay out the staged files: ${messageOf(cause)}. ${advice}`, { cause });
    }
  }

  /** Deletes the trees that nobody has open, and gives the bytes that this frees. */
  async prune({ dryRun = false } = {}): Promise<number> {
    return new TreePool(this.folder).prune(dryRun);
  }

  private async openIn(pool: TreePool, session: string, version: Version, signal?: AbortSignal): Promise<CommandTree> {
    const { roots } = this.staging.disk;
    const areas = new Areas(roots, pool.folder);
    const bwrap = await this.chooseBubblewrap(pool, areas);
    const { overlay, differences } = await this.staging.transact(session, async (draft) => ({
      result: { overlay: draft, differences: await differencesOf(draft, version) },
      change: { events: [] },
    }));

    const identity = { owner: `${version} ${session}`, shape: JSON.stringify([bwrap !== undefined, areas.folders]) };
    const { slot, label } = await pool.take(identity.owner, identity.shape);
    try {
      const way = bwrap
        ? new OverlayMount(slot.folder, areas, bwrap)
        : this.mirror(slot.folder, identity, areas, overlay);
      const tree = new OpenTree({ slot, way, roots, areas, env: this.env, identity });
      // What an earlier check built may come from hunks that are no longer accepted.
      const earlier = version === 'staged' && label?.owner === identity.owner ? label : undefined;
      await tree.fill(overlay, differences, earlier, new Pace(signal));
      return tree;
    } catch (error) {
      await slot.release(signal?.aborted ? labelAfterStop(identity, label, differences.keys()) : undefined);
      throw error;
    }
  }

  private pool(): TreePool {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // Commands print the folder by its real name.
    return new TreePool(fs.realpathSync.native(this.folder));
  }

  private mirror(folder: string, { owner }: Identity, areas: Areas, overlay: Overlay): Way {
    const leftovers = new Leftovers(overlay, [], areas, new TrackedFiles(this.env));
    const optional: Optional = {
      limit: MIRROR_LIMIT,
      includes: (file, isFolder) => leftovers.holdsNoSource({ file, copy: file, isFolder }),
    };
    return new Mirror(folder, `${this.id} ${owner}`, areas, optional, this.env);
  }

  /** The program for an overlay, or undefined for a mirror. */
  private async chooseBubblewrap(pool: TreePool, areas: Areas): Promise<string | undefined> {
    const forced = this.env.GREENROOM_STAGED_TREE ?? '';
    if (forced === 'mirror') return undefined;
    if (forced !== '' && forced !== 'overlay') {
      throw new GreenroomError('invalid', `GREENROOM_STAGED_TREE is "${forced}". Set it to mirror or overlay.`);
    }
    const key = JSON.stringify(areas.folders);
    const probed = this.probes.get(key) ?? (await this.probe(pool, areas));
    this.probes.set(key, probed);
    if ('bwrap' in probed) return probed.bwrap;
    if (forced === '') return undefined;
    throw new GreenroomError(
      'refused',
      `GREENROOM_STAGED_TREE asks for an overlay, which does not work here. ${probed.problem} ` +
        'It needs bubblewrap 0.11 or later. Unset the variable to use a mirror.',
    );
  }

  private async probe(pool: TreePool, areas: Areas): Promise<Probed> {
    const slot = await pool.create();
    try {
      return await probeOverlay(slot.folder, areas, this.env);
    } finally {
      await slot.discard();
    }
  }
}

/** A tree whose opening was stopped is in good order, and the next use goes on from there. */
function labelAfterStop(identity: Identity, earlier: Label | undefined, paths: Iterable<string>): Label {
  const closedAt = Date.now();
  const differed = new Map(earlier?.differed);
  for (const path of paths) differed.set(path, closedAt);
  // One that was being taken over may still hold some of another session's leftovers.
  const owner = earlier && earlier.owner !== identity.owner ? 'nobody' : identity.owner;
  return { ...identity, owner, closedAt, differed: [...differed] };
}
