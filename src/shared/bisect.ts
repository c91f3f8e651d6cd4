/* The answer of Find the Breaking Change, in the words that every host gives it. */
import { counted, firstFew } from './wording';

const MOST_NAMED_HUNKS = 20;

/** How a search ended. */
export type BisectOutcome =
  /** The check passes as things are. */
  | 'passes'
  /** It passes without some accepted changes. */
  | 'breaking'
  /** It passes with some pending ones. */
  | 'missing'
  /** It fails without any of the changes too. */
  | 'fails-without'
  | 'flaky'
  /** The runs were used up first. */
  | 'unfinished';

/** What a named change has to do with the failure. */
export type BisectRole =
  | 'breaks'
  /** It breaks the check only along with the others that have this role. */
  | 'breaks-together'
  /** It has to go too, but fails in another way: it may only depend on a change that breaks the check. */
  | 'follows'
  /** The failure shows only when this is there too, but leaving it out mends nothing. */
  | 'involved'
  | 'missing'
  /** An unfinished search has not cleared it. */
  | 'suspect';

/** What is said beside a hunk that a search names. */
export const roleTexts: Record<BisectRole, string> = {
  breaks: 'breaks the check',
  'breaks-together': 'breaks the check only together with the others',
  follows: 'has to go too, but may only depend on the others',
  involved: 'the failure needs this too, so the fault may be here',
  missing: 'the accepted changes need it',
  suspect: 'not cleared yet',
};

interface Named {
  readonly path: string;
  readonly line: number;
}

interface Answer {
  readonly outcome: BisectOutcome;
  readonly verification: { readonly command: string };
  readonly breaking: readonly Named[];
  readonly missing: readonly Named[];
  readonly related: readonly Named[];
  readonly runs: number;
}

/** Every hunk that a search names, those to act on first. */
export function namedIn<Hunk>(found: Record<'breaking' | 'missing' | 'related', readonly Hunk[]>): Hunk[] {
  return [...found.breaking, ...found.missing, ...found.related];
}

/** What a search has found, in a sentence or two. */
export function answerInWords({ outcome, breaking, missing, related, runs }: Answer): string {
  const these = ({ length }: readonly Named[], noun: string): string =>
    length === 1 ? `this ${noun}` : `these ${counted(length, noun)}`;
  switch (outcome) {
    case 'passes':
      return 'The check passes, so there is nothing to find. If it has just failed on the same files, it is flaky.';
    case 'breaking':
      return `The check passes without ${these(breaking, 'change')}.`;
    case 'missing':
      return `The check passes once ${these(missing, 'pending change')} ${missing.length === 1 ? 'is' : 'are'} accepted.`;
    case 'fails-without':
      return 'The check fails with none of the changes too, so no change is named. Make it pass on your own files first.';
    case 'flaky':
      return 'The check both passed and failed on the same changes, so no change is named. It is flaky, or your other files changed meanwhile.';
    case 'unfinished':
      return related.length === 0
        ? `The search gave up after ${runs} runs, none of which passed.`
        : `The search gave up after ${runs} runs. It got as far as ${these(related, 'change')}, which may include innocent ones.`;
  }
}

/** The message that asks the agent to mend what a search has found. It is sent the check's output anyway. */
export function answerForAgent({ outcome, verification, breaking, missing, related }: Answer): string {
  const places = (hunks: readonly Named[]): string =>
    firstFew(
      hunks.map(({ path, line }) => `${path}:${line}`),
      MOST_NAMED_HUNKS,
    );
  const check = `My check (${verification.command}) fails`;
  if (outcome === 'missing')
    return `${check} with the changes that I accepted, and passes with your pending ones at ${places(missing)}. Make it pass without those, or tell me why they are needed.`;
  if (outcome !== 'breaking') return `${check}, probably for your changes at ${places(related)}. Fix that.`;
  const also = related.length > 0 ? ` The failure also involves ${places(related)}.` : '';
  return `${check}, and passes without your ${breaking.length === 1 ? 'change' : 'changes'} at ${places(breaking)}.${also} Fix that.`;
}
