/* The way back from a tree: what commands changed is staged and recorded, or else taken out of the tree. */
import { dirname, join, relative } from 'node:path';
import { hasCode } from '../../../../../shared/errors';
import { pathsInWords } from '../../../../../shared/wording';
import type { Blob } from '../events/blob';
import type { SessionEvent } from '../events/events';
import { isLeaf, sameContent, sameData, unchangedEntry, type Content, type OverlayEntry } from '../events/files';
import type { SessionState } from '../events/session-state';
import type { LogChange as StoredChange } from '../storage/session-log';
import { textLinesOf, type FileScope } from '../vfs/hunks';
import { originAt, originOf, originOnceGone } from '../vfs/moves';
import type { Overlay } from '../vfs/overlay';
import { ancestorsOf, checkIsWorkspacePath, isGitName, isWithin, nameOf } from '../vfs/paths';
import { mergeContents, rebaseEntry } from '../vfs/rebase';
import { StagedTree } from '../vfs/staged-tree';
import type { TreeChanges, TreeChange } from './changes';
import { FOLDER, namesIn, Yielder, stampOf, statsOf } from './folders';
import { REFS_ADVICE } from './git-copy';
import { contentOf, STALE, type GivenVersion } from './manifest';
import type { TreeParts } from './parts';
import { pairSimilarMoves } from './similar-moves';

/** What came of commands' changes. */
export interface Collected {
  /** The workspace paths at which a change was staged, and those that had one and are now as the user has them. */
  readonly staged: readonly string[];
  readonly unstaged: readonly string[];
  /** A sentence on each thing that was not staged, or that lost work. */
  readonly notes: readonly string[];
}

/** How to collect. */
export interface CollectOptions {
  /** Who made the changes, in words that follow "Before" in a checkpoint's label. */
  readonly maker: string;
  /** The programs may be in the middle of their work, so git's files are left as they are. */
  readonly isMidway?: boolean;
  /** For programs that are collected from again and again: by path, what they left there last. It is kept up to date. */
  readonly own?: Map<string, Content>;
  /** Stored with changes that belong to no call, so that a review can tell the user's from the agent's. */
  readonly by?: 'terminal' | 'background' | 'shared';
  /** Why the changes must not be staged, as a sentence. */
  readonly refusal?: string;
  /** Looks at every file, whatever events have said. */
  readonly isThorough?: boolean;
  /** Picks the files to collect now. The others stay as they are, for a later collection. It is asked after the scan. */
  picks?(file: string): boolean;
  /** The programs were killed, so new empty dotfiles and dot folders are removed: sandboxes leave those as mount points. */
  readonly isCutOff?: boolean;
  /** Names that are known for such mount points. Those are never staged, and are removed unless `isMidway`. */
  readonly mountPoints?: readonly string[];
  /** Set if the changes are a hosted agent's, which has then seen what it left in each file. */
  readonly agent?: {
    /** It may have written whole files from memory. Those are merged from the version that it last saw. */
    readonly mayRewrite: boolean;
    /** It meant to change these very files, so staged work that it replaces there is no loss. */
    readonly isEdit?: boolean;
  };
  /** What to store with the changes, after and before them. */
  events?(
    collected: Collected,
    draft: Overlay,
    state: SessionState,
  ): Promise<{ after?: SessionEvent[]; before?: SessionEvent[]; blobs?: readonly Blob[] }>;
}

/** One collection of `changes`, which have been sorted. `aside` is a new folder for what cannot be staged. */
export class Collection {
  /** The files that the next update has to give again. */
  readonly stale: string[] = [];

  constructor(
    private readonly parts: TreeParts,
    private readonly session: string,
    private readonly changes: TreeChanges,
    private readonly aside: string,
  ) {}

  async run(options: CollectOptions, earlierNotes: readonly string[]): Promise<Collected> {
    const { changes } = this;
    const { own = new Map<string, Content>() } = options;
    const refusal = changes.obstacle ?? (changes.sources.length > 0 ? options.refusal : undefined);
    const { collected, isStaged } = await this.parts.staging.transact(this.session, async (draft, state) => {
      const sources = refusal === undefined ? changes.sources : [];
      await pairSimilarMoves(sources, draft);
      const stager = new ChangeStager(this.parts, draft, sources, own, options.agent);
      const obstacle = refusal ?? (await stager.run());
      if (obstacle !== undefined) draft.discard();
      const label =
        obstacle === undefined && stager.hasLostWork && !state.assignment ? `Before ${options.maker}` : undefined;
      const notes =
        obstacle === undefined ? [...changes.notes, ...(await this.notesOn(stager, label))] : [this.refused(obstacle)];
      const collected = {
        staged: draft.changedPaths.filter((path) => draft.entries.has(path)).sort(),
        unstaged: draft.changedPaths.filter((path) => !draft.entries.has(path)).sort(),
        notes: [...earlierNotes, ...notes, ...this.foreignNotes(options)],
      };
      const { after, before = [], blobs = [] } = (await options.events?.(collected, draft, state)) ?? {};
      const checkpoint = label === undefined ? [] : [{ type: 'checkpoint-made', reason: 'command', label } as const];
      // A file does not say which of the programs in the tree wrote it.
      const by = options.by === 'terminal' && state.background?.length ? 'shared' : options.by;
      const staged = draft.change(after, [...checkpoint, ...before], by);
      const change: StoredChange = { ...staged, blobs: [...staged.blobs, ...blobs] };
      return { result: { collected, isStaged: obstacle === undefined }, change };
    });
    if (isStaged) this.record(own);
    await this.takeOut([...(isStaged ? [] : changes.touched), ...changes.foreign.beside], true);
    await this.takeOut(
      [...changes.foreign.secret, ...(options.isMidway && isStaged ? [] : changes.foreign.git)],
      false,
    );
    return collected;
  }

  private async notesOn(stager: ChangeStager, checkpoint: string | undefined): Promise<string[]> {
    const { layout } = this.parts;
    const namesTree = ({ bytes }: TreeChange): boolean =>
      [...layout.aliases.keys()].some(
        (alias) => bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(alias),
      );
    const kept = checkpoint === undefined ? '' : ` The checkpoint "${checkpoint}" has it as it was.`;
    return [
      ...sentence(stager.overwritten.toSorted(), (paths) => `It removed or overwrote staged work in ${paths}.${kept}`),
      ...sentence(
        await stager.reverted(),
        (paths) =>
          `It reverted the user's uncommitted work in ${paths}. That is only staged: rejecting it keeps their files as they are.`,
      ),
      ...sentence(
        stager.leftBehind,
        (paths) => `A flush neither moves nor deletes ignored files, so the user's ${paths} will stay in place.`,
      ),
      ...sentence(
        stager.kept,
        (paths) =>
          `It rewrote ${paths} without having read the latest changes there, which were kept. Read again before the next change.`,
      ),
      ...sentence(
        stager.conflicts,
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

  private foreignNotes({ isMidway }: CollectOptions): string[] {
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

const OTHERS_READ = 0o004;

/**
 * One attempt to stage commands' changes in a draft of the overlay.
 *
 * 1. A change is the difference between a file in the tree and the version that the tree was given.
 * 2. It is merged into what is staged by now. If it collides with a save of the user's, it is staged as a conflict.
 * 3. All of the changes are staged, or none.
 */
class ChangeStager {
  /** The paths at which staged work was removed or overwritten. */
  readonly overwritten: string[] = [];
  /** Whether any staged work is gone, even if only what the same programs had made. */
  hasLostWork = false;
  /** The paths at which a change collides with a save of the user's. */
  readonly conflicts: string[] = [];
  /** The paths at which a rewrite would have undone changes that its writer had not seen. */
  readonly kept: string[] = [];
  /** The user's files that stay in a folder which was moved or removed, because they are ignored or new. */
  readonly leftBehind: string[] = [];
  /** By file, what the user has and what the commands left in its place. */
  private readonly replaced = new Map<
    string,
    { readonly path: string; readonly mine: Content; readonly left: Content }
  >();
  /** The path among the user's files that each removed content stands for. */
  private readonly origins = new Map<TreeChange, string | undefined>();
  private readonly removedFolders = new Map<string, { readonly mode?: number; readonly origin?: string }>();
  private readonly staged: StagedTree;
  /** The folders that the draft's files lie in. Asking the staged tree after each change would be quadratic. */
  private readonly impliedFolders: ReadonlySet<string>;
  private readonly moved: ReadonlySet<TreeChange | undefined>;
  /** By folder, a file that the commands left in it; a moved one, if there is any. */
  private readonly firstInside = new Map<string, TreeChange>();

  constructor(
    private readonly parts: TreeParts,
    private readonly overlay: Overlay,
    private readonly changes: readonly TreeChange[],
    /** By path, what the same programs left there last. Overwriting that is not reported as lost work. */
    private readonly own: ReadonlyMap<string, Content>,
    private readonly agent: CollectOptions['agent'],
  ) {
    this.staged = new StagedTree(overlay);
    this.impliedFolders = new Set(changes.length > 0 ? [...overlay.entries.keys()].flatMap(ancestorsOf) : []);
    this.moved = new Set(changes.map(({ from }) => from));
    for (const change of changes.filter(({ left }) => isLeaf(left))) {
      for (const above of ancestorsOf(change.path))
        if (!this.firstInside.get(above)?.from) this.firstInside.set(above, change);
    }
  }

  /** Returns a sentence if a change cannot be staged. The draft must then be discarded. */
  async run(): Promise<string | undefined> {
    const yielder = new Yielder();
    const kept = this.changes.filter(({ left }) => left);
    // A folder is emptied before it goes, and is there before it is filled.
    const removals = this.changes.filter(({ left }) => !left).reverse();
    for (const change of [...removals, ...kept.filter(({ from }) => !from), ...kept.filter(({ from }) => from)]) {
      await yielder.rest();
      const obstacle = await this.stage(change);
      if (obstacle !== undefined) return `${change.path} cannot be staged: ${obstacle}.`;
    }
    return undefined;
  }

  /** The paths at which all of the user's own changes since their last commit were undone. */
  async reverted(): Promise<string[]> {
    const { repositories } = this.parts;
    const paths: string[] = [];
    for (const file of await repositories.uncommitted([...this.replaced.keys()])) {
      const { path, mine, left } = this.replaced.get(file) ?? { path: '', mine: null, left: null };
      const scope = await this.overlay.scopeOf(path);
      const committed = left && (await repositories.committed(file));
      const before = typeof committed === 'string' ? this.overlay.contents.file(Buffer.from(committed)) : null;
      if (!left || (await lossOf(before, mine, left, scope)) === 'all') paths.push(path);
    }
    return paths.sort();
  }

  private async stage(change: TreeChange): Promise<string | undefined> {
    const { overlay } = this;
    const { file, path, left, from } = change;
    const leaf = left && ancestorsOf(path).find((above) => isLeaf(overlay.entries.get(above)?.staged ?? null));
    if (leaf) return `${leaf} is not a folder`;
    let entry;
    try {
      checkIsWorkspacePath(path);
      ({ entry } = await overlay.get(path));
    } catch (error) {
      if (hasCode(error, 'invalid', 'misconfigured', 'refused')) return error.message.replace(/\.$/, '');
      throw error;
    }
    // The files in a new folder imply it; and if those are all ignored, it stays in the tree as they do.
    const isNewFolder = left?.kind === 'folder' && !entry.staged && !overlay.entries.has(path);
    if (isNewFolder && namesIn(this.parts.layout.locate(file)).length > 0) return this.keepPrivate(change, entry);
    const mayHoldFiles = entry.staged?.kind === 'folder' || this.impliedFolders.has(path);
    const staying =
      left?.kind !== 'folder' && mayHoldFiles ? this.staged.children(path).map((child) => child.path) : [];
    if (staying.some((child) => isGitName(nameOf(child))))
      return 'it holds a repository, and Greenroom never writes a .git folder';
    if (staying.length > 0) {
      this.leftBehind.push(...staying.filter((child) => !this.leftBehind.some((inner) => isWithin(inner, child))));
      return left ? 'the folder of that name holds files that stay' : undefined;
    }
    this.origins.set(change, originOf(entry));
    if (!left && entry.staged?.kind === 'folder')
      this.removedFolders.set(path, { mode: entry.staged.mode, origin: this.origins.get(change) });
    if (sameContent(entry.staged, left)) return undefined;

    if (left?.kind === 'file' && change.bytes) overlay.contents.add({ hash: left.hash, bytes: change.bytes });
    const scope = await overlay.scopeOf(path);
    const merged = await this.mergeRewrite(change, entry, scope);
    if (this.agent) overlay.seenFiles.wrote(path, left);
    if (!merged) return 'it was changed in the same place meanwhile';
    await this.noteLosses(change, entry, merged.content, scope);
    const origin = from ? this.origins.get(from) : merged.entry.movedFrom;
    const movedFrom = merged.content ? originAt(overlay, path, origin) : originOnceGone(merged.entry);
    await overlay.stage({ ...merged.entry, movedFrom }, merged.content);
    return undefined;
  }

  /** A new folder is usually implied by its files, and gets the default mode. A private one is staged with its own. */
  private async keepPrivate({ file, path }: TreeChange, entry: OverlayEntry): Promise<undefined> {
    const inside = this.firstInside.get(path);
    if (!inside) return;
    const below = inside.path.slice(path.length);
    const moved = inside.from?.path.endsWith(below)
      ? this.removedFolders.get(inside.from.path.slice(0, -below.length))
      : undefined;
    const mode = moved?.mode ?? statsOf(this.parts.layout.locate(file))?.mode;
    if (mode === undefined || (mode & OTHERS_READ) !== 0) return;
    const movedFrom = moved?.origin === path ? undefined : moved?.origin;
    await this.overlay.stage({ ...entry, movedFrom }, { kind: 'folder', mode: mode & 0o7777 });
  }

  /** Like `merge`. But a file that an agent wrote from memory must not undo what has changed in it since the agent saw it. */
  private async mergeRewrite(
    change: TreeChange,
    entry: OverlayEntry,
    scope: FileScope,
  ): ReturnType<ChangeStager['merge']> {
    const { path, found, left } = change;
    const { seenFiles, contents } = this.overlay;
    const hash = this.agent?.mayRewrite && found?.kind === 'file' && left?.kind === 'file' && seenFiles.at(path);
    const given = contentOf(found);
    const bytes = hash && seenFiles.isOutdated(path, given) && this.lend(found) && (await seenFiles.bytes(hash));
    if (!bytes) return this.merge(change, entry, scope);
    const seen = contents.file(bytes, given);
    const meant = await mergeContents({ base: seen, mine: given, theirs: left }, scope);
    if ('content' in meant) {
      if (!sameData(meant.content, left)) this.kept.push(path);
      return this.merge({ ...change, left: meant.content }, entry, scope);
    }
    const asConflict = await this.merge({ ...change, found: this.parts.manifest.keep(seen, bytes) }, entry, scope);
    return asConflict ?? this.merge(change, entry, scope);
  }

  /** What to stage, and on which entry. Undefined if it collides with the agent's or a review's change. */
  private async merge(
    { file, path, found, left }: TreeChange,
    entry: OverlayEntry,
    scope: FileScope,
  ): Promise<{ entry: OverlayEntry; content: Content } | undefined> {
    const base = contentOf(found);
    if (!sameData(base, entry.staged) && !this.lend(found)) return undefined;
    const merged = await mergeContents({ base, mine: entry.staged, theirs: left }, scope);
    if ('content' in merged) return { entry, content: merged.content };

    // On the entry as it was when the copy was given, the collision is one with the user's file, which a review shows.
    let earlier = this.overlay.entries.get(path) ?? unchangedEntry(path, base);
    const saved = this.parts.manifest.get(file)?.saved;
    if (!sameData(earlier.staged, base) && this.lend(saved)) {
      const rebased = await rebaseEntry(earlier, contentOf(saved), scope);
      if ('entry' in rebased) earlier = rebased.entry;
    }
    if (!sameData(earlier.staged, base)) return undefined;
    // The overlay takes a save along to where its file was moved.
    if (![...this.moved].some((change) => change?.path === path)) this.conflicts.push(path);
    return { entry: earlier, content: left };
  }

  /** Makes a version's bytes available to the draft, and tells whether it could. */
  private lend(version: GivenVersion | undefined): boolean {
    const bytes = this.parts.manifest.bytesOf(version);
    if (version?.kind === 'file' && bytes) this.overlay.contents.add({ hash: version.hash, bytes });
    return version?.kind !== 'file' || bytes !== undefined;
  }

  private async noteLosses(
    change: TreeChange,
    { base, staged }: OverlayEntry,
    left: Content,
    scope: FileScope,
  ): Promise<void> {
    if (this.moved.has(change)) return;
    if (base?.kind === 'file' && !sameData(base, left))
      this.replaced.set(change.file, { path: change.path, mine: base, left });
    const isWork = !sameData(base, staged) && staged?.kind !== 'folder' && base?.kind !== 'folder';
    if (!isWork || this.agent?.isEdit || (await lossOf(base, staged, left, scope)) === 'none') return;
    const isOwn = this.own.has(change.path) && sameData(this.own.get(change.path) ?? null, staged);
    if (!isOwn) this.overwritten.push(change.path);
    this.hasLostWork ||= !isOwn || left === null || sameData(base, left);
  }
}

/** How much of the work that made `work` of `before` is gone from `after`. Lines count wherever they stand. */
async function lossOf(
  before: Content,
  work: Content,
  after: Content,
  scope: FileScope,
): Promise<'none' | 'some' | 'all'> {
  if (sameData(work, after)) return 'none';
  if (sameData(before, after) || after === null) return 'all';
  const lines = async (content: Content): Promise<Set<string>> =>
    new Set((await textLinesOf(content, scope)) ?? (content?.kind === 'file' ? [content.hash] : []));
  const [old, made, now] = [await lines(before), await lines(work), await lines(after)];
  const added = [...made].filter((line) => !old.has(line)).map((line) => !now.has(line));
  const removed = [...old].filter((line) => !made.has(line)).map((line) => now.has(line));
  const undone = [...added, ...removed];
  if (!undone.includes(true)) return 'none';
  return undone.includes(false) ? 'some' : 'all';
}
