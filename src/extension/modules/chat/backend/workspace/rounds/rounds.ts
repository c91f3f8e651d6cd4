import { unlessFails } from '../../../../../../shared/errors';
import { unchangedEntry, type Content, type Hunk, type LineSpan } from '../../events/files';
import { conversationOf, type SessionState } from '../../events/session-state';
import { groupIdOf, patchBetween, reviseEntry } from '../../vfs/hunks';
import type { Overlay } from '../../vfs/overlay';
import { withinAnyOf } from '../../vfs/paths';
import { marksOf } from '../review/file-marks';
import { imagesOf, reviewDocument } from '../review/review-document';
import {
  countBesideMode,
  pathsOf,
  shownFileAt,
  shownFiles,
  shownHunks,
  stagedFileView,
  type ShownFile,
} from '../review/review-views';
import type { Services } from '../services';
import type { HunkView } from '../views';
import { lastReviewOf, newsSince, type FileNews } from './last-review';
import { originsOf, type HunksBetween } from './origins';
import type { HunkOrigins, LastReview, NewChange, NewFile, RoundDocument, RoundView } from './views';

/** The change that stands for a file's move since the last review. */
const MOVE = { id: 'move', state: 'pending', line: 1, added: 0, removed: 0, move: true } as const;

interface Draft {
  readonly state: SessionState;
  readonly overlay: Overlay;
}

interface Round extends Draft {
  readonly since?: LastReview;
  readonly news: readonly FileNews[];
}

/** A file's news as if they were its pending hunks, and what the whole review has of that file. */
interface ComparedFile {
  readonly file: ShownFile;
  readonly changes: readonly NewChange[];
  readonly whole?: ShownFile;
}

/** What is new since a person last sent comments or flushed, and who made each hunk. Nothing here changes anything. */
export class Rounds {
  constructor(private readonly services: Services) {}

  async get(session: string): Promise<RoundView> {
    const round = await this.open(session);
    const all = await shownFiles(round.overlay, round.state);
    const byPath = new Map(all.flatMap((file) => pathsOf(file).map((path) => [path, file] as const)));
    const files: NewFile[] = [];
    for (const news of round.news) {
      const { file, changes, whole } = await compare(round, news, byPath.get(news.path));
      const { path, change, kind, added, removed } = await stagedFileView(file, round.overlay, []);
      const moved = news.movedFrom !== undefined && ({ change: 'moved', movedFrom: news.movedFrom } as const);
      files.push({ path, change, kind, added, removed, ...moved, conflict: whole?.conflict, hunks: changes });
    }
    const touched = new Set(files.flatMap(({ hunks }) => hunks.flatMap(({ within }) => within.map(({ id }) => id))));
    const older = all.flatMap(shownHunks).filter(({ id, state }) => state === 'pending' && !touched.has(id));
    return { ...(round.since && { since: round.since }), files, olderPending: older.length };
  }

  /** Undefined if nothing is new at `path`. */
  async document(session: string, path: string, { unfold = false } = {}): Promise<RoundDocument | undefined> {
    const round = await this.open(session);
    const news = round.news.find((each) => each.path === path);
    if (!news) return undefined;
    const { file, changes, whole } = await compare(round, news, await shownFileAt(round.overlay, round.state, path));
    const { movedFrom } = news;
    const laidOut = await reviewDocument(file, round.overlay, unfold);
    const notes = movedFrom === undefined ? [] : [{ kind: 'note', text: `Moved from ${movedFrom}` } as const];
    const rows = [
      ...notes.map(() => ({ ...MOVE, start: 0, end: 1 })),
      ...laidOut.hunks.map((hunk) => ({ ...hunk, start: hunk.start + notes.length, end: hunk.end + notes.length })),
    ];
    const byId = new Map(changes.map((change) => [change.id, change]));
    const hunks = rows.map((row) => {
      const { state, within } = byId.get(row.id) ?? { ...row, within: [] };
      return { ...row, state, within };
    });
    // A file without lines that was only moved has nothing more to say.
    const lines = laidOut.hunks.length > 0 ? laidOut.lines : laidOut.lines.filter(({ kind }) => kind !== 'note');
    // Marks and pictures are about what a decision would take in, which is the whole review's change.
    const marks = whole ? await marksOf(whole.entry, round.overlay) : [];
    const images = whole && laidOut.images && (await imagesOf(whole.entry, await round.overlay.scopeOf(path)));
    return {
      ...laidOut,
      since: round.since,
      lines: [...notes, ...lines],
      hunks,
      marks,
      images,
      movedFrom,
      conflict: whole?.conflict,
    };
  }

  /** What is new, everywhere or in and under `paths`, as a patch of the files as they were reviewed. */
  async patch(session: string, paths: readonly string[] = ['']): Promise<Uint8Array> {
    const { overlay, news } = await this.open(session);
    const isWanted = withinAnyOf(paths);
    const parts: Uint8Array[] = [];
    for (const { path, seen, staged, movedFrom } of news) {
      if (isWanted(path) || isWanted(movedFrom ?? path))
        parts.push(await patchBetween(path, seen, staged, overlay.contents, movedFrom));
    }
    return Buffer.concat(parts);
  }

  /** Who made the hunks that `review.document` has at `path`; or with `sinceReview`, those of `document`. */
  async origins(session: string, path: string, { sinceReview = false } = {}): Promise<HunkOrigins[]> {
    const round = sinceReview ? await this.open(session) : undefined;
    const draft = round ?? (await this.draftOf(session));
    const whole = await shownFileAt(draft.overlay, draft.state, path);
    const news = round?.news.find((each) => each.path === path);
    const compared = news && (await compare(draft, news, whole));
    const file = round ? compared?.file : whole;
    if (!file) return [];
    const base = (whole ?? (await unlessFails(draft.overlay.get(path), 'refused')))?.entry.base ?? null;
    const scope = await draft.overlay.scopeOf(file.entry.path);
    const moves = (compared?.changes ?? shownHunks(file)).filter(({ move }) => move);
    const place = { session, position: draft.state.position };
    return originsOf(this.services.log, place, { scope, base }, comparisonsIn(file, moves));
  }

  private async draftOf(session: string): Promise<Draft> {
    const state = await this.services.log.state(session);
    return { state, overlay: await this.services.staging.open(state) };
  }

  private async open(session: string): Promise<Round> {
    const { log } = this.services;
    const { state, overlay } = await this.draftOf(session);
    const end = await lastReviewOf(log, session, state);
    if (end) {
      const news = await newsSince(log, end, conversationOf(session, state), overlay);
      return { state, overlay, since: end.view, news };
    }
    const news = (await shownFiles(overlay, state)).map(({ entry: { path, base, staged }, move }): FileNews => {
      return move?.origin.base
        ? { path, seen: base, staged, movedFrom: move.origin.path }
        : { path, seen: move ? null : base, staged };
    });
    return { state, overlay, news };
  }
}

/** A file's hunks under the ids that they are shown with. */
function comparisonsIn({ entry, folded }: ShownFile, moves: readonly HunkView[]): HunksBetween[] {
  const between = (before: Content, after: Content, hunks: readonly Hunk[]): HunksBetween => {
    const id = folded && groupIdOf(hunks);
    return { before, after, hunks: id === undefined ? hunks : hunks.map((hunk) => ({ ...hunk, id })) };
  };
  const nowhere = { start: 0, end: 0, line: 0, lines: 0 };
  const names = moves.map(({ id }): Hunk => ({ id, whole: true, before: nowhere, after: nowhere }));
  return [
    { before: entry.staged, after: entry.staged, hunks: names },
    between(entry.base, entry.accepted, entry.acceptedHunks),
    between(entry.accepted, entry.staged, entry.pendingHunks),
  ];
}

async function compare({ overlay }: Draft, news: FileNews, whole: ShownFile | undefined): Promise<ComparedFile> {
  const { path, seen, staged, movedFrom } = news;
  const entry = await reviseEntry(unchangedEntry(path, seen), { staged }, await overlay.scopeOf(path));
  const file = { entry, folded: whole?.folded, besideMode: await countBesideMode(entry, overlay) };
  const candidates = whole ? reviewHunksIn(whole) : [];
  const spans = new Map(entry.pendingHunks.flatMap(({ id, whole, after }) => (whole ? [] : [[id, after] as const])));
  const changes = [...(movedFrom === undefined ? [] : [MOVE]), ...shownHunks(file)].map((view: HunkView): NewChange => {
    const own = spans.get(view.id);
    const holds = ({ view: { move }, span }: ReviewHunk): boolean =>
      view.move ? span === undefined : !own || (!move && (!span || meet(span, own)));
    const within = candidates.filter(holds).map((each) => each.view);
    const isAccepted = within.length > 0 && within.every(({ state }) => state === 'accepted');
    return { ...view, state: isAccepted ? 'accepted' : 'pending', within };
  });
  return { file, changes, whole };
}

type LineRange = Pick<LineSpan, 'line' | 'lines'>;

/** A hunk of the whole review, with its lines in the staged text unless it concerns the whole file. */
interface ReviewHunk {
  readonly view: HunkView;
  readonly span?: LineRange;
}

function reviewHunksIn(file: ShownFile): ReviewHunk[] {
  const { acceptedHunks, pendingHunks } = file.entry;
  const inStaged = (line: number): number => {
    const last = pendingHunks.findLast(({ before }) => before.line + before.lines <= line);
    return line + (last ? last.after.line + last.after.lines - last.before.line - last.before.lines : 0);
  };
  const spans = new Map<string, LineRange>();
  for (const { id, whole, after } of pendingHunks) if (!whole) spans.set(id, after);
  for (const { id, whole, after } of acceptedHunks) {
    const line = inStaged(after.line);
    if (!whole) spans.set(id, { line, lines: Math.max(0, inStaged(after.line + after.lines) - line) });
  }
  return shownHunks(file).map((view) => ({ view, span: file.folded ? undefined : spans.get(view.id) }));
}

/** Removed lines leave no line to share, so for them it is enough to touch. */
function meet(one: LineRange, other: LineRange): boolean {
  const shared = Math.min(one.line + one.lines, other.line + other.lines) - Math.max(one.line, other.line);
  return shared > 0 || (shared === 0 && (one.lines === 0 || other.lines === 0));
}
