/* The three ways to run an agent's command once it is permitted. Each is the `act` of an outside call. */
import { pathsInWords } from '../../../../../../shared/wording';
import type { Blob } from '../../events/blob';
import { callFinished, type SessionEvent } from '../../events/events';
import { REFS_ADVICE } from '../../tree/git-copy';
import { sandboxHint } from '../../tree/sandbox/sandbox';
import type { Tree } from '../../tree/tree';
import { stagedWithout } from '../../tree/version';
import type { Overlay } from '../../vfs/overlay';
import { headlineOf } from '../excerpt';
import type { CallPermit } from '../outside-call';
import { type RunToolContext } from '../tools/tool';
import { orphansNote, runPrepared } from './launch';
import { OutputRecorder } from './output';
import { describeChanges, type Command } from './shell';

/** A mount cannot be removed from inside. */
const BUSY_FOLDER = /resource busy|EBUSY/i;

const MORE_TIME = 'Give it a larger timeout_seconds, or background if it never ends by itself.';
const INSTEAD_OF_STASH = 'To run a command without your changes, give run_command the argument without_changes.';
const ON_SCRATCH =
  'It ran on a copy because of plan mode. Only commands see what it wrote, and that will be thrown away.';
const WITHOUT_CHANGES =
  'It ran on a copy without those changes, which are still staged. What it wrote was thrown away.';

/** What a program did for one call. */
export interface FinishedWork {
  /** It did not come to its own end. */
  readonly isCutOff: boolean;
  /** The events to store ahead of its changes. */
  readonly before: SessionEvent[];
  /** The blobs that its result names. */
  readonly blobs?: readonly Blob[];
  /** Its result, with more sentences for the model. */
  result(sentences: readonly string[], changed?: readonly string[]): SessionEvent;
}

/** Runs a command on the session's tree, and stores its changes with its result. */
export async function runInForeground(context: RunToolContext, command: Command, permit: CallPermit): Promise<[]> {
  await stageChanges(context, `“${headlineOf(command.line)}”`, (tree) => runToEnd(context, tree, command, permit));
  return [];
}

/** Has a program `work` in the session's tree, and stores its changes with its result. `maker` names it in a checkpoint. */
export async function stageChanges(
  context: RunToolContext,
  maker: string,
  work: (tree: Tree) => Promise<FinishedWork>,
): Promise<void> {
  const { shell, staging, locks } = context.run;
  const tree = await shell.open();
  const { staged, unstaged } = await tree.asCommand(async () => {
    const ran = await work(tree);
    const real = await shell.realWrites();
    // A command that was cut off may have left files half written, so its changes are refused.
    // They are kept if a terminal or a background command shares the tree, since that work would be lost with them.
    const isRefused = ran.isCutOff && !shell.background.isRunning && !(await tree.hasTerminal());
    return tree.collect({
      maker,
      refusal: isRefused ? 'Its files may be half written.' : undefined,
      async events(collected, draft, state) {
        await markChangesSeen(draft, await staging.open(state));
        const result = ran.result([...real.notes, ...describeChanges(collected)], draft.changedPaths);
        return { before: ran.before, after: [result, ...real.events], blobs: ran.blobs };
      },
    });
  });
  if (staged.length + unstaged.length > 0) await locks?.takeFree([...staged, ...unstaged]);
}

/** Runs a command on a copy of the tree that lacks the changes at and under `leftOut`. With none, it is the run's scratch copy. */
export async function runOnCopy(
  context: RunToolContext,
  command: Command,
  permit: CallPermit,
  leftOut: readonly string[],
): Promise<SessionEvent[]> {
  const { shell, commands, session, signal } = context.run;
  await shell.open();
  const runIn = (tree: Tree): Promise<FinishedWork> => runToEnd(context, tree, command, permit);
  const isScratch = leftOut.length === 0;
  const ran = await (isScratch
    ? runIn(await shell.openScratch())
    : commands.trees.withCopy(session, stagedWithout(leftOut), signal, runIn));
  const real = await shell.realWrites();
  const result = ran.result([...real.notes, isScratch ? ON_SCRATCH : WITHOUT_CHANGES]);
  return [...ran.before, result, ...real.events];
}

/** Starts a command that goes on in the session's tree. Its result is known beforehand, and is stored with its start. */
export async function runInBackground({ run, call }: RunToolContext, command: Command): Promise<[]> {
  const { shell, signal } = run;
  const tree = await shell.open();
  const { prepared, notes } = await shell.prepare(tree, command);
  const stale =
    tree.shared.length > 0
      ? [`Start it again after a change in ${pathsInWords(tree.shared)}, which it may not see.`]
      : [];
  signal.throwIfAborted();
  await shell.background.start(
    { callId: call.id, command: command.line, notes: [...notes, ...tree.takeNotes(), ...stale] },
    prepared,
    (output) => hintsFor(tree, command, output),
  );
  shell.follow();
  return [];
}

async function runToEnd(
  { run, call, state }: RunToolContext,
  tree: Tree,
  command: Command,
  permit: CallPermit,
): Promise<FinishedWork> {
  const { log, session, shell, signal, window } = run;
  const { prepared, notes } = await shell.prepare(tree, command);
  const started = await permit.start();
  const output = new OutputRecorder(log, session, window.outputCharacters(state.work.callCount));
  const end = await runPrepared(prepared, signal, (text) => output.add(text)).finally(() => output.flush());
  const printed = output.shown.text(started).replace(/^\n+/, '').trimEnd();
  const own = [
    end.sentence,
    ...(end.ended === 'exited' ? [] : ['It may have run in part.']),
    ...(end.ended === 'timed-out' ? [MORE_TIME] : []),
    ...orphansNote(end),
    ...hintsFor(tree, command, printed, end.succeeded),
    ...notes,
  ];
  return {
    isCutOff: end.ended !== 'exited',
    before: [{ type: 'command-ended', command: command.line, exitCode: end.exitCode }],
    result: (sentences, changed = []) =>
      callFinished(call.id, {
        output: `${printed && `${printed}\n`}[${[...own, ...sentences].join(' ').replace(/[\r\n]/g, ' ')}]`,
        failed: !end.succeeded,
        changed: [...changed],
      }),
  };
}

/** What may have made a command fail, other than the command itself. */
function hintsFor(tree: Tree, { isConfined }: Command, output: string, succeeded = false): string[] {
  if (output.includes(REFS_ADVICE)) return [INSTEAD_OF_STASH];
  if (tree.layout.isMounted && BUSY_FOLDER.test(output)) {
    return [
      "A large ignored folder or a secret of the user's is mounted into the workspace, so it cannot be removed or renamed. Such a folder can be emptied: if it is, go on as if it were gone.",
    ];
  }
  return [isConfined ? sandboxHint(output, succeeded) : undefined].filter((hint) => hint !== undefined);
}

/** The result names the files that the command changed, so a later edit must not take those changes for the user's. */
async function markChangesSeen(after: Overlay, before: Overlay): Promise<void> {
  for (const path of after.changedPaths.filter((changed) => after.seenFiles.at(changed) !== undefined)) {
    after.seenFiles.told(path, (await before.get(path)).entry.staged, (await after.get(path)).entry.staged);
  }
}
