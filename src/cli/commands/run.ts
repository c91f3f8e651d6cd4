import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Command } from 'commander';
import {
  demoModel,
  demoPrompt,
  sampleCheck,
  writeSampleProject,
  type Prompt,
} from '../../extension/modules/chat/backend';
import { attachedBy, attachOption, type AttachFlags } from '../attach';
import { followRun, runExitCodes, runToEnd } from '../follow-run';
import { promptWithInput } from '../input/piped-prompt';
import { shellCommand, type Invocation } from '../invocation';
import { pick } from '../json';
import { runOptionsFrom, withRunFlags, type RunFlags } from '../run-options';
import { printSteps, type NextStep } from '../views/next-steps';
import { printPatch } from '../views/review';
import { rememberFirstChoice } from './model';

interface PromptFlags extends AttachFlags {
  readonly continue?: boolean;
  readonly plan?: boolean;
  readonly stdin?: boolean;
}

/** Adds `run`, `resume` and `demo`. */
export function addRunCommands(program: Command, cli: Invocation): void {
  withRunFlags(program.command('run'))
    .description('ask the agent, in a new session unless --continue or --session names one')
    .argument(
      '[prompt]',
      'what to do, in quotes (default: standard input); it steers a session that is running elsewhere',
    )
    .optionsGroup('The message:')
    .option('--continue', 'in the session last worked on, with its agent and model')
    .addOption(attachOption())
    .option('--plan', 'only read, ask and make a plan; nothing is staged')
    .option('--stdin', 'send standard input, however long it takes (default: if it is piped in)')
    .option('--no-stdin', 'leave standard input alone')
    .action(async (argument: string | undefined, flags: RunFlags & PromptFlags) => {
      const { text, files: piped = [] } = await promptWithInput(cli, argument, flags.stdin);
      const { attachments, files = [] } = await attachedBy(cli, flags);
      const prompt = { text, plan: flags.plan, attachments, files: [...files, ...piped] };
      const isEarlier = flags.continue === true || cli.options.session !== undefined;
      await (isEarlier ? sendToSession : sendToNewSession)(cli, prompt, flags);
    });

  withRunFlags(program.command('resume'))
    .description('continue a run that was paused, was waiting, failed or was interrupted')
    .action(async (flags: RunFlags) => {
      const { workspace, session } = await cli.session();
      const top = (await workspace.sessions.get(session)).agent?.session ?? session;
      await runToEnd(cli, top, await runOptionsFrom(cli, flags, (await workspace.sessions.get(top)).model));
    });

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
      // The sample was written just now, so its tests need no approval where there is no sandbox.
      const options = { model: demoModel, allowedCommands: [sampleCheck] };
      const outcome = await followRun(cli, session, () => workspace.runs.send(session, send, options));

      cli.progress.line();
      printPatch(cli.progress, await workspace.review.patch(session));
      printSteps(cli.progress, demoSteps(folder, outcome.status === 'completed'));
      cli.finish({ ...pick(outcome, 'session', 'status'), folder }, runExitCodes[outcome.status]);
    });
}

/** Sends a message to the session in use. It steers a run that is under way elsewhere. */
export async function sendToSession(cli: Invocation, prompt: Prompt, flags: RunFlags): Promise<void> {
  const { workspace, session } = await cli.session();
  if (await workspace.runs.steer(session, prompt)) {
    cli.out.line(`Session ${session} is running elsewhere. The agent reads your message at its next step.`);
    cli.finish({ session, status: 'running' });
    return;
  }
  const options = await runOptionsFrom(cli, flags, (await workspace.sessions.get(session)).model);
  await runToEnd(cli, session, options, () => workspace.runs.send(session, prompt, options));
}

async function sendToNewSession(cli: Invocation, prompt: Prompt, flags: RunFlags): Promise<void> {
  const options = await runOptionsFrom(cli, flags);
  const { runs, sessions } = await cli.workspace();
  // An empty session would become the one that other commands default to, so mistakes are found first.
  await runs.check(options, prompt);
  const session = await sessions.create();
  const outcome = await runToEnd(cli, session, options, () => runs.send(session, prompt, options));
  await rememberFirstChoice(cli, flags, outcome);
}

function demoSteps(folder: string, completed: boolean): NextStep[] {
  const command = (...words: string[]): string => shellCommand([...launcher(), '-C', folder, ...words]);
  if (!completed) return [[command('resume'), 'continue the demo']];
  return [
    [command('review'), 'accept, reject or comment on each hunk'],
    [command('flush', '--all'), 'or write them all to the sample'],
    [command('undo'), 'take the flush back'],
  ];
}

/** The demo is often run from a clone, where no `greenroom` is on the PATH. */
function launcher(): string[] {
  const script = process.argv[1] ?? '';
  return path.basename(script) === 'greenroom' && !script.includes('node_modules') ? ['greenroom'] : ['node', script];
}
