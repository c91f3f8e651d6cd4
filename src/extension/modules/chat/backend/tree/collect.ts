/* The way back from a tree: what commands changed is staged and recorded, or else taken out of the tree. */
import { dirname, join, relative } from 'node:path';
import type { Content } from '../model/content';
import type { SessionEvent } from '../model/events';
import type { SessionState } from '../model/run-state';
import { pathsInWords } from '../model/wording';
import type { LogChange as StoredChange } from '../storage/session-log';
import type { Overlay } from '../vfs/overlay';
import type { TreeChange, Changes } from './changes';
import { FOLDER, stampOf, statsOf } from './folders';
import { REFS_ADVICE } from './git-copy';
import { Harvest } from './harvest';
import { STALE } from './manifest';
import type { TreeParts } from './parts';

/** What came of commands' changes. */
export interface Collected {
  /** The workspace paths at which a change was staged, and those that had one and are now as the user has them. */
  readonly staged: readonly string[];
  readonly unstaged: readonly string[];
  /** A sentence on each thing that was not staged, or that lost work. */
  readonly notes: readonly string[];
}

/** How to collect. */
export interface Collecting {
  /** Who made the changes, in words that follow "Before" in a checkpoint's label. */
  readonly maker: string;
  /** The programs may be in the middle of their work, so git's files are left as they are. */
  readonly isMidway?: boolean;
  /** For programs that are collected from again and again: by path, what they left there last. It is kept up to date. */
  readonly own?: Map<string, Content>;
  /** Why the changes must not be staged, as a sentence. */
  readonly refusal?: string;
  /** Looks at every file, whatever events have said. */
  readonly isThorough?: boolean;
  /** What to store with the changes, after and before them. */
  events?(
    collected: Collected,
    draft: Overlay,
    state: SessionState,
  ): Promise<{ after?: SessionEvent[]; before?: SessionEvent[] }>;
}

/** One collection of `changes`, which have been sorted. `aside` is a new folder for what cannot be staged. */
export class Collection {
  /** The files that the next update has to give again. */
  readonly stale: string[] = [];

  constructor(
    private readonly parts: TreeParts,
    private readonly session: string,
    private readonly changes: Changes,
    private readonly aside: string,
  ) {}

  async run(collecting: Collecting, earlierNotes: readonly string[]): Promise<Collected> {
    const { changes } = this;
    const { own = new Map<string, Content>() } = collecting;
    const refusal = changes.obstacle ?? (changes.sources.length > 0 ? collecting.refusal : undefined);
    const { collected, isStaged } = await this.parts.staging.transact(this.session, async (draft, state) => {
      const harvest = new Harvest(this.parts, draft, refusal === undefined ? changes.sources : [], own);
      const obstacle = refusal ?? (await harvest.run());
      if (obstacle !== undefined) draft.discard();
      const label =
        obstacle === undefined && harvest.hasLostWork && !state.assignment ? `Before ${collecting.maker}` : undefined;
      const notes =
        obstacle === undefined ? [...changes.notes, ...(await this.notesOn(harvest, label))] : [this.refused(obstacle)];
      const collected = {
        staged: draft.changedPaths.filter((path) => draft.entries.has(path)).sort(),
        unstaged: draft.changedPaths.filter((path) => !draft.entries.has(path)).sort(),
        notes: [...earlierNotes, ...notes, ...this.foreignNotes(collecting)],
      };
      const { after, before = [] } = (await collecting.events?.(collected, draft, state)) ?? {};
      const checkpoint = label === undefined ? [] : [{ type: 'checkpoint-made', reason: 'command', label } as const];
      const change: StoredChange = draft.change(after, [...checkpoint, ...before]);
      return { result: { collected, isStaged: obstacle === undefined }, change };
    });
    if (isStaged) this.record(own);
    await this.takeOut([...(isStaged ? [] : changes.touched), ...changes.foreign.beside], true);
    await this.takeOut(
      [...changes.foreign.secret, ...(collecting.isMidway && isStaged ? [] : changes.foreign.git)],
      false,
    );
    return collected;
  }

  private async notesOn(harvest: Harvest, checkpoint: string | undefined): Promise<string[]> {
    const { layout } = this.parts;
    const namesTree = ({ bytes }: TreeChange): boolean =>
      [...layout.aliases.keys()].some(
        (alias) => bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(alias),
      );
    const kept = checkpoint === undefined ? '' : ` The checkpoint "${checkpoint}" has it as it was.`;
    return [
      ...sentence(harvest.overwritten.toSorted(), (paths) => `It removed or overwrote staged work in ${paths}.${kept}`),
      ...sentence(
        await harvest.reverted(),
        (paths) =>
          `It reverted the user's uncommitted work in ${paths}. That is only staged: rejecting it keeps their files as they are.`,
      ),
      ...sentence(
        harvest.leftBehind,
        (paths) => `A flush neither moves nor deletes ignored files, so the user's ${paths} will stay in place.`,
      ),
      ...sentence(
        harvest.conflicts,
        (paths) =>
          `The user saved the same lines of ${paths} meanwhile. The change is staged as a conflict for them to resolve.`,
      ),
      ...sentence(
        this.changes.sources.filter(namesTree).map(({ path }) => path),
        (paths) =>
          `It wrote the path of the staged files into ${paths}, where that will be wrong after a flush. Use a relative path.`,
      ),
    ];
  }

  private refused(obstacle: string): string {
    const paths = pathsInWords(this.changes.touched.map((file) => this.changes.nameOf(file)));
    const hasContent = this.changes.touched.some((file) => statsOf(this.parts.layout.locate(file)));
    return `${obstacle} So none of its changes were staged, and these are as before: ${paths}.${hasContent ? ` Its versions are in ${this.aside}.` : ''}`;
  }

  private foreignNotes({ isMidway }: Collecting): string[] {
    const { secret, beside } = this.changes.foreign;
    const named = (files: readonly string[]): string[] => files.map((file) => this.changes.nameOf(file));
    return [
      ...(!isMidway && this.changes.movedRefs.length > 0
        ? [`What it did to git's branches or repositories was undone. ${REFS_ADVICE}`]
        : []),
      ...sentence(
        named(secret),
        (paths) => `Its changes to ${paths} were undone, because likely secrets are never staged by a command.`,
      ),
      ...sentence(
        named(beside),
        (paths) =>
          `Its changes to ${paths} were undone, because they are outside the workspace. Its versions are in ${this.aside}.`,
      ),
    ];
  }

  /** What was staged is the base of the next merge. */
  private record(own: Map<string, Content>): void {
    const { manifest } = this.parts;
    for (const [file, copy] of this.changes.restamped) {
      const item = manifest.get(file);
      if (item) manifest.set(file, { ...item, copy });
    }
    for (const { file, path, left, bytes, stats } of this.changes.sources) {
      own.set(path, left);
      const item = manifest.get(file);
      const known = item?.role === 'source' ? item : { real: STALE };
      manifest.set(file, {
        ...known,
        role: 'source',
        copy: stampOf(stats),
        given: left ? manifest.keep(left, bytes) : undefined,
        staged: true,
      });
      if (known !== item) this.stale.push(file);
    }
  }

  /** Takes commands' work out of the tree, and has the next update put back what was there. */
  private async takeOut(files: readonly string[], isKept: boolean): Promise<void> {
    const { layout, manifest, copies } = this.parts;
    for (const file of files.toSorted()) {
      const [item, copy] = [manifest.get(file), layout.locate(file)];
      const stays = layout.areas.holdsRoot(file) || (item?.copy === FOLDER && statsOf(copy)?.isDirectory());
      if (isKept && !stays)
        copies.moveOut(copy, join(this.aside, layout.areas.roots.pathOf(file) ?? relative(dirname(layout.top), copy)));
      else if (!stays) await copies.remove(copy);
      if (item) manifest.set(file, { ...item, real: STALE, copy: STALE });
      this.stale.push(file);
    }
  }
}

function sentence(paths: readonly string[], say: (paths: string) => string): string[] {
  return paths.length > 0 ? [say(pathsInWords(paths))] : [];
}
