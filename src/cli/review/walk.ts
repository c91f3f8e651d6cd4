/* A review in the terminal, one stop at a time. Each decision is stored at once, and names its hunks by their ids. */
import path from 'node:path';
import type { CommentTarget, ReviewLine } from '../../extension/modules/chat/backend';
import { GreenroomError } from '../../shared/errors';
import { age, counted, linesInWords, reviewEndInWords } from '../../shared/wording';
import { editText } from '../input/text-editor';
import { wrongUsage, type Invocation } from '../invocation';
import type { UserPaths } from '../user-paths';
import { hunkTally, printHeld, printVerification } from '../views/review';
import { Cards, type Card } from './cards';
import { parseChoice, printChoices, type Choice, type NamedLines } from './choices';
import { ClosingSteps, offersFor, type ReviewSetup } from './closing-steps';
import { firstChangeIn, numberOf } from './lines';
import { ReviewPrompt } from './prompt';
import { Stops, type ReviewState, type Stop } from './stops';

/** Which changes to walk. */
export interface ReviewScope {
  /** As the person typed them. */
  readonly paths: readonly string[];
  readonly sinceReview: boolean;
}

/** What is on the screen. Past the last stop there is no card. */
interface Shown {
  readonly current: ReviewState;
  readonly card: Card | undefined;
  /** How many of its changed lines were not printed. */
  leftOut: number;
}

/** What follows a choice: the same question again, a new look at the review, or the end. */
type NextAction = 'ask' | 'look' | 'look in full' | 'leave';

const questions: Record<Stop['kind'], { question: string; keys: string }> = {
  hunk: {
    question: 'Accept this hunk?',
    keys: 'y accept · n reject · c comment · e edit · s skip · u undo · q quit · ? more',
  },
  answer: {
    question: 'Resolve this comment?',
    keys: 'y resolve · c reply · s leave it open · u undo · q quit · ? more',
  },
  conflict: { question: 'Whose lines stay?', keys: 'mine · agent · e merge by hand · s skip · q quit · ? more' },
  'taken-back': { question: 'There is nothing to decide here.', keys: 's go on · c comment · q quit · ? more' },
};

/** Walks a session's changes until the person leaves. */
export async function walkReview(cli: Invocation, setup: ReviewSetup, scope: ReviewScope): Promise<void> {
  const paths = await cli.paths();
  const stops = new Stops(setup.workspace, setup.session, await paths.parseAll(scope.paths), scope.sinceReview);
  const prompt = new ReviewPrompt(cli);
  try {
    await new Walk(cli, setup, prompt, stops, paths).run(scope);
  } finally {
    prompt.close();
  }
}

class Walk {
  private readonly cards: Cards;
  private readonly closing: ClosingSteps;
  /** How to take back each step of this walk, oldest first. Comments are no steps of the review's own undo. */
  private undos: (() => Promise<string>)[] = [];

  constructor(
    private readonly cli: Invocation,
    private readonly setup: ReviewSetup,
    private readonly prompt: ReviewPrompt,
    private readonly stops: Stops,
    private readonly paths: UserPaths,
  ) {
    this.cards = new Cards(setup.workspace, setup.session, paths);
    this.closing = new ClosingSteps(cli, setup, prompt, stops, paths);
  }

  async run(scope: ReviewScope): Promise<void> {
    await this.introduce(scope);
    for (let next: NextAction = 'look'; next !== 'leave';) {
      const current = await this.stops.look();
      const { ahead, skipped, review } = current;
      const isOver = ahead.length + skipped.length + review.files.length + this.undos.length === 0;
      if (isOver && offersFor(current).length === 0) return;
      const [card]: Card[] = await this.cards.read(ahead.slice(0, 1), current, next === 'look in full');
      if (card || ahead.length === 0) next = await this.visit({ current, card, leftOut: 0 });
      // The stop has changed between the two reads, so the next look has another in its place. Skipping it ensures that.
      else this.stops.skip(ahead.slice(0, 1));
    }
  }

  private async introduce({ paths, sinceReview }: ReviewScope): Promise<void> {
    const { out } = this.cli;
    const { workspace, session } = this.setup;
    const { review, ahead } = await this.stops.look();
    const { title, status } = await workspace.sessions.get(session);
    out.line(
      ['bold', title],
      review.files.length > 0 ? `: ${counted(review.files.length, 'file')}, ${hunkTally(review)}` : '',
    );
    printHeld(out, review, this.paths);
    if (status === 'running') this.cli.warn(['The agent is still at work. You decide only what is printed here.']);
    if (paths.length > 0 && ahead.length === 0) this.cli.warn([`Nothing waits for you at ${paths.join(', ')}.`]);
    const { since, files } = await workspace.rounds.get(session);
    if (!since) {
      if (sinceReview) out.line('You have not sent comments or flushed yet, so all of it is new.');
      return;
    }
    const news = `${counted(files.length, 'file')} changed since ${reviewEndInWords(since.kind)}, ${age(since.at)}.`;
    if (sinceReview) out.line(news);
    else if (files.length > 0 && files.length < review.files.length) out.line(`${news} Type "new" to see only that.`);
  }

  /** Prints a stop, and takes choices until one of them leads away from it. */
  private async visit(shown: Shown): Promise<NextAction> {
    const { cli } = this;
    const { card, current } = shown;
    const keys = card ? questions[card.stop.kind].keys : 'u undo · k back · q quit · ? more';
    let show = (): void => {
      cli.out.line();
      if (card) this.printStop(shown, card);
      else this.printEnd(current);
    };
    for (;;) {
      const typed = await this.prompt.choose(show, keys);
      if (typed === undefined) return 'leave';
      show = (): void => undefined;
      const choice = parseChoice(typed);
      if (!choice && typed.trim() !== '')
        cli.warn(['That is none of the choices, so nothing was decided. ? lists them.']);
      const next = choice ? await this.obey(choice, shown).catch((error: unknown) => this.failed(error)) : 'ask';
      if (next !== 'ask') return next;
    }
  }

  private failed(error: unknown): NextAction {
    if (!(error instanceof GreenroomError)) throw error;
    this.cli.err.paragraph(error.message, 'red');
    return error.code === 'invalid' ? 'ask' : 'look';
  }

  private printStop(shown: Shown, card: Card): void {
    const { out } = this.cli;
    const { stop } = card;
    shown.leftOut = this.printCard(card);
    const { ahead } = shown.current;
    const inFile = ahead.filter(({ path }) => path === stop.path).length;
    const left = `${ahead.length} left${inFile > 1 ? `, ${inFile} in this file` : ''}`;
    out.line(['cyan', questions[stop.kind].question], ['dim', `  ${this.paths.show(stop.path)} · ${left}`]);
  }

  private printCard(card: Card): number {
    const { out } = this.cli;
    const leftOut = card.print(out);
    if (leftOut > 0)
      out.line(['yellow', `      ! ${counted(leftOut, 'more changed line')} of it not shown; p prints all`]);
    else if (card.isFolded) out.line(['dim', '        p unfolds it']);
    return leftOut;
  }

  private printEnd(current: ReviewState): void {
    const { out } = this.cli;
    const { review, round } = current;
    out.line(
      ['bold', round ? 'That is all that is new.' : 'That is all.'],
      ` ${hunkTally(review)}, ${review.rejected} rejected.`,
    );
    if (review.verification) printVerification(out, review.verification);
    const offers = [...offersFor(current), ['q', 'leave'] as const];
    out.table(
      offers.map(([word, purpose]) => [['cyan', word], purpose]),
      '  ',
    );
    out.line(['cyan', 'What next?']);
  }

  private async obey(choice: Choice, shown: Shown): Promise<NextAction> {
    const { current, card } = shown;
    const { name, text } = choice;
    switch (name) {
      case 'quit':
        return 'leave';
      case 'help':
        printChoices(this.cli.out);
        return 'ask';
      case 'print':
        return 'look in full';
      case 'undo':
        this.cli.out.line(`Undid ${await (this.undos.pop() ?? this.undoStep)()}.`);
        return 'look';
      case 'back':
        if (!this.stops.back(current)) throw wrongUsage('You have left nothing for later. u takes back a decision.');
        return 'look';
      case 'all':
      case 'new':
        this.stops.restart(name === 'new');
        return 'look';
      case 'verify':
      case 'bisect':
        await this.closing[name](text, current);
        if (name === 'bisect') this.undos = [];
        return 'look';
      case 'send':
      case 'flush':
      case 'commit':
        await (name === 'commit' ? this.closing.commit(text) : this.closing[name]());
        this.undos = [];
        return 'look';
      default:
        if (!card) throw wrongUsage('Nothing is left to decide. Type one of the words above.');
        return this.decide({ ...choice, name }, shown, card);
    }
  }

  private async decide({ name, text, lines }: Choice, shown: Shown, card: Card): Promise<NextAction> {
    const { workspace, session } = this.setup;
    const { stop } = card;
    const restOfFile = shown.current.ahead.filter(({ path }) => path === stop.path);
    if (name === 'skip' || name === 'skip-file' || (name === 'accept' && stop.kind === 'taken-back')) {
      this.stops.skip(name === 'skip-file' ? restOfFile : [stop]);
      return 'look';
    }
    if (name === 'edit') return this.edit(card);
    if (name === 'comment') return this.comment(card, text, lines);
    if (stop.kind === 'hunk' && name === 'accept') return this.accept([card], shown.leftOut);
    if (stop.kind === 'hunk' && name === 'reject') return this.reject(stop, text);
    if (stop.kind === 'hunk' && name === 'accept-file') {
      const others = restOfFile.filter(({ kind, key }) => kind === 'hunk' && key !== stop.key);
      return this.accept([card, ...(await this.cards.read(others, shown.current, false))], shown.leftOut);
    }
    if (stop.kind === 'conflict' && (name === 'mine' || name === 'agent')) {
      await workspace.review.resolve(session, stop.path, { keep: name });
      return this.did('Resolved. Your file is unchanged until you flush.');
    }
    if (stop.kind === 'answer' && name === 'accept') {
      const { id } = stop.comment;
      await workspace.comments.resolve(session, id);
      return this.did(`Resolved comment ${id}.`, async () => {
        await workspace.comments.reopen(session, id);
        return `resolving comment ${id}`;
      });
    }
    throw wrongUsage(`That does not apply here. The choices: ${questions[stop.kind].keys}`);
  }

  /** The first card has been printed already, but for the lines `leftOut`. */
  private async accept(cards: readonly Card[], leftOut: number): Promise<NextAction> {
    const { out } = this.cli;
    const isMany = cards.length > 1;
    if (isMany || leftOut > 0) {
      const show = (): void => {
        const unseen = cards.slice(1).reduce((sum, card) => (out.line(), sum + this.printCard(card)), leftOut);
        const what = isMany ? `these ${cards.length} hunks` : 'the whole hunk';
        out.line(['cyan', `Accept ${what}${unseen > 0 ? `, with ${counted(unseen, 'line')} not shown` : ''}?`]);
      };
      const answer = parseChoice(
        (await this.prompt.choose(show, 'y accept · p print all of it · Enter goes back')) ?? '',
      );
      if (answer?.name !== 'accept') return answer?.name === 'print' ? 'look in full' : 'look';
    }
    await this.setup.workspace.review.accept(this.setup.session, { hunks: cards.map(({ stop }) => stop.key) });
    return this.did(isMany ? `Accepted ${cards.length} hunks.` : 'Accepted.');
  }

  private async reject({ key }: Stop, typed: string): Promise<NextAction> {
    const reason = typed === '' ? await this.prompt.text('Why? The agent reads this (Enter for no reason):') : typed;
    if (reason === undefined) return 'look';
    const count = await this.setup.workspace.review.reject(this.setup.session, { hunks: [key] }, reason);
    return this.did(
      count > 1 ? `Rejected, with the ${counted(count - 1, 'change')} that can't stay without it.` : 'Rejected.',
    );
  }

  private async comment({ stop, lines }: Card, typed: string, named: NamedLines | undefined): Promise<NextAction> {
    const {
      workspace: { comments },
      session,
    } = this.setup;
    const textFor = async (question: string): Promise<string> =>
      typed === '' ? ((await this.prompt.text(question)) ?? '') : typed;
    if (stop.kind === 'answer' && !named) {
      const { id } = stop.comment;
      const text = await textFor(`Your reply to comment ${id}:`);
      if (text === '') return 'look';
      await comments.reply(session, id, text);
      const remark = (await comments.list(session)).find((each) => each.id === id)?.remarks.at(-1)?.id ?? '';
      return this.did('Your reply goes out with "send".', async () => {
        await comments.delete(session, id, remark);
        return `your reply to comment ${id}`;
      });
    }
    const target = targetIn(stop.path, lines, named);
    const { line = 0, endLine = line } = target;
    const where = linesInWords({
      path: this.paths.show(stop.path),
      line,
      endLine,
      ...(line === 0 && { wholeFile: true }),
    });
    const text = await textFor(
      `Your comment on ${where}${named || line === 0 ? '' : ` (c${line + 1} would name the next line)`}:`,
    );
    if (text === '') return 'look';
    const id = await comments.add(session, target, text);
    this.did(`Comment ${id}, on ${where}, goes out with "send". ${questions[stop.kind].question}`, async () => {
      await comments.delete(session, id, '1');
      return `comment ${id}`;
    });
    return 'ask';
  }

  private async edit({ stop, lines }: Card): Promise<NextAction> {
    const {
      workspace: { review },
      session,
    } = this.setup;
    const isMerge = stop.kind === 'conflict';
    const file = await review.read(session, stop.path, isMerge ? 'conflict' : 'staged');
    if (!file?.editable) throw wrongUsage(`${this.paths.show(stop.path)} has no staged text that you can edit.`);
    const { revision } = file;
    const changed = lines.findIndex(({ kind }) => kind !== 'context');
    const line =
      stop.kind === 'answer' ? stop.comment.line : lines.slice(changed).find(({ newNumber }) => newNumber)?.newNumber;
    return editText(this.cli, { name: path.posix.basename(stop.path), text: file.text, line }, async (text) => {
      if (text === file.text)
        throw wrongUsage('Nothing was changed. An editor that opens a window must wait, as "code --wait" does.');
      if (isMerge) await review.resolve(session, stop.path, { text, revision });
      else await review.edit(session, stop.path, text, revision);
      return this.did('Your edit is staged.');
    });
  }

  private did(what: string, undo = this.undoStep): NextAction {
    this.undos.push(undo);
    this.cli.out.line(['dim', what]);
    return 'look';
  }

  private readonly undoStep = (): Promise<string> => this.setup.workspace.review.undo(this.setup.session);
}

/** The `named` ones among the printed lines. By default the first that is added, or else removed, or else the whole file. */
function targetIn(file: string, lines: readonly ReviewLine[], named: NamedLines | undefined): CommentTarget {
  const first = firstChangeIn(lines);
  const number = (first && numberOf(first)) ?? 0;
  if (!named && number === 0) return { path: file };
  const { line, endLine } = named ?? { line: number, endLine: number };
  const within = (removed: boolean): ReviewLine[] =>
    lines.filter(
      (each) =>
        (each.kind === 'removed') === removed && (numberOf(each) ?? 0) >= line && (numberOf(each) ?? 0) <= endLine,
    );
  const removed = named ? named.removed || within(false).length === 0 : first?.kind === 'removed';
  const seen = within(removed).map(({ text }) => text);
  if (line === 0 || seen.length === 0 || seen.length !== endLine - line + 1)
    throw wrongUsage('Name lines by the numbers printed above, as in c12 or c12-14. For a removed line, write c-12.');
  return { path: file, line, endLine, removed, seen };
}
