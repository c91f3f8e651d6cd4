/* The runs of a check during one search, and what their outputs say about one another. */
import { stripVTControlCharacters } from 'node:util';

/** How one run of the check ended. The last line of `output` gives the exit code. */
export interface CheckResult {
  readonly passed: boolean;
  readonly output: string;
}

/** Runs the check with the decisions on these changes reversed: an accepted one is left out, and a pending one added. */
export type RunCheck = (reversed: readonly number[]) => Promise<CheckResult>;

/** What is known of one subset. */
export interface Trial {
  readonly passed: boolean;
  /** The lines that any of its runs printed. */
  readonly lines: ReadonlySet<string>;
  /** Those that all of them printed, which leaves out seeds and temporary names. */
  readonly steadyLines: readonly string[];
}

/** The check both passed and failed on the same files. */
export class FlakyCheck extends Error {}

/** The search has used all of its runs. */
export class OutOfRuns extends Error {}

/** Runs each subset once, unless it is asked to repeat one. */
export class Trials {
  runs = 0;
  /** The smallest subset that has passed. */
  smallestPass?: readonly number[];
  private readonly known = new Map<string, Trial>();
  private readonly passingLines = new Set<string>();

  constructor(
    private readonly check: RunCheck,
    private readonly mostRuns: number,
  ) {}

  async of(reversed: readonly number[]): Promise<Trial> {
    const known = this.known.get(keyOf(reversed));
    if (!known && this.runs >= this.mostRuns) throw new OutOfRuns();
    return known ?? this.run(reversed);
  }

  async passes(reversed: readonly number[]): Promise<boolean> {
    return (await this.of(reversed)).passed;
  }

  /** Runs a subset even if it is known, and rejects with `FlakyCheck` if it ends the other way this time. */
  async run(reversed: readonly number[]): Promise<Trial> {
    this.runs++;
    const { passed, output } = await this.check(reversed);
    const earlier = this.known.get(keyOf(reversed));
    if (earlier && earlier.passed !== passed) throw new FlakyCheck();
    const lines = linesOf(output);
    const trial = {
      passed,
      lines: new Set([...(earlier?.lines ?? []), ...lines]),
      steadyLines: earlier?.steadyLines.filter((line) => lines.has(line)) ?? [...lines],
    };
    this.known.set(keyOf(reversed), trial);
    if (passed) for (const line of lines) this.passingLines.add(line);
    if (passed && reversed.length < (this.smallestPass?.length ?? Infinity)) this.smallestPass = reversed;
    return trial;
  }

  /** Guesses whether `trial` failed for the reason that `failure` did: one has all the complaints of the other. */
  failsLike(trial: Trial, failure: Trial): boolean {
    const covers = (whole: Trial, part: Trial): boolean =>
      part.steadyLines.every((line) => whole.lines.has(line) || this.passingLines.has(line));
    return !trial.passed && (covers(trial, failure) || covers(failure, trial));
  }
}

function keyOf(reversed: readonly number[]): string {
  return reversed.toSorted((a, b) => a - b).join();
}

/** Times, counts and line numbers differ between runs that fail alike, so only the exit code keeps its digits. */
function linesOf(output: string): Set<string> {
  const lines = stripVTControlCharacters(output).split('\n');
  const end = lines.pop() ?? '';
  const plain = lines.map((line) => line.replace(/\d[\d.]*/g, '0').replace(/\s+/g, ' '));
  return new Set([...plain.map((line) => line.trim()).filter(Boolean), end]);
}
