/* Running a program on a tree: what an agent's commands and the user's `verify` command have in common. */
import { posix } from 'node:path';
import { unlessFails } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import type { TaskCheck } from '../../events/tasks';
import { runProcess, type Launch, type ProcessOutcome } from '../../system/run-process';
import { shellArgv } from '../../system/shells';
import type { Tree, TreeSetup } from '../../tree/tree';
import type { Trees } from '../../tree/trees';
import type { Staging } from '../../vfs/overlay';
import { UserFiles } from '../../vfs/user-files';
import { clip } from '../excerpt';
import { ProxyPasswordMask } from './environment';
import { HeadAndTail, OutputDecoder } from './output';

/** A project's whole test suite may take far longer than one of the agent's commands. */
const CHECK_SECONDS = 3600;
const MOST_NAMED_FILES = 5;

/** How a command ended, and a sentence that says so. */
export interface CommandEnd extends ProcessOutcome {
  readonly succeeded: boolean;
  readonly sentence: string;
}

/** A command that is ready to run. */
export interface PreparedCommand {
  readonly launch: Launch;
  readonly env: NodeJS.ProcessEnv;
  readonly seconds: number;
  /** The encoding of the files that it may print. */
  readonly encoding?: string;
}

/** Runs a command to its end. */
export async function runPrepared(
  { launch, env, seconds, encoding }: PreparedCommand,
  signal: AbortSignal,
  onText: (text: string) => void,
): Promise<CommandEnd> {
  const decoder = new OutputDecoder(encoding);
  const mask = new ProxyPasswordMask(env);
  const onOutput = (bytes: Buffer): void => onText(mask.write(decoder.write(bytes)));
  const outcome = await runProcess(launch, { env, timeoutMs: seconds * 1000, signal, onOutput });
  onText(mask.write(decoder.end()) + mask.end());
  const { ended, exitCode } = outcome;
  const sentences = {
    exited: exitCode === undefined ? 'It was ended by a signal.' : `Exit code ${exitCode}.`,
    'timed-out': `It timed out after ${seconds} seconds, and was ended.`,
    stopped: 'It was stopped before its end.',
  };
  return { ...outcome, succeeded: ended === 'exited' && exitCode === 0, sentence: sentences[ended] };
}

/** What to tell the model of the processes that a command left running. */
export function orphansNote({ orphans }: CommandEnd): string[] {
  if (orphans.length === 0) return [];
  const named = orphans.slice(0, 3).map((line) => clip(line, 100));
  return [
    `What it left running was ended: ${named.join('; ')}. To keep a server running, start it with background: true, and without & or nohup.`,
  ];
}

/** The encoding that is configured for the first file that a command names and that has one, or else for text files. */
export async function encodingFor({ disk, editor }: Staging, command: string, cwd = ''): Promise<string | undefined> {
  const files = await UserFiles.open(disk, editor);
  const folder = cwd === '' ? (disk.roots.all[0]?.name ?? '') : cwd;
  const named = [...(command.slice(0, 1000).match(/[\p{L}\p{N}_./-]+\.\w+/gu) ?? [])].slice(0, MOST_NAMED_FILES);
  for (const name of [...named, 'output.txt']) {
    const rules = await unlessFails(files.rulesOf(posix.join(folder, name)), 'misconfigured');
    if (rules?.encoding !== undefined) return rules.encoding;
  }
  return undefined;
}

/** The files that a check runs on. */
export interface CheckedFiles extends Pick<TreeSetup, 'staging' | 'session' | 'version' | 'renewed'> {
  readonly trees: Trees;
}

/** Runs the user's `verify` command on a version of a session. What the command changes is thrown away. */
export async function runCheck(
  { trees, staging, session, version, renewed }: CheckedFiles,
  command: string,
  { env, signal, onOutput }: { env: NodeJS.ProcessEnv; signal: AbortSignal; onOutput?: (text: string) => void },
): Promise<TaskCheck> {
  const output = new HeadAndTail(limits.outputCharacters);
  const encoding = await encodingFor(staging, command);
  const runIn = async (tree: Tree): Promise<TaskCheck> => {
    const launch = await tree.launch(shellArgv(command));
    const end = await runPrepared({ launch, env, seconds: CHECK_SECONDS, encoding }, signal, (text) => {
      output.add(text);
      onOutput?.(text);
    });
    signal.throwIfAborted();
    const printed = tree.layout.toReal(output.text()).trimEnd();
    return { command, passed: end.succeeded, output: `${printed}\n[${end.sentence}]`.trimStart() };
  };
  return trees.withCopy(session, version, signal, runIn, renewed);
}
