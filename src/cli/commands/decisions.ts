import { Option, type Command } from 'commander';
import { counted, type DecisionFilter, type LineOrigin } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { decisionJson, originJson } from '../json/history';
import { localTime } from '../output/wording';
import { UserPaths } from '../user-paths';
import { printDecision } from '../views/decision';
import { printSteps } from '../views/next-steps';
import { authorInWords, stepsToRead } from '../views/place';

type DecisionOptions = Pick<DecisionFilter, 'kind' | 'path' | 'since'> & { readonly markdown?: boolean };

/** Adds `decisions` and `why`. */
export function addDecisionCommands(program: Command, cli: Invocation): void {
  program
    .command('decisions')
    .description("list the agent's decisions and yours, newest first")
    .argument('[words...]', 'only those with all of these words')
    .addOption(new Option('--kind <kind>', 'only this kind').choices(['decision', 'approval', 'denial', 'rejection']))
    .option('--path <path>', 'only those on this file or folder')
    .option('--since <date>', 'only from this date or time on, such as 2030-01-31')
    .option('--markdown', 'print them as Markdown')
    .action(async (words: string[], { markdown, path: typed, ...given }: DecisionOptions) => {
      const workspace = await cli.workspace();
      const [path] = (await (await UserPaths.of(workspace)).parseAll(typed === undefined ? [] : [typed])) ?? [];
      const filter = { ...given, path, session: await cli.namedSession(), words: words.join(' ') || undefined };
      if (markdown) {
        const text = await workspace.history.decisionsMarkdown(filter);
        cli.out.document(text);
        cli.finish({ text });
        return;
      }
      const decisions = await workspace.history.decisions(filter);
      if (decisions.length === 0) cli.err.line('No decisions were found.');
      for (const decision of decisions) printDecision(cli.out, decision);
      cli.finish(decisions.map(decisionJson));
    });

  program
    .command('why')
    .description('tell which session, prompt and decisions wrote a line of your file')
    .argument('<path:line>', 'such as src/cart.ts:12')
    .action(async (typed: string) => {
      const [, file, line] = /^(.+):(\d+)$/s.exec(typed) ?? [];
      if (file === undefined) throw wrongUsage(`${typed} names no line. Give PATH:LINE, such as src/cart.ts:12.`);
      const workspace = await cli.workspace();
      const origin = await workspace.history.why(await (await UserPaths.of(workspace)).parse(file), Number(line));
      cli.out.paragraph(`${typed}: ${origin.text}`, 'bold');
      printOrigin(cli, origin);
      cli.finish(originJson(origin));
    });
}

function printOrigin(cli: Invocation, origin: LineOrigin): void {
  if (origin.author === 'none') {
    cli.out.paragraph(origin.explanation);
    return;
  }
  const { session, title, agent, task, flushedAt, prompt, decisions, earlierDecisions } = origin;
  if (task) cli.out.line(`By ${authorInWords(agent, task)}: ${task.title}`);
  else if (agent !== undefined) cli.out.line(`By ${agent}`);
  const written = `Written in session ${session} (${title}), flushed ${localTime(flushedAt)}`;
  cli.out.line(prompt === '' ? `${written}.` : `${written}, in answer to:`);
  if (prompt !== '') cli.out.paragraph(prompt.replace(/^/gm, '> '));
  for (const decision of decisions) printDecision(cli.out, decision);
  const steps = stepsToRead(cli, origin);
  if (earlierDecisions.length > 0) {
    steps.push([cli.commandOn(session, 'decisions'), `see ${counted(earlierDecisions.length, 'earlier decision')}`]);
  }
  printSteps(cli.out, steps);
}
