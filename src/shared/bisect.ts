/* The answer of Find the Breaking Change, in the words that every host gives it. */
import { counted, firstFew } from './wording';

const MOST_NAMED_HUNKS = 20;

/** What is said beside a hunk that a search names. */
export const roleTexts = {
  breaks: 'breaks the check',
  'breaks-together': 'breaks the check only together with the others',
  follows: 'has to go too, but may only depend on the others',
  involved: 'the failure needs this too, so the fault may be here',
  missing: 'the accepted changes need it',
  suspect: 'not cleared yet',
} as const;

interface Named {
  readonly path: string;
  readonly line: number;
  readonly role: keyof typeof roleTexts;
}

interface Answer {
  readonly outcome: 'passes' | 'breaking' | 'missing' | 'fails-without' | 'flaky' | 'unfinished';
  readonly verification: { readonly command: string };
  readonly breaking: readonly Named[];
  readonly missing: readonly Named[];
  readonly related: readonly Named[];
  readonly runs: number;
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
