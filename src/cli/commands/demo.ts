import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Command } from 'commander';
import { demoModel, demoPrompt, writeSampleProject } from '../../extension/modules/chat/backend';
import { followRun, runExitCodes } from '../follow-run';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { shellCommand } from '../output/shell-command';
import { printSteps, type NextStep } from '../views/next-steps';
import { printPatch } from '../views/patch';

/** Adds `demo`. */
export function addDemoCommand(program: Command, cli: Invocation): void {
  program
    .command('demo')
    .description('watch a scripted model work on a sample project; needs no key')
    .action(async () => {
      const folder = await fs.mkdtemp(path.join(await fs.realpath(os.tmpdir()), 'greenroom-demo-'));
      await writeSampleProject(folder);
      const workspace = await cli.workspace({ kind: 'at', path: folder });
      const session = await workspace.sessions.create();

      cli.progress.line(['bold', 'Demo: the model is a script, not a real one.'], ` It works on a sample in ${folder}`);
      cli.progress.line();
      cli.progress.line(['bold', `> ${demoPrompt}`]);
      const send = { text: demoPrompt };
      const outcome = await followRun(cli, session, () => workspace.runs.send(session, send, { model: demoModel }));

      cli.progress.line();
      printPatch(cli.progress, await workspace.review.patch(session));
      printSteps(cli.progress, demoSteps(folder, outcome.status === 'completed'));
      cli.finish({ ...pick(outcome, 'session', 'status'), folder }, runExitCodes[outcome.status]);
    });
}

function demoSteps(folder: string, completed: boolean): NextStep[] {
  const command = (...words: string[]): string => shellCommand([...launcher(), '-C', folder, ...words]);
  if (!completed) return [[command('resume'), 'continue the demo']];
  return [
    [command('status'), 'list the staged hunks'],
    [command('accept', '--all'), 'accept them'],
    [command('flush'), 'write them to the sample'],
    [command('undo'), 'take them back'],
  ];
}

/** The demo is often run from a clone, where no `greenroom` is on the PATH. */
function launcher(): string[] {
  const script = process.argv[1] ?? '';
  return path.basename(script) === 'greenroom' && !script.includes('node_modules') ? ['greenroom'] : ['node', script];
}
