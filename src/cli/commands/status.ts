import type { Command } from 'commander';
import type { Invocation } from '../invocation';
import { fileJson, verificationJson } from '../json/review';
import { headingJson } from '../json/sessions';
import { gateJson, monitorJson } from '../json/tasks';
import { UserPaths } from '../user-paths';
import { printGate } from '../views/gate';
import { printMonitor } from '../views/monitor';
import { nextSteps, printSteps } from '../views/next-steps';
import { printSessionHeading } from '../views/session-status';
import { printStagedFiles } from '../views/staged-files';
import { printVerification } from '../views/verification';

/** Adds `status`. */
export function addStatusCommand(program: Command, cli: Invocation): void {
  program
    .command('status')
    .description('list the tasks, the staged files and their hunks, and what to do next')
    .action(async () => {
      const found = await cli.sessionIfAny();
      if (!found) {
        cli.out.line(`No sessions yet. Start one with: ${cli.command('run', 'PROMPT')}`);
        cli.finish({ session: null, files: [], pending: 0, accepted: 0, gates: [] });
        return;
      }
      const { workspace, session } = found;
      const view = await workspace.sessions.get(session);
      printSessionHeading(cli.out, view);
      const review = await workspace.review.get(session);
      const paths = await UserPaths.of(workspace);
      const monitor = view.tasks && !view.agent ? await workspace.tasks.monitor(session) : undefined;
      if (monitor) printMonitor(cli.out, monitor, paths);
      printStagedFiles(cli.out, review, paths, true);
      if (review.verification) printVerification(cli.out, review.verification);
      const gates = monitor?.gates ?? (view.gate ? [view.gate] : []);
      for (const gate of gates) printGate(cli.out, gate);
      printSteps(cli.out, nextSteps(cli, view, review, paths));
      cli.finish({
        ...headingJson(view),
        files: review.files.map(fileJson),
        pending: review.pending,
        accepted: review.accepted,
        verification: review.verification && verificationJson(review.verification),
        gates: gates.map(gateJson),
        monitor: monitor && monitorJson(monitor),
      });
    });
}
