import * as z from 'zod';
import { hashOf } from '../../model/blob';
import { GreenroomError } from '../../model/errors';
import { approvalSubject, type Gate } from '../../model/gate';
import { limits } from '../../model/limits';
import { idOf, type Place } from '../../model/place';
import type { Condition } from '../../vfs/commands/command-tree';
import type { Overlay } from '../../vfs/overlay';
import { ruleAllows } from '../commands/allow-rules';
import type { Commands } from '../commands/commands';
import { OutputRecorder } from '../commands/output-recorder';
import { runOnTree } from '../commands/run-on-tree';
import { clip } from '../excerpt';
import { defineProcedure, type ProcedureContext } from './tool';

export const runCommand = defineProcedure({
  name: 'run_command',
  description:
    `Runs a ${process.platform === 'win32' ? 'cmd.exe' : 'shell'} command, without input, at the top of the workspace. ` +
    'It sees your staged changes, and the files that it changes are staged. The user may have to approve it.',
  input: z.object({
    command: z
      .string()
      .min(1)
      .max(limits.commandCharacters)
      .refine((command) => !command.includes('\0'), 'It holds a NUL character.'),
    timeout_seconds: z.number().positive().max(limits.commandSeconds.most).optional(),
  }),
  subject: ({ command }) => command,
  async run({ command, timeout_seconds: seconds = limits.commandSeconds.usual }, context) {
    const { run, state } = context;
    if (state.work.commandStarted) throw new GreenroomError('refused', mayHaveRun(state.work.commandStarted));

    const hash = hashOf(command);
    const gate = await gateFor(context, hash);
    if (gate?.answer?.approved === false) {
      const why = gate.answer.comment === undefined ? '' : ` Their reason: ${gate.answer.comment}`;
      throw new GreenroomError('refused', `The user denied this command, so it was not run.${why}`);
    }
    if (gate?.answer ?? (await isAllowed(run.commands, command))) {
      const changed = await execute(context, command, seconds);
      if (changed.length > 0) await run.locks?.takeFree(changed);
      return undefined;
    }
    const events = gate ? [] : [{ type: 'gate-opened', kind: 'command', subject: command, hash } as const];
    return { status: 'waiting', reason: 'A command is waiting for your approval.', events };
  },
});

/** The question about this command. An approval from another checkout lets nothing run here, so it is asked again. */
async function gateFor({ run, state: { gate } }: ProcedureContext, hash: string): Promise<Gate | undefined> {
  if (gate?.kind !== 'command' || gate.hash !== hash) return undefined;
  if (!gate.answer?.approved) return gate;
  const isOurs = await run.staging.journal.checkout.made(approvalSubject(run.session, gate), gate.answer.mark);
  return isOurs ? gate : undefined;
}

/** What the model and the user are told of a command that started and has no result. */
export function mayHaveRun(started: Place): string {
  return (
    'Greenroom was interrupted during this command, so it may have run, in whole or in part. It was not run again, ' +
    `and the files that it changed were not staged. read_output has what it printed under the id ${idOf(started)}.`
  );
}

async function isAllowed({ allowed, permissions }: Commands, command: string): Promise<boolean> {
  return (
    allowed === 'all' ||
    allowed.some((rule) => ruleAllows(rule, command)) ||
    (await permissions.list()).includes(command)
  );
}

/** Returns the paths that it staged. */
async function execute({ run, call, state }: ProcedureContext, command: string, seconds: number): Promise<string[]> {
  const { log, session, staging, commands, signal, window } = run;
  const tree = await commands.trees.open(session, 'staged', signal);
  let condition: Condition = 'used';
  try {
    signal.throwIfAborted();
    const { position } = await log.append(session, { type: 'command-started', callId: call.id });
    const output = new OutputRecorder(log, session, window.outputCharacters(state.work.callCount));
    const onOutput = (text: string): void => output.add(text);
    const end = await runOnTree(tree, command, { env: commands.env, seconds, signal, onOutput }).finally(() =>
      output.end(),
    );
    const printed = output.shown.text(` read_output has more under the id ${idOf({ session, position })}.`).trimEnd();

    // A command that was cut off may have left files half written.
    const finished = end.ended === 'exited';
    const harvested = await staging.transact(session, async (overlay, now) => {
      const leftOut = finished
        ? await tree.harvest(overlay)
        : ['It may have run in part. The files that it changed were not staged.'];
      const changed = overlay.changedPaths;
      await tellOf(overlay, await staging.open(now));
      const staged = changed.length > 0 ? [`It changed, and so staged: ${changed.join(', ')}`] : [];
      const outcome = clip([end.sentence, ...leftOut, ...staged].join(' '), limits.lineCharacters);
      const result = {
        callId: call.id,
        output: `${printed}\n[${outcome}]`.trimStart(),
        failed: !end.succeeded,
        changed,
      };
      const ended = { type: 'command-ended', command, exitCode: end.exitCode } as const;
      return { result: changed, change: overlay.change([{ type: 'call-finished', ...result }], [ended]) };
    });
    if (finished) {
      tree.settle();
      condition = 'harvested';
    }
    return harvested;
  } finally {
    await tree.close(condition);
  }
}

/** The model is told which files its command changed, so those changes are no news of the user's. */
async function tellOf(after: Overlay, before: Overlay): Promise<void> {
  for (const path of after.changedPaths.filter((changed) => after.beliefs.at(changed) !== undefined)) {
    after.beliefs.told(path, (await before.get(path)).entry.staged, (await after.get(path)).entry.staged);
  }
}
