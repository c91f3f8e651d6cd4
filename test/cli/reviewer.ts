import { keys, type PseudoTerminal } from './pseudo-terminal';

/** A person at `greenroom review`, who reads each answer before typing on. */
export class Reviewer {
  /** How much of the terminal's text has been read. */
  private read = 0;

  constructor(readonly terminal: PseudoTerminal) {}

  /** Waits until `expected` has been printed since the last call and a question waits, and gives all that was printed. */
  async sees(expected: string | RegExp = '') {
    const fresh = () => this.terminal.text.slice(this.read);
    const matches = (text: string) => (typeof expected === 'string' ? text.includes(expected) : expected.test(text));
    await this.terminal.until(() => matches(fresh()) && fresh().endsWith('\n?'), String(expected));
    const printed = fresh();
    // The line of keys and the prompt are drawn again below what comes next.
    this.read += Math.max(0, printed.lastIndexOf('\n', printed.length - 3));
    return printed;
  }

  says(line: string, expected: string | RegExp) {
    this.terminal.say(line);
    return this.sees(expected);
  }

  backsOut(expected: string | RegExp) {
    this.terminal.type(keys.ctrlC);
    return this.sees(expected);
  }

  quits() {
    this.terminal.say('q');
    return this.terminal.ended;
  }
}
