import { Option, type Command } from 'commander';
import { sizeInWords } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import { artifactJson } from '../json/history';
import { pick } from '../json/pick';
import { localTime } from '../output/wording';
import { UserPaths } from '../user-paths';
import { printPatch } from '../views/patch';
import { authorInWords } from '../views/place';

interface ArtifactOptions {
  readonly diff?: string | true;
  readonly restage?: boolean;
}

/** Adds `artifacts` and `artifact`. */
export function addArtifactCommands(program: Command, cli: Invocation): void {
  program
    .command('artifacts')
    .description('list every version of a file that was flushed, newest first')
    .argument('[path]', 'only this file or folder')
    .action(async (typed: string | undefined) => {
      const workspace = await cli.workspace();
      const paths = await UserPaths.of(workspace);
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
