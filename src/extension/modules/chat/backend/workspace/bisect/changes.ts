/* What a search for the breaking change runs the check on: the hunks as a review shows them, each under a number. */
import { GreenroomError } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import { sameContent, type OverlayEntry } from '../../events/files';
import { acceptedVersion, type TreeVersion } from '../../tree/version';
import { collide, decide } from '../../vfs/decisions';
import type { Overlay, RebasedEntry } from '../../vfs/overlay';
import { showChanges, shownHunks, type ShownFile } from '../review/review-views';
import type { HunkView } from '../views';
import type { SearchSpace } from './search';

/** A hunk with its file. */
export interface HunkWithPath extends HunkView {
  readonly path: string;
}

/** Hunks that are tried together or not at all. Nearly always it is one. */
interface Change {
  /** It was among the changes on which the check failed. */
  readonly wasChecked: boolean;
  readonly hunks: readonly HunkWithPath[];
}

/** The review as it was when a search began. With `all`, the pending hunks count as accepted, as in a flush of everything. */
export class SearchedChanges {
  readonly space: SearchSpace;
  /** The files that may differ from one run to the next. */
  readonly paths: readonly string[];
  private readonly changes: readonly Change[];
  private readonly fingerprint: string;

  private constructor(
    entries: readonly RebasedEntry[],
    files: readonly ShownFile[],
    private readonly all: boolean,
  ) {
    this.changes = files
      .filter(({ conflict }) => conflict === undefined)
      .sort((a, b) => rankOf(a) - rankOf(b))
      .flatMap((file) => changesOf(file, all));
    const numbers = (wasChecked: boolean): number[] =>
      this.changes.flatMap((change, number) => (change.wasChecked === wasChecked ? number : []));
    this.space = { accepted: numbers(true), pending: numbers(false) };
    this.paths = entries.map(({ entry }) => entry.path);
    this.fingerprint = fingerprintOf(entries, all);
  }

  static async of(overlay: Overlay, all: boolean): Promise<SearchedChanges> {
    const entries = await overlay.all();
    return new SearchedChanges(entries, await showChanges(entries, overlay), all);
  }

  hunksOf(change: number): readonly HunkWithPath[] {
    return this.changes[change]?.hunks ?? [];
  }

  /**
   * What a flush would leave with the decisions on some changes reversed. It makes those decisions in a draft that is
   * never stored, so a run sees exactly what rejecting or accepting them would give.
   */
  version(reversed: readonly number[]): TreeVersion {
    const chosen = new Set(reversed.flatMap((number) => this.changes[number] ?? []));
    const kept = this.changes.filter((change) => change.wasChecked && !chosen.has(change));
    const keptPaths = new Set(kept.flatMap(({ hunks }) => hunks.map(({ path }) => path)));
    const ids = (wasChecked: boolean, state: HunkView['state']): string[] =>
      [...chosen]
        .flatMap((change) => (change.wasChecked === wasChecked ? change.hunks : []))
        // Rejecting a move would take its edits along, so it stays for as long as one of them does.
        .filter((hunk) => hunk.state === state && !(wasChecked && hunk.move && keptPaths.has(hunk.path)))
        .map(({ id }) => id);

    return async (draft) => {
      await this.requireUnchanged(draft, reversed);
      if (this.all) await decide(draft, 'reject', { hunks: ids(true, 'pending') });
      else {
        await decide(draft, 'accept', { hunks: ids(false, 'pending') });
        // An accepted hunk cannot be rejected while a pending one lies on top of it.
        for (const { entry } of await draft.all()) draft.put({ ...entry, staged: entry.accepted, pendingHunks: [] });
      }
      await decide(draft, 'reject', { hunks: ids(true, 'accepted') });
      if (this.all) await decide(draft, 'accept', { all: true });
      return acceptedVersion(draft);
    };
  }

  /** Rejects unless the failing check would get the same changes now, and those `named` are still there. More may be pending. */
  async requireUnchanged(overlay: Overlay, named: readonly number[]): Promise<void> {
    const entries = await overlay.all();
    const present = new Set((await showChanges(entries, overlay)).flatMap(shownHunks).map(({ id }) => id));
    const isThere = (change: number): boolean => this.hunksOf(change).every(({ id }) => present.has(id));
    if (fingerprintOf(entries, this.all) === this.fingerprint && named.every(isThere)) return;
    throw new GreenroomError(
      'stale',
      'The changes under review are no longer those that the search began with, so it has no answer. Start it again.',
    );
  }
}

/** New files come first and deletions last, so that a change tends to need only earlier ones. */
function rankOf({ entry, move }: ShownFile): number {
  if (entry.staged === null) return 2;
  return move || entry.base === null ? 0 : 1;
}

function changesOf(file: ShownFile, all: boolean): Change[] {
  const hunks = shownHunks(file).map((hunk) => ({ ...hunk, path: file.entry.path }));
  if (all && hasStackedHunks(file.entry)) return [{ wasChecked: true, hunks }];
  return hunks.map((hunk) => ({ wasChecked: all || hunk.state === 'accepted', hunks: [hunk] }));
}

function hasStackedHunks({ acceptedHunks, pendingHunks }: OverlayEntry): boolean {
  return acceptedHunks.some((accepted) => pendingHunks.some((pending) => collide(accepted, pending)));
}

/** Names the changes that the failing check had, with the user's files under them. */
function fingerprintOf(entries: readonly RebasedEntry[], all: boolean): string {
  const checked = entries.flatMap(({ entry, conflict }) => {
    const content = all ? entry.staged : entry.accepted;
    return sameContent(entry.base, content) ? [] : [[entry.path, entry.base, content, conflict]];
  });
  return hashOf(JSON.stringify(checked, ['kind', 'hash', 'mode', 'target']));
}
