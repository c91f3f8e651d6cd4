import { Option, type Command } from 'commander';
import type {
  ArtifactView,
  DecisionFilter,
  DecisionView,
  HistoryHit,
  LineOrigin,
} from '../../extension/modules/chat/backend';
import { counted, localTime, sizeInWords } from '../../shared/wording';
import { wrongUsage, type Invocation } from '../invocation';
import { artifactJson, decisionJson, originJson, pick } from '../json';
import { count } from '../option-values';
import type { Printer, TextSpan } from '../printer';
import { printSteps, type NextStep } from '../views/next-steps';
import { printPatch } from '../views/review';

type DecisionOptions = Pick<DecisionFilter, 'kind' | 'path' | 'since'> & { readonly markdown?: boolean };

interface ArtifactOptions {
  readonly diff?: string | true;
  readonly restage?: boolean;
}

/** Adds `search`, `decisions`, `why`, `artifacts` and `artifact`. */
export function addHistoryCommands(program: Command, cli: Invocation): void {
  program
    .command('search')
    .description('find messages, decisions, reports and file names in all sessions')
    .argument('<words...>', 'each must occur')
    // People search for flags too.
    .allowUnknownOption()
    .option('--limit <n>', 'at most this many hits (default: 50)', count)
    .action(async (words: string[], options: { limit?: number }) => {
      const hits = await (await cli.workspace()).history.search(words.join(' '), options);
      if (hits.length === 0) cli.err.line('Nothing was found.');
      for (const hit of hits) {
        const kind = hit.agent === undefined ? hit.kind : `${hit.kind} (${hit.agent})`;
        cli.out.line(['cyan', hit.place], `  ${kind}  `, ['dim', localTime(hit.at)], `  ${hit.title}`);
        cli.out.line('  ', ...highlighted(hit));
      }
      if (hits[0]) printSteps(cli.out, stepsToRead(cli, hits[0]));
      cli.finish(hits.map((hit) => pick(hit, 'session', 'title', 'agent', 'place', 'kind', 'at', 'snippet')));
    });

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
      const [path] = (await (await cli.paths()).parseAll(typed === undefined ? [] : [typed])) ?? [];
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
      const origin = await workspace.history.why(await (await cli.paths()).parse(file), Number(line));
      cli.out.paragraph(`${typed}: ${origin.text}`, 'bold');
      printOrigin(cli, origin);
      cli.finish(originJson(origin));
    });

  program
    .command('artifacts')
    .description('list every version of a file that was flushed, newest first')
    .argument('[path]', 'only this file or folder')
    .action(async (typed: string | undefined) => {
      const workspace = await cli.workspace();
      const paths = await cli.paths();
      const [path] = (await paths.parseAll(typed === undefined ? [] : [typed])) ?? [];
      const artifacts = await workspace.history.artifacts(path);
      if (artifacts.length === 0) cli.err.line('No flushed files were found.');
      cli.out.table(
        artifacts.map(({ id, path: file, version, undone, at, size, title, agent, task }) => [
          ['cyan', id],
          paths.show(file),
          `v${version}${undone ? ' (undone)' : ''}`,
          ['dim', localTime(at)],
          ['dim', sizeInWords(size)],
          agent === 'agent' ? title : `${title}, by ${task ? authorInWords(agent, task) : agent}`,
        ]),
      );
      cli.finish(artifacts.map(artifactJson));
    });

  program
    .command('artifact')
    .description('print, compare or stage again one such version')
    .argument('<id>', 'a version, as "artifacts" lists it')
    .option('--diff [from]', 'print a patch to it from another version (default: what it replaced)')
    .addOption(new Option('--restage', 'stage it in the session, for review').conflicts('diff'))
    .action(async (id: string, { diff, restage }: ArtifactOptions) => {
      if (restage) await stageAgain(cli, id);
      else await printArtifact(cli, id, diff);
    });
}

function highlighted({ snippet, highlights }: HistoryHit): TextSpan[] {
  const spans = highlights.flatMap(([start, end], index): TextSpan[] => [
    snippet.slice(highlights[index - 1]?.[1] ?? 0, start),
    ['bold', snippet.slice(start, end)],
  ]);
  return [...spans, snippet.slice(highlights.at(-1)?.[1] ?? 0)];
}

function printOrigin(cli: Invocation, origin: LineOrigin): void {
  if (origin.author === 'none') {
    cli.out.paragraph(origin.explanation);
    return;
  }
  const { session, title, agent, task, call, flushedAt, prompt, decisions, earlierDecisions } = origin;
  if (task) cli.out.line(`By ${authorInWords(agent, task)}: ${task.title}`);
  else if (agent !== undefined) cli.out.line(`By ${agent}`);
  if (call) cli.out.line(`By ${call.agent}, with ${call.name} ${call.subject}`.trimEnd());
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

async function printArtifact(cli: Invocation, id: string, diff: ArtifactOptions['diff']): Promise<void> {
  const { history } = await cli.workspace();
  const from = diff === true ? undefined : diff;
  if (cli.json) cli.finish(pick(await history.artifactTexts(id, from), 'path', 'before', 'after'));
  else if (diff !== undefined) printPatch(cli.out, await history.artifactPatch(id, from));
  else if (cli.out.isTerminal) cli.out.paragraph((await history.artifactTexts(id)).after ?? '');
  else cli.out.raw(await history.artifactBytes(id));
}

async function stageAgain(cli: Invocation, id: string): Promise<void> {
  const { workspace, session } = await cli.session();
  const staged = await workspace.history.restage(id, session);
  cli.out.line(
    staged
      ? `Staged that version in session ${session}. To review: ${cli.command('diff')}`
      : `Session ${session} already has that version.`,
  );
  cli.finish({ session, staged });
}

/** Prints a decision, with who made it and why. */
function printDecision(printer: Printer, decision: DecisionView): void {
  const { place, at, kind, by, agent, subject } = decision;
  const who = agent === undefined || agent === by ? by : `${by}, for ${agent}`;
  printer.line(['cyan', place], '  ', ['dim', localTime(at)], `  ${kind} by ${who}: `, ['bold', subject]);
  for (const detail of decisionDetails(decision)) printer.paragraph(detail.replace(/^/gm, '  '));
}

function decisionDetails(decision: DecisionView): string[] {
  if (decision.kind !== 'decision') return decision.comment === undefined ? [] : [decision.comment];
  const { choice, reasoning, alternatives } = decision;
  const because = reasoning === '' ? [] : [`Because: ${reasoning}`];
  return [`Chose: ${choice}`, ...because, ...alternatives.map((other) => `Instead of: ${other}`)];
}

/** How to read the conversation at a place, if that can be done. */
function stepsToRead(
  cli: Invocation,
  { session, agent, place, inConversation }: Pick<HistoryHit, 'session' | 'agent' | 'place' | 'inConversation'>,
): NextStep[] {
  // A place names its own session. Only a fork that inherited it must be named too.
  const fork = place.startsWith(`${session}-`) ? undefined : session;
  if (inConversation) return [[cli.commandOn(fork, 'show', place), 'read the conversation there']];
  if (agent !== undefined) return [];
  return [[cli.commandOn(undefined, 'fork', place), 'bring back that conversation, which a restore took out']];
}

/** "worker-2, task 2 (implement)". */
function authorInWords(agent: string | undefined, { id, phase }: NonNullable<ArtifactView['task']>): string {
  return `${agent === undefined ? '' : `${agent}, `}task ${id} (${phase})`;
}
