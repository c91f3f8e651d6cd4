/* Where a review in the terminal stops. The stops are derived from the store at each step, so they follow other windows. */
import type {
  CommentView,
  HunkView,
  ReviewView,
  RoundView,
  StagedFileView,
  Workspace,
} from '../../extension/modules/chat/backend';
import { isWithin } from '../user-paths';

/** Something that waits for the person. Its `key` lasts for as long as it stays the same. */
export type Stop = { readonly key: string; readonly path: string } & (
  | { readonly kind: 'hunk'; readonly file: StagedFileView; readonly hunk: HunkView }
  | { readonly kind: 'conflict'; readonly why: string }
  | { readonly kind: 'answer'; readonly comment: CommentView }
  // Changes since the last review that leave no hunk to decide, since the agent took something back.
  | { readonly kind: 'taken-back' }
);

export type StopOf<Kind extends Stop['kind']> = Extract<Stop, { kind: Kind }>;

/** The review as it was last read from the store. */
export interface ReviewState {
  readonly review: ReviewView;
  readonly comments: readonly CommentView[];
  /** Only while the walk keeps to what is new. */
  readonly round?: RoundView;
  /** The stops that were not skipped, in order. */
  readonly ahead: readonly Stop[];
  readonly skipped: readonly Stop[];
}

/** The stops of one session, and which of them the person has skipped. */
export class Stops {
  /** The keys that each skip passed over, oldest first. */
  private skips: (readonly string[])[] = [];
  /** The keys that come before all others. */
  private first: readonly string[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly session: string,
    private readonly paths: readonly string[] | undefined,
    private isSinceReview: boolean,
  ) {}

  async look(): Promise<ReviewState> {
    const { workspace, session } = this;
    const review = await workspace.review.get(session);
    const comments = await workspace.comments.list(session);
    const round = this.isSinceReview ? await workspace.rounds.get(session) : undefined;
    const stops = inOrder(review, [...fileStops(review, round), ...comments.flatMap(answerStops)]).filter(
      (stop) =>
        isWithin(stop.path, this.paths) || (stop.kind === 'hunk' && isWithin(stop.file.movedFrom ?? '', this.paths)),
    );
    const skipped = new Set(this.skips.flat());
    const rank = ({ key }: Stop): number => (this.first.includes(key) ? 0 : 1);
    return {
      review,
      comments,
      round: round?.since && round,
      ahead: stops.filter(({ key }) => !skipped.has(key)).sort((a, b) => rank(a) - rank(b)),
      skipped: stops.filter(({ key }) => skipped.has(key)),
    };
  }

  skip(stops: readonly Stop[]): void {
    this.skips.push(stops.map(({ key }) => key));
  }

  /** Takes back the latest skip that left something to decide. Tells whether there was one. */
  back({ skipped }: ReviewState): boolean {
    const waiting = new Set(skipped.map(({ key }) => key));
    const index = this.skips.findLastIndex((keys) => keys.some((key) => waiting.has(key)));
    this.first = index < 0 ? [] : (this.skips.splice(index)[0] ?? []);
    return index >= 0;
  }

  /** Starts again with everything that waits, or only with what is new; and before that with the hunks `first`. */
  restart(isSinceReview: boolean, first: readonly string[] = []): void {
    [this.isSinceReview, this.first, this.skips] = [isSinceReview, first, []];
  }
}

function fileStops({ files }: ReviewView, round: RoundView | undefined): Stop[] {
  const news = round?.since && round.files;
  const newIds =
    news && new Set(news.flatMap(({ hunks }) => hunks.flatMap(({ within }) => within.map(({ id }) => id))));
  const takenBack = (news ?? []).flatMap(({ path, hunks }): Stop[] => {
    const ids = hunks.flatMap(({ id, within }) => (within.length === 0 ? id : []));
    return ids.length > 0 ? [{ kind: 'taken-back', key: `taken back ${path} ${ids.join()}`, path }] : [];
  });
  const waiting = files.flatMap((file): Stop[] => {
    const { path, conflict, hunks } = file;
    if (conflict !== undefined) return [{ kind: 'conflict', key: `conflict ${path}`, path, why: conflict }];
    return hunks
      .filter(({ id, state }) => state === 'pending' && (newIds?.has(id) ?? true))
      .map((hunk) => ({ kind: 'hunk', key: hunk.id, path, file, hunk }));
  });
  return [...takenBack, ...waiting];
}

function answerStops(comment: CommentView): Stop[] {
  const { id, path, state, remarks } = comment;
  const isAnswered = state !== 'resolved' && remarks.at(-1)?.state === 'sent';
  return isAnswered ? [{ kind: 'answer', key: `answer ${id} ${remarks.length}`, path, comment }] : [];
}

/** File by file. A folder that goes comes after what it holds, which is decided with it. */
function inOrder({ files }: ReviewView, stops: readonly Stop[]): Stop[] {
  const going = new Set(files.filter(takesContents).map(({ path }) => path));
  const place = ({ path }: Stop): string => (going.has(path) ? `${path}/\uffff` : path);
  return stops.toSorted((a, b) => (place(a) < place(b) ? -1 : Number(place(a) > place(b))));
}

/** Tells whether accepting this change leaves no folder at its path, and so accepts the loss of all that was under it. */
export function takesContents({ change, kind }: StagedFileView): boolean {
  return (change === 'deleted') === (kind === 'folder');
}
