import type { Command } from 'commander';
import type { HistoryHit } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { count } from '../option-values';
import type { TextSpan } from '../output/printer';
import { localTime } from '../output/wording';
import { printSteps } from '../views/next-steps';
import { stepsToRead } from '../views/place';

/** Adds `search`. */
export function addSearchCommand(program: Command, cli: Invocation): void {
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
}

function highlighted({ snippet, highlights }: HistoryHit): TextSpan[] {
  const spans = highlights.flatMap(([start, end], index): TextSpan[] => [
    snippet.slice(highlights[index - 1]?.[1] ?? 0, start),
    ['bold', snippet.slice(start, end)],
  ]);
  return [...spans, snippet.slice(highlights.at(-1)?.[1] ?? 0)];
}
