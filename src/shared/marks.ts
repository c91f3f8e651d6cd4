/* The marks on staged files, in the words of every host. */

/** Something in a change that is easy to miss, or that takes effect without anyone running it. */
export interface FileMark {
  readonly kind: 'invisible' | 'executable' | 'link' | 'runs';
  /** Such as "CI runs this". It may quote the agent's text. */
  readonly text: string;
}

interface Marked {
  readonly marks: readonly FileMark[];
  readonly hunks: readonly { readonly state: 'pending' | 'accepted' }[];
}

const labels: Record<FileMark['kind'], string> = {
  invisible: 'invisible characters',
  executable: 'executable',
  link: 'symlink',
  runs: 'runs by itself',
};

/** A word or two for each kind among `marks`, for a row of a list. */
export function markLabels(marks: readonly FileMark[]): string[] {
  return [...new Set(marks.map(({ kind }) => labels[kind]))];
}

/** All of a file's marks, on one line. */
export function marksInWords(marks: readonly FileMark[]): string {
  return marks.map(({ text }) => text).join('. ');
}

/** The marked files that accepting everything would take in. */
export function markedAndPending<File extends Marked>(files: readonly File[]): File[] {
  return files.filter(({ marks, hunks }) => marks.length > 0 && hunks.some(({ state }) => state === 'pending'));
}
