import { createInterface } from 'node:readline';
import type { Invocation } from './invocation';
import { visibleLine } from './output/visible';

/** Tells whether a person is there to answer. */
export function canAsk(cli: Invocation): boolean {
  return cli.environment.stdin.isTTY === true && cli.err.isTerminal;
}

/** The line that the person types; undefined for Ctrl+C and Ctrl+D. */
export async function ask(cli: Invocation, question: string): Promise<string | undefined> {
  const { stdin: input, stderr: output } = cli.environment;
  if (input.readableEnded) return undefined;
  const lines = createInterface({ input, output });
  const answer = await new Promise<string | undefined>((resolve) => {
    lines.once('close', () => resolve(undefined));
    lines.question(`${visibleLine(question)} `, resolve);
  });
  lines.close();
  if (answer === undefined) cli.err.line();
  return answer?.trim();
}

/** Anything but a yes is a no. */
export async function confirm(cli: Invocation, question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await ask(cli, `${question} [y/N]`)) ?? '');
}
