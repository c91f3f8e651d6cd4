/* What a person can type in a review. Where `git add -p` has a letter for the same thing, it is that letter. */
import type { Printer } from '../printer';

interface ChoiceTraits {
  /** Its own name works too. */
  readonly letters?: readonly string[];
  readonly takes?: string;
  readonly purpose: string;
}

/** In the order of the help. A step that runs or writes something has no letter, so that no slip of a finger takes it. */
const choices = {
  accept: { letters: ['y', 'yes', 'resolve'], purpose: 'accept this hunk, or resolve this comment' },
  reject: { letters: ['n', 'no', 'r'], takes: '[REASON]', purpose: 'reject it; the agent reads your reason' },
  comment: {
    letters: ['c', 'reply'],
    takes: '[TEXT]',
    purpose: 'comment or reply; on lines: c12, c12-14, c-12 (removed)',
  },
  edit: { letters: ['e'], purpose: 'edit the staged file in $VISUAL or $EDITOR' },
  skip: { letters: ['s', 'j'], purpose: 'leave it for later' },
  'skip-file': { letters: ['d'], purpose: 'leave the rest of this file for later' },
  'accept-file': { letters: ['a'], purpose: 'see the rest of this file, and accept it at once' },
  back: { letters: ['k', 'b'], purpose: 'go back to what you last left for later' },
  undo: { letters: ['u'], purpose: 'take back your last decision, edit or comment' },
  print: { letters: ['p'], purpose: 'print it again, with nothing folded or left out' },
  quit: { letters: ['q', 'exit'], purpose: 'leave; every decision is stored already' },
  help: { letters: ['?', 'h'], purpose: 'list these' },
  mine: { purpose: 'in a conflict, keep your lines' },
  agent: { purpose: "in a conflict, keep the agent's lines" },
  send: { purpose: 'give the agent your comments, and see what it changes' },
  new: { purpose: 'start again with what is new since your last review' },
  all: { purpose: 'start again with all that is pending' },
  verify: { takes: '[COMMAND]', purpose: 'run the check on what is accepted' },
  bisect: { takes: '[COMMAND]', purpose: 'find the hunk that breaks the check' },
  flush: { purpose: 'write what is accepted to your files' },
  commit: { takes: '[MESSAGE]', purpose: 'flush, and commit exactly that' },
} as const satisfies Record<string, ChoiceTraits>;

export type ChoiceName = keyof typeof choices;

/** Lines by the numbers that are printed beside them. */
export interface NamedLines {
  readonly line: number;
  readonly endLine: number;
  readonly removed: boolean;
}

export interface Choice {
  readonly name: ChoiceName;
  /** What follows it, or nothing. */
  readonly text: string;
  readonly lines?: NamedLines;
}

const all = Object.entries<ChoiceTraits>(choices) as [ChoiceName, ChoiceTraits][];

/** Undefined for a line that is no choice. Pasted lines arrive as one, and so are none. */
export function parseChoice(typed: string): Choice | undefined {
  const [, sign, from, to = from, comment = ''] =
    /^c ?(-?)(\d+)(?:-(\d+))?$/i.exec(typed.trim()) ?? /^c(-?)(\d+)(?:-(\d+))? +(\S.*)$/is.exec(typed.trim()) ?? [];
  if (from !== undefined)
    return {
      name: 'comment',
      text: comment,
      lines: { line: Number(from), endLine: Number(to), removed: sign === '-' },
    };
  const [, word = '', text = ''] = /^(\S+)(?: +(\S.*))?$/s.exec(typed.trim()) ?? [];
  const [name, traits] = all.find(([name, { letters = [] }]) => [name, ...letters].includes(word.toLowerCase())) ?? [];
  return name && (text === '' || traits?.takes !== undefined) ? { name, text } : undefined;
}

export function printChoices(printer: Printer): void {
  printer.table(
    all.map(([name, { letters = [name], takes = '', purpose }]) => [
      ['cyan', `${letters[0] ?? name} ${takes}`],
      purpose,
    ]),
    '  ',
  );
}
