import fs from 'node:fs/promises';
import { Option, type Command } from 'commander';
import { GreenroomError, messageOf, type Resolution } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { UserPaths } from '../user-paths';
import { nextSteps, printSteps } from '../views/next-steps';

interface ResolveOptions {
  readonly mine?: boolean;
  readonly agent?: boolean;
  readonly file?: string;
}

/** Adds `resolve`. */
export function addResolveCommand(program: Command, cli: Invocation): void {
  program
    .command('resolve')
    .description('end a conflict; with no option, print both sides with conflict markers')
    .argument('<path>', 'the file in conflict')
    .addOption(new Option('--mine', 'keep your lines where the two collide').conflicts(['agent', 'file']))
    .addOption(new Option('--agent', "keep the agent's lines where the two collide").conflicts('file'))
    .option('--file <file>', 'use this UTF-8 text, merged by hand')
    .action(async (typed: string, options: ResolveOptions) => {
      const resolution = await resolutionOf(options);
      const { workspace, session } = await cli.session();
      const paths = await UserPaths.of(workspace);
      const path = await paths.parse(typed);
      if (!resolution) {
        await printConflict(cli, session, path);
        return;
      }
      await workspace.review.resolve(session, path, resolution);
      const review = await workspace.review.get(session);
      cli.out.line(`Resolved ${paths.show(path)}. Your file is unchanged until you flush.`);
      printSteps(cli.out, nextSteps(cli, await workspace.sessions.get(session), review, paths));
      cli.finish({ session, path });
    });
}

async function resolutionOf({ mine, agent, file }: ResolveOptions): Promise<Resolution | undefined> {
  if (mine) return { keep: 'mine' };
  if (agent) return { keep: 'agent' };
  if (file === undefined) return undefined;
  try {
    return { text: new TextDecoder('utf-8', { fatal: true }).decode(await fs.readFile(file)) };
  } catch (error) {
    throw wrongUsage(`Can't read ${file} as UTF-8 text: ${messageOf(error)}. Nothing was resolved.`);
  }
}

async function printConflict(cli: Invocation, session: string, path: string): Promise<void> {
  const { review } = await cli.workspace();
  const conflict = (await review.get(session)).files.find((file) => file.path === path)?.conflict;
  if (conflict === undefined) {
    throw new GreenroomError('not-found', `${path} has no conflict. "greenroom status" lists those that do.`);
  }
  const text = (await review.read(session, path, 'conflict'))?.text ?? '';
  cli.out.document(text);
  cli.warn([conflict, 'End it with --mine or --agent, or edit a copy of this text and give that with --file.']);
  cli.finish({ session, path, conflict, text });
}
