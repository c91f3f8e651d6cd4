/*
 * What a review prints at a stop. A card is read first and printed later, so that nothing is awaited between printing it
 * and asking. A hunk's id and its lines come from one document, so the id stands for exactly what was printed.
 */
import type {
  CommentView,
  HunkOrigins,
  ReviewDocument,
  ReviewLine,
  RoundDocument,
  StagedFileView,
  Workspace,
} from '../../extension/modules/chat/backend';
import { counted, firstFew, shortened } from '../../shared/wording';
import type { Printer } from '../printer';
import type { UserPaths } from '../user-paths';
import { printComment } from '../views/comments';
import { firstChangeIn, numberOf, printLines, withContext, type RowRange } from './lines';
import { takesContents, type ReviewState, type Stop, type StopOf } from './stops';

/** A stop, ready to be printed. */
export interface Card {
  readonly stop: Stop;
  /** Those that a comment can name. */
  readonly lines: readonly ReviewLine[];
  /** Its lines were left out on purpose, as a lockfile's are. */
  readonly isFolded?: boolean;
  /** Gives the number of changed lines that it left out. */
  print(printer: Printer): number;
}

/** What is read once for all the cards of a file. */
interface FileParts {
  readonly document: ReviewDocument | undefined;
  readonly news: RoundDocument | undefined;
  readonly origins: ReadonlyMap<string, HunkOrigins>;
}

/** In a later round, a hunk up to this size is printed again below what is new in it. */
const SHORT_HUNK = 20;
const MOST_WORDS = 160;
const MOST_REMARK = 600;

/** Reads the cards of one session. */
export class Cards {
  private lastWords: string | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly session: string,
    private readonly paths: UserPaths,
  ) {}

  /** The cards of some stops of one file. Those that have changed since `current` are left out. */
  async read(stops: readonly Stop[], current: ReviewState, inFull: boolean): Promise<Card[]> {
    const cards: (Card | undefined)[] = [];
    let parts: FileParts | undefined;
    for (const stop of stops) {
      if (stop.kind === 'answer') cards.push(this.answerCard(stop));
      else if (stop.kind === 'conflict') cards.push(await this.conflictCard(stop, inFull));
      else {
        parts ??= await this.partsOf(stop.path, current, inFull);
        const card =
          stop.kind === 'hunk' ? this.hunkCard(stop, parts, current, inFull) : this.takenBackCard(stop, parts, inFull);
        cards.push(card);
      }
    }
    return cards.filter((card) => card !== undefined);
  }

  private async partsOf(path: string, { round }: ReviewState, unfold: boolean): Promise<FileParts> {
    const { review, rounds } = this.workspace;
    const origins = await rounds.origins(this.session, path);
    return {
      document: await review.document(this.session, path, { unfold }),
      news: round && (await rounds.document(this.session, path)),
      origins: new Map(origins.map((each) => [each.hunk, each])),
    };
  }

  private hunkCard(stop: StopOf<'hunk'>, parts: FileParts, current: ReviewState, inFull: boolean): Card | undefined {
    const { file, hunk } = stop;
    const { document, news, origins } = parts;
    // An unfolded file has many pieces under one id.
    const pieces = document?.hunks.filter(({ id, state }) => id === hunk.id && state === 'pending') ?? [];
    if (!document || pieces.length === 0 || document.conflict !== undefined) return undefined;
    const whole = withContext(document.lines, pieces).filter(({ kind }) => !hunk.move || kind === 'note');
    const fresh = news?.hunks.filter(({ within }) => within.some(({ id }) => id === hunk.id)) ?? [];
    const latest = news && fresh.length > 0 && !file.folded && !hunk.move ? withContext(news.lines, fresh) : whole;
    const first = firstChangeIn(whole);
    const comments = current.comments.filter(({ path, state }) => path === file.path && state !== 'resolved');
    const warnings = [
      ...document.marks.map(({ text }) => text),
      ...onEqualSides(whole),
      ...this.reachOf(stop, current),
    ];

    const print = (printer: Printer): number => {
      const place = `${this.paths.show(file.path)}${first ? `:${numberOf(first) ?? 1}` : ''}`;
      const origin = origins.get(hunk.id);
      printer.line(['bold', place], ['yellow', this.about(file)], ['dim', origin ? `  ${origin.summary}` : '']);
      this.printWords(printer, origin);
      const leftOut = printHunk(printer, { whole, latest }, inFull, (line) => {
        for (const comment of comments) if (endsAt(comment, line)) printRemark(printer, comment);
      });
      for (const comment of comments) if (comment.wholeFile) printRemark(printer, comment);
      // Below the lines, since the top of a long hunk is off the screen when the question is asked.
      for (const text of warnings) printer.line(['yellow', `      ! ${text}`]);
      return leftOut;
    };
    return { stop, lines: whole, isFolded: document.folded !== undefined && !hunk.move && !inFull, print };
  }

  /** What the agent said at that step, on one row. One step often makes many hunks, so it is not repeated. */
  private printWords(printer: Printer, origin: HunkOrigins | undefined): void {
    const words = origin?.steps.at(-1)?.words?.replace(/\s+/g, ' ');
    if (words && words !== this.lastWords)
      printer.line(['dim', `"${shortened(words, Math.min(MOST_WORDS, printer.columns - 4))}"`]);
    this.lastWords = words;
  }

  private about({ change, kind, movedFrom }: StagedFileView): string {
    if (movedFrom !== undefined) return `  moved from ${this.paths.show(movedFrom)}`;
    return change === 'modified' ? '' : `  ${change === 'added' ? 'new' : 'deleted'} ${kind}`;
  }

  /** What else a decision on this hunk would decide, or bear on. */
  private reachOf({ file, hunk }: StopOf<'hunk'>, { review }: ReviewState): string[] {
    const inside = (takesContents(file) ? review.files : [])
      .filter(({ path, hunks }) => path.startsWith(`${file.path}/`) && hunks.some(({ state }) => state === 'pending'))
      .map(({ path }) => this.paths.show(path));
    const isMovePending = file.hunks.some(({ move, state }) => move && state === 'pending');
    return [
      inside.length > 0 && `Accepting this also accepts the changes in it: ${firstFew(inside, 10)}`,
      hunk.move &&
        file.hunks.length > 1 &&
        `Rejecting the move also rejects ${counted(file.hunks.length - 1, 'edit')} in the file`,
      !hunk.move && isMovePending && 'Accepting this also accepts the move',
      ...file.alsoStagedBy.map(({ id, title }) => `Also staged by ${id} (${title})`),
    ].filter((text) => typeof text === 'string');
  }

  private takenBackCard(stop: Stop, { news }: FileParts, inFull: boolean): Card | undefined {
    const changes = news?.hunks.filter(({ within }) => within.length === 0) ?? [];
    if (!news || changes.length === 0) return undefined;
    const lines = withContext(news.lines, changes);
    const print = (printer: Printer): number => {
      printer.line(['bold', this.paths.show(stop.path)], ['yellow', '  taken back since your last review']);
      return printLines(printer, lines, inFull);
    };
    return { stop, lines: lines.filter(({ kind }) => kind !== 'removed'), print };
  }

  private answerCard(stop: StopOf<'answer'>): Card {
    const print = (printer: Printer): number => {
      printComment(printer, stop.comment, this.paths);
      return 0;
    };
    return { stop, lines: [], print };
  }

  private async conflictCard(stop: StopOf<'conflict'>, inFull: boolean): Promise<Card> {
    const merged = await this.workspace.review.read(this.session, stop.path, 'conflict');
    const lines = (merged?.text.split(/\r?\n/) ?? []).map((text, index): ReviewLine => ({
      kind: 'context',
      text,
      newNumber: index + 1,
    }));
    const collisions: RowRange[] = [];
    let start: number | undefined;
    for (const [index, { text }] of lines.entries()) {
      if (text.startsWith('<<<<<<< ')) start ??= index;
      if (start === undefined || !text.startsWith('>>>>>>> ')) continue;
      collisions.push({ start, end: index + 1 });
      start = undefined;
    }
    const print = (printer: Printer): number => {
      printer.line(['bold', this.paths.show(stop.path)], ['red', `  conflict: ${stop.why}`]);
      return printLines(printer, withContext(lines, collisions), inFull);
    };
    return { stop, lines: [], print };
  }
}

/** Prints a hunk. If only its `latest` lines are new, those come first, and the `whole` of it follows if that is short. */
function printHunk(
  printer: Printer,
  { whole, latest }: Record<'whole' | 'latest', readonly ReviewLine[]>,
  inFull: boolean,
  below: (line: ReviewLine) => void,
): number {
  const isChange = ({ kind }: ReviewLine): boolean => kind !== 'context';
  const keyOf = ({ kind, text, newNumber }: ReviewLine): string => `${kind} ${newNumber ?? ''} ${text}`;
  const [changed, news] = [whole.filter(isChange), latest.filter(isChange).map(keyOf)];
  if (changed.map(keyOf).join('\n') === news.join('\n')) return printLines(printer, whole, inFull, below);
  printer.line(['dim', 'New since your last review:']);
  // Removed lines have other numbers here than their comments have.
  const leftOut = printLines(printer, latest, inFull, (line) => line.kind !== 'removed' && below(line));
  const printed = new Set(news);
  if (!inFull && changed.length > SHORT_HUNK)
    return leftOut + changed.filter((line) => !printed.has(keyOf(line))).length;
  printer.line(['dim', 'With that, the hunk that you decide is:']);
  return printLines(printer, changed, inFull);
}

/** Lines are printed without their endings, so such a hunk would look like no change at all. */
function onEqualSides(lines: readonly ReviewLine[]): string[] {
  const side = (wanted: ReviewLine['kind']): string =>
    lines.flatMap(({ kind, text }) => (kind === wanted ? `${text}\n` : [])).join('');
  const isEqual = side('added') !== '' && side('added') === side('removed');
  return isEqual ? ['The text is the same. Its line endings or its encoding change'] : [];
}

function endsAt({ removed, endLine, wholeFile }: CommentView, { kind, oldNumber, newNumber }: ReviewLine): boolean {
  if (wholeFile) return false;
  return removed ? kind === 'removed' && oldNumber === removed.endLine : newNumber === endLine;
}

/** A comment's latest remark and its answer, below the line that it is on. */
function printRemark(printer: Printer, { id, remarks }: CommentView): void {
  const { text = '', state, answer } = remarks.at(-1) ?? {};
  const say = (who: string, words: string): void => {
    for (const line of `${who}: ${shortened(words, MOST_REMARK)}`.split(/\r?\n/))
      printer.code(['cyan', `      │ ${line}`]);
  };
  say(`Comment ${id}${state === 'draft' ? ', not sent' : ''}`, text);
  if (answer && !answer.isWholeReply) say('Agent', answer.text);
}
